//! Keeps deliveries away from addresses that only the inside of a network can reach.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::LazyLock;
use std::time::Duration;

use domain::config::Webhooks;
use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

const LOOKUP: Duration = Duration::from_secs(2);

/// IPv6 is public only inside `2000::/3`, so the rest of it is covered in three ranges.
static INTERNAL: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
    192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
    ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16"
        .split_whitespace()
        .flat_map(str::parse)
        .collect()
});

#[derive(Debug, thiserror::Error)]
#[error("{0} is not a public address, and `webhooks.allowedRanges` doesn't allow it")]
pub struct Refused(IpAddr);

#[derive(Clone)]
pub struct Guard {
    allowed: Vec<IpNet>,
    proxy: Option<Url>,
}

impl Guard {
    pub fn new(settings: &Webhooks) -> Self {
        let proxy = settings.proxy.as_ref().and_then(|url| url.parse().ok());
        Self { allowed: settings.allowed_ranges.iter().map(|range| range.0).collect(), proxy }
    }

    fn admit(&self, address: IpAddr) -> Result<(), Refused> {
        let reached = match address.to_canonical() {
            // NAT64 carries an IPv4 address in its last bits.
            IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
                Ipv4Addr::from_bits(v6.to_bits() as u32).into()
            }
            other => other,
        };
        let is_in = |ranges: &[IpNet]| ranges.iter().any(|range| range.contains(&reached));
        if is_in(&INTERNAL) && !is_in(&self.allowed) { Err(Refused(reached)) } else { Ok(()) }
    }

    /// Returns the addresses that may be reached, or an error if there are none.
    fn sift(&self, found: impl Iterator<Item = SocketAddr>) -> Result<Vec<SocketAddr>, Refused> {
        let (admitted, refused): (Vec<_>, Vec<_>) = found.partition(|address| self.admit(address.ip()).is_ok());
        match refused.first() {
            Some(address) if admitted.is_empty() => Err(Refused(address.ip())),
            _ => Ok(admitted),
        }
    }

    /// Checks a URL against the addresses that its host resolves to now. A name that doesn't resolve here passes.
    pub async fn check(&self, url: &Url) -> Result<(), Refused> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.admit(address.into()),
            Some(Host::Ipv6(address)) => self.admit(address.into()),
            Some(Host::Domain(name)) => match tokio::time::timeout(LOOKUP, tokio::net::lookup_host((name, 0))).await {
                // A proxy picks among the addresses by itself.
                Ok(Ok(mut found)) if self.proxy.is_some() => found.try_for_each(|address| self.admit(address.ip())),
                Ok(Ok(found)) => self.sift(found).map(drop),
                _ => Ok(()),
            },
            None => Ok(()),
        }
    }

    /// Checks what the resolver won't be asked about: an address, and a name that goes to the proxy.
    pub(super) async fn check_unresolved(&self, url: &Url) -> Result<(), Refused> {
        if url.domain().is_none() || self.proxy.is_some() { self.check(url).await } else { Ok(()) }
    }
}

/// A connection is made to the addresses that were checked, so DNS rebinding gains nothing.
impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let is_proxy = guard.proxy.as_ref().and_then(Url::domain) == Some(name.as_str());
            let admitted = if is_proxy { found.collect() } else { guard.sift(found)? };
            Ok(Box::new(admitted.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(allowed: &[&str], addresses: &'static str) -> Vec<&'static str> {
        let guard = Guard { allowed: allowed.iter().map(|range| range.parse().unwrap()).collect(), proxy: None };
        addresses.split_whitespace().filter(|address| guard.admit(address.parse().unwrap()).is_ok()).collect()
    }

    #[test]
    fn only_public_addresses_and_allowed_ranges_are_admitted() {
        let internal = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 172.31.255.255 192.168.1.1
            224.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1 fd12::1 ff02::1 ::ffff:10.1.2.3 ::10.1.2.3
            64:ff9b::10.1.2.3 2002:a01:203::";
        assert_eq!(admitted(&[], internal), [""; 0]);
        assert_eq!(admitted(&["10.0.0.0/8"], internal), ["10.1.2.3", "::ffff:10.1.2.3", "64:ff9b::10.1.2.3"]);
        let public = "11.0.0.1 100.128.0.1 172.32.0.1 223.0.0.1 2600::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1";
        assert_eq!(admitted(&[], public).join(" "), public);
    }
}
