//! Limits the rate of each caller's requests.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use domain::config::RateLimit;
use domain::{Caller, Code, IntegrationName};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::problem::{Answer, refusal};

/// The people whom one integration acts for share this many callers' limits, so inventing names gains little.
const INTEGRATION_FACTOR: NonZeroU32 = NonZeroU32::new(10).unwrap();

#[derive(Clone, PartialEq, Eq, Hash)]
enum RateKey {
    /// A person has a separate limit through each integration, so that no integration can use up their own.
    Caller { subject: String, via: Option<String> },
    /// These are counted before they are authenticated, so the address keeps strangers from using up the allowance.
    TicketSystem(Option<IntegrationName>, Option<IpAddr>),
}

struct Limiter {
    limit: RateLimit,
    used: Arc<DefaultKeyedRateLimiter<RateKey>>,
}

impl Limiter {
    fn new(limit: RateLimit) -> Self {
        let used = Arc::new(RateLimiter::keyed(Quota::per_second(limit.per_second).allow_burst(limit.burst)));
        let pruned = used.clone();
        tokio::spawn(async move {
            let prune = async || loop {
                tokio::time::sleep(Duration::from_mins(1)).await;
                pruned.retain_recent();
                pruned.shrink_to_fit();
            };
            telemetry::supervise("rate-limits", prune).await;
        });
        Self { limit, used }
    }

    fn take(&self, key: &RateKey, whose: &str) -> Answer<()> {
        let RateLimit { per_second, burst } = self.limit;
        self.used.check_key(key).map_err(|_| {
            let detail =
                format!("The limit for {whose} is {per_second} requests a second, in bursts of up to {burst}.");
            refusal(Code::RateLimited, detail)
        })
    }
}

pub struct Rates {
    per_caller: Limiter,
    per_integration: Limiter,
}

impl Rates {
    pub fn new(limit: RateLimit) -> Self {
        let integration_limit = RateLimit {
            per_second: limit.per_second.saturating_mul(INTEGRATION_FACTOR),
            burst: limit.burst.saturating_mul(INTEGRATION_FACTOR),
        };
        Self { per_caller: Limiter::new(limit), per_integration: Limiter::new(integration_limit) }
    }

    /// A request that exceeds a person's limit doesn't count against their integration's.
    pub fn admit(&self, caller: &Caller) -> Answer<()> {
        self.per_caller
            .take(&RateKey::Caller { subject: caller.subject.clone(), via: caller.via.clone() }, "each caller")?;
        let Some(subject) = caller.via.clone() else { return Ok(()) };
        self.per_integration
            .take(&RateKey::Caller { subject, via: None }, "all the people whom an integration acts for")
    }

    pub fn admit_ticket_system(&self, configured: Option<&IntegrationName>, address: Option<IpAddr>) -> Answer<()> {
        self.per_caller.take(&RateKey::TicketSystem(configured.cloned(), address), "a ticket system")
    }
}
