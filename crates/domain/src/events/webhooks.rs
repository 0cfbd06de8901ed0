//! Subscriptions to events, and their deliveries.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantNames};
use url::Url;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Event, EventType, Faults, Timestamp, unknown};

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
/// The seconds from each failed attempt to the next.
const PAUSES: [u64; 11] =
    [5, 15, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 20 * HOUR];

/// A subscription to events.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Webhook {
    pub id: Uuid,
    pub url: String,
    /// Types of event, families such as `operation.*`, or `*`.
    pub events: Vec<String>,
    /// A receiver's 410 turns it off. While it is off, nothing is sent and new events aren't kept for it.
    pub enabled: bool,
    /// The signing secret. It appears only in the response that created it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    /// Until then, the secret from before the last rotation signs too.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub old_secret_expires_at: Option<Timestamp>,
    pub created_by: String,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
}

/// What to subscribe to, and where it goes.
#[derive(Debug, Deserialize, ToSchema)]
pub struct WebhookRequest {
    /// The receiver, by http or https.
    #[schema(max_length = 2000, examples("https://portal.example.com/tenantry"))]
    pub url: String,
    /// Types of event, families such as `operation.*`, or `*`, which is the default.
    #[schema(max_items = 100, examples("operation.succeeded", "drift.*"))]
    pub events: Option<Vec<String>>,
}

/// The fields of a subscription that are to change.
#[derive(Debug, Default, Deserialize, ToSchema)]
pub struct WebhookChange {
    #[schema(max_length = 2000)]
    pub url: Option<String>,
    #[schema(max_items = 100)]
    pub events: Option<Vec<String>>,
    pub enabled: Option<bool>,
}

/// One event on its way to one receiver.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    /// The `webhook-id` of each attempt.
    pub id: Uuid,
    pub event: Event,
    pub state: DeliveryState,
    /// The attempts, oldest first.
    pub attempts: Vec<DeliveryAttempt>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub next_attempt_at: Option<Timestamp>,
}

/// A delivery has `failed` when it won't be tried again without a replay.
#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DeliveryState {
    Pending,
    Delivered,
    Failed,
}

/// One call to a receiver.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DeliveryAttempt {
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    /// The HTTP status that the receiver returned.
    pub status: Option<u16>,
    /// Why there was no response.
    pub error: Option<String>,
}

impl DeliveryAttempt {
    /// Whether the receiver wants no more.
    pub fn is_gone(&self) -> bool {
        self.status == Some(410)
    }

    /// Returns the delivery's state after this attempt and `failures` earlier ones, and the delay before the next
    /// attempt.
    pub fn outcome(&self, failures: usize) -> (DeliveryState, Duration) {
        match (self.status, PAUSES.get(failures)) {
            (Some(200..300), _) => (DeliveryState::Delivered, Duration::ZERO),
            (_, Some(pause)) if !self.is_gone() => (DeliveryState::Pending, Duration::from_secs(*pause)),
            _ => (DeliveryState::Failed, Duration::ZERO),
        }
    }
}

/// Parses a receiver's URL. An error doesn't repeat the URL, because some receivers keep a token in theirs.
pub fn receiver(url: &str) -> Result<Url, String> {
    match Url::parse(url) {
        Err(error) => Err(format!("is not a URL: {error}")),
        Ok(url) if !["http", "https"].contains(&url.scheme()) => Err("must begin with https:// or http://".into()),
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("can't hold a user name or a password; the receiver checks the signature".into())
        }
        Ok(url) => Ok(url),
    }
}

pub fn check_events(events: &[String], faults: &mut Faults) {
    let families = EventType::VARIANTS.iter().filter_map(|name| Some(format!("{}.*", name.split_once('.')?.0)));
    let known: BTreeSet<_> =
        EventType::VARIANTS.iter().chain(&["*"]).map(ToString::to_string).chain(families).collect();
    if events.is_empty() {
        faults.add("/events", "needs at least one type of event; `*` is all of them");
    }
    for (index, name) in events.iter().enumerate().filter(|(_, name)| !known.contains(*name)) {
        faults.add(format!("/events/{index}"), unknown("type of event", name, &known));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_delivery_is_tried_again_after_five_seconds_and_for_three_days() {
        let attempt = DeliveryAttempt { time: Timestamp::default(), status: Some(302), error: None };
        let outcomes = (0..).map(|failures| attempt.outcome(failures));
        let pauses: Vec<_> =
            outcomes.map_while(|(state, pause)| (state == DeliveryState::Pending).then_some(pause.as_secs())).collect();
        assert_eq!((pauses[0], pauses.iter().sum::<u64>().div_ceil(HOUR)), (5, 72));
    }
}
