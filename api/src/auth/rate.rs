//! How often each caller may ask.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use domain::config::RateLimit;
use domain::{Caller, Code, IntegrationName};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::problem::{Answer, refusal};

/// All the people whom one integration acts for get as much as this many callers, so that inventing names gains little.
const CROWD: NonZeroU32 = NonZeroU32::new(10).unwrap();

#[derive(Clone, PartialEq, Eq, Hash)]
enum Asker {
    /// A person has an allowance apart through each integration, so that no integration can use up their own.
    Caller { subject: String, via: Option<String> },
    /// These are counted before they are authenticated, so the address keeps strangers from using up the allowance.
    TicketSystem(Option<IntegrationName>, Option<IpAddr>),
}

struct Allowances {
    limit: RateLimit,
    used: Arc<DefaultKeyedRateLimiter<Asker>>,
}

impl Allowances {
    fn new(limit: RateLimit) -> Self {
        let used = Arc::new(RateLimiter::keyed(Quota::per_second(limit.per_second).allow_burst(limit.burst)));
        let pruned = used.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_mins(1)).await;
                pruned.retain_recent();
                pruned.shrink_to_fit();
            }
        });
        Self { limit, used }
    }

    fn take(&self, asker: &Asker, whose: &str) -> Answer<()> {
        let RateLimit { per_second, burst } = self.limit;
        self.used.check_key(asker).map_err(|_| {
            let detail =
                format!("The limit for {whose} is {per_second} requests a second, in bursts of up to {burst}.");
            refusal(Code::RateLimited, detail)
        })
    }
}

pub struct Rates {
    each: Allowances,
    crowds: Allowances,
}

impl Rates {
    pub fn new(limit: RateLimit) -> Self {
        let crowd =
            RateLimit { per_second: limit.per_second.saturating_mul(CROWD), burst: limit.burst.saturating_mul(CROWD) };
        Self { each: Allowances::new(limit), crowds: Allowances::new(crowd) }
    }

    /// What a person is refused doesn't count against their integration.
    pub fn admit(&self, caller: &Caller) -> Answer<()> {
        self.each.take(&Asker::Caller { subject: caller.subject.clone(), via: caller.via.clone() }, "each caller")?;
        let Some(subject) = caller.via.clone() else { return Ok(()) };
        self.crowds.take(&Asker::Caller { subject, via: None }, "all the people whom an integration acts for")
    }

    pub fn admit_ticket_system(&self, configured: Option<&IntegrationName>, address: Option<IpAddr>) -> Answer<()> {
        self.each.take(&Asker::TicketSystem(configured.cloned(), address), "a ticket system")
    }
}
