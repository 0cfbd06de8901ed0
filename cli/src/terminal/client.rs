use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use domain::{ClusterName, ClusterStatus, Page, Problem};
use reqwest::header::RETRY_AFTER;
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use serde::de::DeserializeOwned;

use super::views;

/// How many calls a command about many tenants makes at a time.
pub const CONCURRENT_REQUESTS: usize = 8;
/// The longest that one call waits for the rate limit, over all its retries.
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(300);

/// A refusal by the API, worded for a terminal.
#[derive(Debug, thiserror::Error)]
#[error("{}", views::problem(.0))]
pub struct Refused(pub Problem);

pub struct Client {
    http: reqwest::Client,
    url: Url,
    token: String,
}

impl Client {
    pub fn new(url: &str, token: &str) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| url.scheme().starts_with("http"));
        let url = url.context("TENANTRY_URL must be a URL, such as https://tenantry.example.com")?;
        let mut http =
            reqwest::Client::builder().connect_timeout(Duration::from_secs(10)).timeout(Duration::from_secs(90));
        if url.scheme() == "http" {
            // Reading the system's certificates takes longer than a whole onboarding.
            http = http.tls_certs_only([]);
        }
        Ok(Self { http: http.build()?, url, token: token.trim().into() })
    }

    /// Builds a request to the path under `/v1` with these segments.
    pub fn request(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push("v1").extend(segments);
        }
        self.http.request(method, url).bearer_auth(&self.token)
    }

    pub async fn get<T: DeserializeOwned>(&self, segments: &[&str]) -> Result<T> {
        send(self.request(Method::GET, segments)).await
    }

    pub async fn cluster_or_default(&self, named: Option<&ClusterName>) -> Result<ClusterName> {
        let default =
            self.list::<ClusterStatus>(&["clusters"], &()).await?.items.into_iter().find(|cluster| cluster.default);
        named.cloned().or(default.map(|cluster| cluster.name)).context("name a cluster with --cluster")
    }

    /// Fetches all the pages of a list, and returns them as one.
    pub async fn list<T: DeserializeOwned>(
        &self,
        segments: &[&str],
        filter: &(impl serde::Serialize + ?Sized),
    ) -> Result<Page<T>> {
        let (mut items, mut cursor) = (Vec::new(), None);
        loop {
            let request = self
                .request(Method::GET, segments)
                .query(filter)
                .query(&[("limit", Some("500")), ("cursor", cursor.as_deref())]);
            let page: Page<T> = send(request).await?;
            items.extend(page.items);
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(items.into());
            }
        }
    }
}

pub async fn send<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    send_raw(request).await?.json().await.context("the answer isn't Tenantry's")
}

/// Sends the request, and returns the response if its status is a success.
pub async fn send_raw(request: RequestBuilder) -> Result<Response> {
    let response = send_with_retries(request).await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    Err(response
        .json()
        .await
        .map_or_else(|_| anyhow!("the server answered {status}"), |problem| Refused(problem).into()))
}

/// Retries after a 429. The server didn't act on such a request, so even a change is safe to send again.
async fn send_with_retries(request: RequestBuilder) -> Result<Response> {
    let mut waited = Duration::ZERO;
    loop {
        let attempt = request.try_clone().context("the request can't be made; is TENANTRY_TOKEN one line?")?;
        let response = attempt.send().await.context("Tenantry can't be reached")?;
        let retry_after =
            response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u32>().ok());
        let pause = Duration::from_secs(retry_after.unwrap_or(1).max(1).into());
        waited += pause;
        if response.status() != StatusCode::TOO_MANY_REQUESTS || waited > MAX_RATE_LIMIT_WAIT {
            return Ok(response);
        }
        tokio::time::sleep(pause).await;
    }
}
