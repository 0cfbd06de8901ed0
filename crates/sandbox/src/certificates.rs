//! The control plane's keys and certificates.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};

use crate::files::write_private;

pub struct Certificates {
    /// Its key isn't kept, so nothing but the two certificates below is ever trusted.
    pub authority: PathBuf,
    /// What etcd and the API server show, to their clients and to each other.
    pub server: KeyFiles,
    pub administrator: KeyFiles,
    /// Signs ServiceAccount tokens.
    pub tokens: KeyFiles,
}

pub struct KeyFiles {
    pub public: PathBuf,
    pub private: PathBuf,
}

impl Certificates {
    /// The certificates are generated once, so that kubeconfigs and tokens from an earlier start stay valid.
    pub fn in_dir(dir: &Path) -> Result<Certificates> {
        let files = |public, private| KeyFiles { public: dir.join(public), private: dir.join(private) };
        let certificates = Certificates {
            authority: dir.join("ca.crt"),
            server: files("server.crt", "server.key"),
            administrator: files("admin.crt", "admin.key"),
            tokens: files("tokens.pub", "tokens.key"),
        };
        if !certificates.authority.exists() {
            certificates.generate()?;
        }
        Ok(certificates)
    }

    fn generate(&self) -> Result<()> {
        let mut authority = subject("tenantry-sandbox-ca", &[])?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, new_key()?)?;

        let mut server = subject("tenantry-sandbox", &["127.0.0.1", "localhost"])?;
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        let mut administrator = subject("sandbox-admin", &[])?;
        administrator.distinguished_name.push(DnType::OrganizationName, "system:masters");
        administrator.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];

        for (mut params, files) in [(server, &self.server), (administrator, &self.administrator)] {
            params.use_authority_key_identifier_extension = true;
            let key = new_key()?;
            files.write(&params.signed_by(&key, &authority)?.pem(), &key)?;
        }
        let key = new_key()?;
        self.tokens.write(&key.public_key_pem(), &key)?;
        // This file is written last, because its presence stands for the whole set.
        write_private(&self.authority, &authority.pem())
    }
}

impl KeyFiles {
    fn write(&self, public: &str, key: &KeyPair) -> Result<()> {
        write_private(&self.public, public)?;
        write_private(&self.private, &key.serialize_pem())
    }
}

pub fn new_key() -> Result<KeyPair> {
    Ok(KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?)
}

fn subject(name: &str, hosts: &[&str]) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(hosts.iter().map(ToString::to_string).collect::<Vec<_>>())?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    Ok(params)
}
