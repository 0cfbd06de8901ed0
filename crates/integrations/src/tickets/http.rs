use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use domain::config::Integration;
use reqwest::header::{ACCEPT, RETRY_AFTER};
use reqwest::{Method, Response, StatusCode};
use serde_json::Value;
use tracing::field::Empty;

use super::{Error, Result};

/// This is shorter than a ticket's lease, so that no write is in flight when another worker takes over.
const TIMEOUT: Duration = Duration::from_secs(15);
const LARGEST_ANSWER: usize = 16 << 20;
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

/// Secrets are read at each use, so that they can be rotated.
pub(super) async fn read_secret(file: &PathBuf) -> Result<String> {
    tokio::fs::read_to_string(file).await.map_err(|error| Error::Secret(file.clone(), error))
}

pub(super) struct Http {
    client: reqwest::Client,
    pub settings: Integration,
}

impl Http {
    pub fn new(settings: &Integration) -> Result<Self> {
        let client = reqwest::Client::builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
        Ok(Self { client: client.user_agent("tenantry").build()?, settings: settings.clone() })
    }

    pub async fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Value> {
        self.send(Method::GET, path, query, None).await
    }

    #[tracing::instrument(name = "ticket system", skip_all, fields(%method, path, status = Empty))]
    pub async fn send(&self, method: Method, path: &str, query: &[(&str, &str)], body: Option<Value>) -> Result<Value> {
        let Integration { url, user, token_file, service_desk, .. } = &self.settings;
        let (call, token) = (format!("{method} {path}"), read_secret(token_file).await?);
        let mut request = self.client.request(method, format!("{}{path}", url.trim_end_matches('/')));
        request = match user {
            Some(user) => request.basic_auth(user, Some(token.trim())),
            None => request.bearer_auth(token.trim()),
        };
        if *service_desk {
            request = request.header("X-ExperimentalApi", "opt-in");
        }
        if let Some(body) = body {
            request = request.json(&body);
        }
        let response = request.query(query).header(ACCEPT, "application/json").send().await?;
        let (status, retry_after) = (response.status(), retry_after(&response));
        tracing::Span::current().record("status", status.as_u16());
        let bytes = read(response).await?;
        let answer = if bytes.is_empty() { Ok(Value::Null) } else { serde_json::from_slice(&bytes) };
        if status.is_success() {
            return answer.map_err(|_| Error::Unreadable(format!("that to {call} isn't JSON")));
        }
        // Only the vendors' own error documents are quoted, because a proxy's page may repeat the request's headers.
        let answer = answer.unwrap_or_default();
        let said = ["errorMessages", "errors", "errorMessage", "error"].iter().filter_map(|key| answer.get(key));
        let hint =
            (status == StatusCode::UNAUTHORIZED).then(|| "check the integration's `user` and `tokenFile`".into());
        let detail = said.map(Value::to_string).chain(hint).collect::<Vec<_>>().join(" ").chars().take(500).collect();
        Err(Error::Status { call, status, detail, retry_after })
    }
}

async fn read(mut response: Response) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend(chunk);
        if bytes.len() > LARGEST_ANSWER {
            return Err(Error::Unreadable("it is past the limit of 16 MiB".into()));
        }
    }
    Ok(bytes)
}

fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || (DateTime::parse_from_rfc2822(text).ok()?.to_utc() - Utc::now()).to_std().ok();
    Some(text.parse().ok().map(Duration::from_secs).or_else(until_date)?.min(LONGEST_PAUSE))
}
