//! The issuer of the tokens that a sandbox's API accepts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jsonwebtoken::jwk::{Jwk, JwkSet, PublicKeyUse, ThumbprintHash};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use crate::certificates::new_key;
use crate::files::{create_private_dir, read, write_private};

const KEY_FILE: &str = "issuer.key";
const TOKEN_SECONDS: u64 = 30 * 24 * 60 * 60;

/// An ES256 key in a sandbox's folder. It needs no running sandbox.
pub struct Issuer {
    dir: PathBuf,
    key: EncodingKey,
    public_key: Jwk,
}

impl Issuer {
    pub const NAME: &str = "tenantry-sandbox";
    pub const AUDIENCE: &str = "tenantry";

    /// Makes the key and [`Issuer::jwks_file`] where they are missing.
    pub fn create(dir: &Path) -> Result<Issuer> {
        create_private_dir(dir)?;
        let is_new = !dir.join(KEY_FILE).exists();
        if is_new {
            write_private(&dir.join(KEY_FILE), &new_key()?.serialize_pem())?;
        }
        let issuer = Issuer::open(dir)?;
        if is_new || !issuer.jwks_file().exists() {
            let keys = JwkSet { keys: vec![issuer.public_key.clone()] };
            write_private(&issuer.jwks_file(), &serde_json::to_string_pretty(&keys)?)?;
        }
        Ok(issuer)
    }

    pub fn open(dir: &Path) -> Result<Issuer> {
        let (file, shown) = (dir.join(KEY_FILE), dir.display());
        let exists = file.try_exists().with_context(|| format!("can't open {shown}"))?;
        ensure!(exists, "{shown} holds no sandbox: start one there with `tenantry dev --dir {shown}`");
        let key = EncodingKey::from_ec_pem(read(&file)?.as_bytes())
            .with_context(|| format!("{} isn't a key: delete it to get a new one at the next start", file.display()))?;
        let mut public_key = Jwk::from_encoding_key(&key, Algorithm::ES256)?;
        public_key.common.key_id = Some(public_key.thumbprint(ThumbprintHash::SHA256)?);
        public_key.common.public_key_use = Some(PublicKeyUse::Signature);
        Ok(Issuer { dir: dir.canonicalize()?, key, public_key })
    }

    /// Returns the absolute path of the public key set.
    pub fn jwks_file(&self) -> PathBuf {
        self.dir.join("jwks.json")
    }

    /// Returns a token that is valid for 30 days.
    pub fn token(&self, subject: &str, roles: &[String], groups: &[String]) -> Result<String> {
        let now = jsonwebtoken::get_current_timestamp();
        self.sign(&json!({
            "iss": Self::NAME,
            "aud": Self::AUDIENCE,
            "sub": subject,
            "iat": now,
            "exp": now + TOKEN_SECONDS,
            "roles": roles,
            "groups": groups,
        }))
    }

    /// Signs `claims` as they are, adding and checking nothing.
    pub fn sign(&self, claims: &Value) -> Result<String> {
        let mut header = Header::new(Algorithm::ES256);
        header.kid.clone_from(&self.public_key.common.key_id);
        jsonwebtoken::encode(&header, claims, &self.key).context("can't sign a token")
    }
}
