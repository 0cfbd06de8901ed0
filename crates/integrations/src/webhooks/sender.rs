use std::error::Error;
use std::time::Duration;

use domain::config::Webhooks;
use domain::webhooks::{DeliveryAttempt, receiver};
use domain::{Event, Timestamp};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, NoProxy, Proxy, redirect};
use serde_json::json;
use standardwebhooks::{HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP, Webhook};
use uuid::Uuid;

use super::{Guard, Secret};

/// The time limit for a whole attempt.
pub const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Sender {
    client: Client,
    guard: Guard,
}

impl Sender {
    /// The environment's proxy isn't used, because a proxy resolves names out of the guard's sight.
    pub fn new(settings: &Webhooks) -> reqwest::Result<Self> {
        let guard = Guard::new(settings);
        let mut client = Client::builder()
            .user_agent(concat!("tenantry/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .dns_resolver(guard.clone())
            .no_proxy();
        if let Some(proxy) = &settings.proxy {
            client = client.proxy(Proxy::all(proxy)?.no_proxy(NoProxy::from_env()));
        }
        Ok(Self { client: client.build()?, guard })
    }

    /// Signs the delivery with each of the secrets. The response's body isn't read.
    pub async fn send(&self, url: &str, secrets: &[Secret], id: Uuid, event: &Event) -> DeliveryAttempt {
        let time = chrono::Utc::now();
        let answer = match tokio::time::timeout(TIMEOUT, self.post(url, secrets, id, event, time)).await {
            Ok(answer) => answer.map_err(|error| innermost(&*error).to_string()),
            Err(_) => Err(format!("no answer in {} seconds", TIMEOUT.as_secs())),
        };
        DeliveryAttempt { time, status: answer.as_ref().ok().copied(), error: answer.err() }
    }

    async fn post(
        &self,
        url: &str,
        secrets: &[Secret],
        id: Uuid,
        event: &Event,
        time: Timestamp,
    ) -> Result<u16, Box<dyn Error + Send + Sync>> {
        let url = receiver(url)?;
        self.guard.check_unresolved(&url).await?;
        let mut body = json!(event);
        body["timestamp"] = json!(event.time);
        let (id, body) = (id.to_string(), body.to_string());
        let sign =
            |secret: &Secret| Webhook::from_bytes(secret.0.clone())?.sign(&id, time.timestamp(), body.as_bytes());
        let signatures = secrets.iter().map(sign).collect::<Result<Vec<_>, _>>()?;
        let request = self
            .client
            .post(url)
            .header(CONTENT_TYPE, "application/json")
            .header(HEADER_WEBHOOK_ID, id)
            .header(HEADER_WEBHOOK_TIMESTAMP, time.timestamp())
            .header(HEADER_WEBHOOK_SIGNATURE, signatures.join(" "));
        Ok(request.body(body).send().await.map_err(reqwest::Error::without_url)?.status().as_u16())
    }
}

fn innermost<'a>(error: &'a (dyn Error + 'static)) -> &'a dyn Error {
    error.source().map_or(error, innermost)
}
