//! The listener's certificate, kept up to date as its files are renewed.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use domain::config::Tls;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::sync::watch;

const REFRESH: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error("the TLS certificate {0}")]
    Certificate(String),
    #[error("the TLS key {0}")]
    Key(String),
    #[error("the TLS certificate and key can't be used together: {0}")]
    Pair(#[from] rustls::Error),
}

pub fn certificate(files: &Tls) -> Result<Arc<CertifiedKey>, TlsError> {
    let chain = CertificateDer::pem_file_iter(&files.certificate_file)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .and_then(|chain| if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) })
        .map_err(|error| TlsError::Certificate(unreadable(&files.certificate_file, error)))?;
    let key = PrivateKeyDer::from_pem_file(&files.key_file)
        .map_err(|error| TlsError::Key(unreadable(&files.key_file, error)))?;
    Ok(CertifiedKey::from_der(chain, key, &aws_lc_rs::default_provider())?.into())
}

/// The parser's own messages quote the file.
fn unreadable(file: &Path, error: pem::Error) -> String {
    match error {
        pem::Error::Io(cause) => format!("{} can't be read: {cause}", file.display()),
        _ => format!("{} isn't one, in PEM", file.display()),
    }
}

#[derive(Debug)]
struct Current(watch::Receiver<Arc<CertifiedKey>>);

impl ResolvesServerCert for Current {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.0.borrow().clone())
    }
}

/// The files must be usable now. While they later aren't, as halfway through a renewal, the last good pair stays.
pub fn server(files: &Tls) -> Result<ServerConfig, TlsError> {
    let ((renewed, current), files) = (watch::channel(certificate(files)?), files.clone());
    tokio::spawn(async move {
        let renew = async || loop {
            tokio::time::sleep(REFRESH).await;
            match certificate(&files) {
                Ok(pair) => drop(renewed.send_replace(pair)),
                Err(error) => tracing::warn!(%error, "the certificate stays as it was"),
            }
        };
        telemetry::supervise("certificate", renew).await;
    });
    Ok(ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(Current(current))))
}
