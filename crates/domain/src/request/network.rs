use std::collections::BTreeMap;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::Display;
use utoipa::ToSchema;

use crate::{Faults, LabelKey, LabelValue, NamespaceName, TenantName, quoted};

/// The traffic that a namespace may have, besides its own and DNS.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Network {
    /// Rules that the cluster's configuration names.
    #[schema(max_items = 200)]
    pub allow: Option<Vec<String>>,
    /// Where traffic may come from.
    #[schema(max_items = 200)]
    pub ingress: Option<Vec<Rule>>,
    /// Where traffic may go.
    #[schema(max_items = 200)]
    pub egress: Option<Vec<Rule>>,
}

impl Network {
    pub const MOST_RULES: usize = 200;

    /// Each rule, with its pointer inside this object.
    pub fn rules(&self) -> impl Iterator<Item = (String, &Rule)> {
        [("ingress", &self.ingress), ("egress", &self.egress)].into_iter().flat_map(|(way, rules)| {
            rules.iter().flatten().enumerate().map(move |(index, rule)| (format!("/{way}/{index}"), rule))
        })
    }
}

/// The other end of some traffic: exactly one of `namespace`, `tenant` and `cidr`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub namespace: Option<NamespaceName>,
    pub tenant: Option<TenantName>,
    pub cidr: Option<Cidr>,
    /// Only the pods with these labels.
    pub pods: Option<BTreeMap<LabelKey, LabelValue>>,
    /// Only these ports. Without it, all of them.
    #[schema(max_items = 100)]
    pub ports: Option<Vec<Port>>,
}

impl Rule {
    pub fn check(&self, at: &str, faults: &mut Faults) {
        let ends = [self.namespace.is_some(), self.tenant.is_some(), self.cidr.is_some()];
        if ends.into_iter().filter(|given| *given).count() != 1 && !faults.touch(at) {
            faults.add(at, "needs exactly one of `namespace`, `tenant` and `cidr`");
        }
        if self.cidr.is_some() && self.pods.is_some() {
            faults.add(format!("{at}/pods"), "goes with `namespace` or `tenant`; an address range has no pods");
        }
        for (index, port) in self.ports.iter().flatten().enumerate() {
            if port.end_port.is_some_and(|end| end < port.port) {
                faults.add(format!("{at}/ports/{index}/endPort"), format!("must be at least {}", port.port));
            }
        }
    }
}

/// A port, or a range of them.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Port {
    #[schema(minimum = 1, maximum = 65535)]
    pub port: u16,
    /// The last port of a range.
    #[schema(minimum = 1, maximum = 65535)]
    pub end_port: Option<u16>,
    /// TCP by default.
    pub protocol: Option<Protocol>,
}

#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
    Sctp,
}

/// An IPv4 or IPv6 address range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, pattern = "^[0-9A-Fa-f:.]+/[0-9]{1,3}$", examples("192.0.2.0/24"))]
pub struct Cidr(pub IpNet);

impl TryFrom<String> for Cidr {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let shown = quoted(&text);
        match text.parse::<IpNet>() {
            Ok(range) if range == range.trunc() => Ok(Self(range)),
            Ok(range) => Err(format!(
                "{shown} is ambiguous; write {} for the range, or {} for the one address",
                range.trunc(),
                IpNet::from(range.addr())
            )),
            Err(_) => Err(format!("{shown} is not an address range; write it like 192.0.2.0/24, or 192.0.2.7/32")),
        }
    }
}
