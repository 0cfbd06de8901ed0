//! The secrets that sign deliveries, and the keys under which they are stored.

use std::path::PathBuf;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::hmac;
use base64::prelude::*;
use domain::config::Webhooks;
use uuid::Uuid;

const LENGTH: usize = 32;

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("there is no key to encrypt webhooks' secrets with; set `webhooks.keyFiles`")]
    Missing,
    #[error("{0}, of `webhooks.keyFiles`, can't be read: {1}")]
    Unreadable(PathBuf, std::io::Error),
    #[error("{0}, of `webhooks.keyFiles`, is shorter than {LENGTH} bytes; `openssl rand -base64 32` makes a key")]
    Short(PathBuf),
    #[error("no key of `webhooks.keyFiles` decrypts the secret; put its key back, or rotate the secret")]
    Lost,
    #[error("encryption failed")]
    Cipher(#[from] Unspecified),
}

pub struct Secret(pub(super) Vec<u8>);

impl Secret {
    pub fn generate() -> Result<Self, KeyError> {
        let mut bytes = vec![0; LENGTH];
        aws_lc_rs::rand::fill(&mut bytes)?;
        Ok(Self(bytes))
    }

    pub fn reveal(&self) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(&self.0))
    }
}

/// The encryption keys. There is always at least one.
pub struct Keys(Vec<RandomizedNonceKey>);

impl Keys {
    pub fn read(settings: &Webhooks) -> Result<Self, KeyError> {
        let read = |file: &PathBuf| {
            let text = std::fs::read(file).map_err(|error| KeyError::Unreadable(file.clone(), error))?;
            if text.len() < LENGTH {
                return Err(KeyError::Short(file.clone()));
            }
            // Editors and secret stores add and drop a final newline.
            let key = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, text.trim_ascii()), b"tenantry webhook secrets");
            Ok(RandomizedNonceKey::new(&AES_256_GCM, key.as_ref())?)
        };
        let keys = settings.key_files.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        if keys.is_empty() { Err(KeyError::Missing) } else { Ok(Self(keys)) }
    }

    /// Encrypts a secret so that it can be decrypted only for the same subscription.
    pub fn seal(&self, webhook: Uuid, secret: &Secret) -> Result<Vec<u8>, KeyError> {
        let mut sealed = secret.0.clone();
        let nonce = self.0[0].seal_in_place_append_tag(Aad::from(webhook), &mut sealed)?;
        Ok([&nonce.as_ref()[..], &sealed].concat())
    }

    pub fn open(&self, webhook: Uuid, sealed: &[u8]) -> Result<Secret, KeyError> {
        self.0.iter().find_map(|key| open(key, webhook, sealed)).ok_or(KeyError::Lost)
    }

    /// Returns the secret encrypted with the first key, unless it is encrypted with that one already.
    pub fn reseal(&self, webhook: Uuid, sealed: &[u8]) -> Result<Option<Vec<u8>>, KeyError> {
        match open(&self.0[0], webhook, sealed) {
            Some(_) => Ok(None),
            None => self.seal(webhook, &self.open(webhook, sealed)?).map(Some),
        }
    }
}

fn open(key: &RandomizedNonceKey, webhook: Uuid, sealed: &[u8]) -> Option<Secret> {
    let (nonce, text) = sealed.split_first_chunk::<NONCE_LEN>()?;
    Some(Secret(key.open_in_place(Nonce::from(nonce), Aad::from(webhook), &mut text.to_vec()).ok()?.to_vec()))
}
