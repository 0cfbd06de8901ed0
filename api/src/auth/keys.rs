//! An issuer's signing keys, kept up to date as it rotates them.

use std::sync::Arc;
use std::time::Duration;

use domain::{Code, config, items};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use serde_json::Value;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep};

use super::error::unauthenticated;
use crate::problem::{Answer, refusal};

/// A key that the issuer has withdrawn is accepted for at most this long.
const REFRESH_INTERVAL: Duration = Duration::from_mins(1);
/// Tokens signed by unknown keys trigger a refresh at most this often.
const MIN_REFRESH_INTERVAL: Duration = Duration::from_secs(1);
/// This leeway applies to `nbf`, since an issuer's clock may be ahead. Expiry is exact.
const SKEW_SECONDS: u64 = 30;

#[derive(Debug, thiserror::Error)]
#[error("the keys of the issuer {issuer} can't be read: {cause}")]
pub struct KeyError {
    issuer: String,
    cause: String,
}

struct Key {
    id: Option<String>,
    key: DecodingKey,
    validation: Validation,
}

pub struct Issuer {
    settings: config::Issuer,
    keys: watch::Sender<Vec<Key>>,
    last_fetched: Mutex<Option<Instant>>,
}

/// Reads the issuer's key file, if it has one.
pub async fn check_keys(settings: &config::Issuer) -> Result<(), KeyError> {
    Issuer::new(settings).await.map(drop)
}

/// Formats the error with its root cause, such as an unknown certificate authority, which reqwest's own message leaves
/// out.
fn with_root_cause(error: reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(&error), |cause| cause.source());
    causes.last().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}

impl Issuer {
    /// A key file must be readable now. An issuer that is down is asked again later.
    pub async fn new(settings: &config::Issuer) -> Result<Arc<Self>, KeyError> {
        let issuer = Arc::new(Self {
            settings: settings.clone(),
            keys: watch::Sender::default(),
            last_fetched: Mutex::default(),
        });
        if settings.jwks_file.is_some() {
            issuer.keys.send_replace(issuer.fetch().await?);
        }
        let refreshed = issuer.clone();
        tokio::spawn(async move {
            let refresh = async || loop {
                sleep(REFRESH_INTERVAL).await;
                refreshed.refresh().await;
            };
            telemetry::supervise("issuer-keys", refresh).await;
        });
        Ok(issuer)
    }

    pub async fn verify(&self, token: &str) -> Answer<Value> {
        let id = jsonwebtoken::decode_header(token).map_err(|_| unauthenticated("it isn't a signed JWT"))?.kid;
        if let Some(result) = self.check(token, id.as_ref()) {
            return result;
        }
        self.refresh().await;
        self.check(token, id.as_ref()).unwrap_or_else(|| {
            if self.keys.borrow().is_empty() {
                return Err(refusal(Code::Unavailable, "The issuer's keys can't be fetched. Try again."));
            }
            Err(unauthenticated("none of its issuer's keys signed it"))
        })
    }

    /// Validates the token with the key that signed it. Returns `None` if no known key did.
    fn check(&self, token: &str, id: Option<&String>) -> Option<Answer<Value>> {
        let keys = self.keys.borrow();
        let mut candidates = keys.iter().filter(|key| id.zip(key.id.as_ref()).is_none_or(|(wanted, id)| wanted == id));
        candidates.find_map(|key| match jsonwebtoken::decode(token, &key.key, &key.validation) {
            Ok(token) => Some(Ok(token.claims)),
            Err(error) => Some(Err(match error.kind() {
                ErrorKind::ExpiredSignature => unauthenticated("it has expired"),
                ErrorKind::ImmatureSignature => unauthenticated("it isn't valid yet"),
                ErrorKind::InvalidAudience => unauthenticated("it is meant for another audience"),
                ErrorKind::MissingRequiredClaim(claim) | ErrorKind::InvalidClaimFormat(claim) => {
                    unauthenticated(format_args!("it has no usable `{claim}`"))
                }
                _ => return None,
            })),
        })
    }

    /// Fetches the keys again. The known keys are kept while the issuer is down.
    async fn refresh(&self) {
        let mut last_fetched = self.last_fetched.lock().await;
        if last_fetched.is_none_or(|time| time.elapsed() >= MIN_REFRESH_INTERVAL) {
            match self.fetch().await {
                Ok(keys) => drop(self.keys.send_replace(keys)),
                Err(error) => tracing::warn!(%error),
            }
            *last_fetched = Some(Instant::now());
        }
    }

    async fn fetch(&self) -> Result<Vec<Key>, KeyError> {
        let set = match &self.settings.jwks_file {
            Some(file) => {
                let text = tokio::fs::read(file).await.map_err(|error| format!("{}: {error}", file.display()));
                text.and_then(|text| {
                    serde_json::from_slice(&text).map_err(|error| format!("{}: {error}", file.display()))
                })
            }
            None => self.discover().await,
        };
        let keys = set.map(|set| items(&set["keys"]).iter().filter_map(|jwk| self.key(jwk)).collect::<Vec<_>>());
        let keys = keys
            .and_then(|keys| if keys.is_empty() { Err("it has no public key for signing".into()) } else { Ok(keys) });
        keys.map_err(|cause| KeyError { issuer: self.settings.issuer.clone(), cause })
    }

    async fn discover(&self) -> Result<Value, String> {
        let get = async |url: &str| {
            let client =
                reqwest::Client::builder().timeout(Duration::from_secs(5)).redirect(reqwest::redirect::Policy::none());
            client.build()?.get(url).send().await?.error_for_status()?.json::<Value>().await
        };
        let issuer = &self.settings.issuer;
        let url = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let document = get(&url).await.map_err(with_root_cause)?;
        if document["issuer"] != *issuer {
            return Err(format!("its discovery document is for {}", document["issuer"]));
        }
        let keys = document["jwks_uri"]
            .as_str()
            .filter(|url| config::is_safe_url(url))
            .ok_or("its `jwks_uri` isn't an https URL")?;
        get(keys).await.map_err(with_root_cause)
    }

    /// The algorithm comes from the key, never from the token. Shared secrets and keys for encryption are passed over.
    fn key(&self, published: &Value) -> Option<Key> {
        let verifies = published["key_ops"].as_array().is_none_or(|uses| uses.iter().any(|one| one == "verify"));
        let jwk: Jwk = serde_json::from_value(published.clone()).ok()?;
        let key = DecodingKey::from_jwk(&jwk).ok()?;
        if key.family() == AlgorithmFamily::Hmac
            || !verifies
            || published.get("use").is_some_and(|purpose| purpose != "sig")
        {
            return None;
        }
        let mut validation = match jwk.common.key_algorithm {
            Some(algorithm) => Validation::new(algorithm.try_into().ok()?),
            None => Validation::new_for_family(key.family()),
        };
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        validation.set_issuer(&[&self.settings.issuer]);
        validation.set_audience(&[&self.settings.audience]);
        (validation.validate_nbf, validation.leeway, validation.reject_tokens_expiring_in_less_than) =
            (true, SKEW_SECONDS, SKEW_SECONDS);
        Some(Key { id: jwk.common.key_id, key, validation })
    }
}
