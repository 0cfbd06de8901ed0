//! Names that are known to be valid where Kubernetes will use them.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};

use crate::quoted;

fn is_word(text: &str, longest: usize, edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.len() <= longest
        && bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
}

fn dns_label(text: &str, longest: usize) -> Result<(), String> {
    if is_word(text, longest, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-") {
        return Ok(());
    }
    Err(format!("must be 1 to {longest} lower-case letters, digits or hyphens, with no hyphen at either end"))
}

fn label_value(text: &str) -> Result<(), String> {
    if is_word(text, 63, u8::is_ascii_alphanumeric, b"-_.") {
        return Ok(());
    }
    Err("becomes a label, so it must be 1 to 63 letters, digits, `-`, `_` or `.`, with a letter or digit at each end"
        .into())
}

fn label_key(text: &str) -> Result<(), String> {
    let (domain, name) = text.split_once('/').unwrap_or(("none", text));
    if dns_name(domain).is_ok() && label_value(name).is_ok() {
        return Ok(());
    }
    Err("must be a key like `team` or `example.com/team`, with at most 63 characters after the slash".into())
}

fn dns_name(text: &str) -> Result<(), String> {
    if text.len() <= 253 && text.split('.').all(|part| dns_label(part, 63).is_ok()) {
        return Ok(());
    }
    Err("must be a lower-case DNS name".into())
}

fn host(text: &str) -> Result<(), String> {
    let name = text.strip_prefix("*.").unwrap_or(text);
    if name.contains('.') && dns_name(name).is_ok() {
        return Ok(());
    }
    Err("must be a lower-case host name like shop.example.com, or all those under one, like *.shop.example.com".into())
}

fn member(text: &str) -> Result<(), String> {
    if text.starts_with("system:") {
        Err("is one of Kubernetes' own identities; name a person or a group of people".into())
    } else if text.is_empty() || text.len() > 253 || text.trim() != text || text.contains(char::is_control) {
        Err("must be 1 to 253 bytes, with no control character and no space at either end".into())
    } else {
        Ok(())
    }
}

/// What a JSON Schema can say of each rule above, in the syntax that all engines for regular expressions share.
const DNS_LABEL: &str = "[a-z0-9]([a-z0-9-]*[a-z0-9])?";
const DNS_PART: &str = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";
const LABEL_VALUE: &str = "[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?";
const TRIMMED: &str = r"[^\x00-\x20\x7f]([^\x00-\x1f\x7f]*[^\x00-\x20\x7f])?";

macro_rules! name {
    (#[doc = $doc:literal] $name:ident, $example:literal, dns_label($longest:literal)) => {
        name! { #[doc = $doc] $name, $example, |text| dns_label(text, $longest), $longest, DNS_LABEL }
    };
    (#[doc = $doc:literal] $name:ident, $example:literal, $check:expr, $longest:literal, $pattern:expr) => {
        #[doc = $doc]
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl utoipa::ToSchema for $name {}

        /// The title names the type also where its schema is inlined, as it is for a map's keys.
        impl utoipa::PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                let text = ObjectBuilder::new().schema_type(Type::String).title(Some(stringify!($name)));
                let text = text.min_length(Some(1)).max_length(Some($longest)).pattern(Some(format!("^{}$", $pattern)));
                text.description(Some($doc.trim())).examples([$example]).into()
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                let check: fn(&str) -> Result<(), String> = $check;
                check(&text).map_err(|rule| format!("{} {rule}", quoted(&text)))?;
                Ok(Self(text))
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                text.to_owned().try_into()
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                self
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                self
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

name! {
    /// A DNS label of at most 40 characters.
    TenantName, "payment", dns_label(40)
}
name! {
    /// A namespace's whole name in its cluster: a DNS label.
    NamespaceName, "payment-prod", dns_label(63)
}
name! {
    /// A cluster's name in the configuration: a DNS label.
    ClusterName, "local", dns_label(63)
}
name! {
    /// A storage profile's name: a DNS label of at most 22 characters, so that `<tenant>-<profile>` is one too.
    ProfileName, "ssd", dns_label(22)
}
name! {
    /// The value of the cluster's pool label on the pool's nodes.
    PoolName, "general", label_value, 63, LABEL_VALUE
}
name! {
    /// A Kubernetes label's key.
    LabelKey, "team", label_key, 317, format!(r"({DNS_PART}(\.{DNS_PART})*/)?{LABEL_VALUE}")
}
name! {
    /// A Kubernetes label's value.
    LabelValue, "prod", label_value, 63, LABEL_VALUE
}
name! {
    /// A user's or a group's name, as the cluster knows it.
    MemberName, "payment-leads", member, 253, TRIMMED
}

name! {
    /// A StorageClass's or an IngressClass's name.
    ClassName, "nginx", dns_name, 253, format!(r"{DNS_PART}(\.{DNS_PART})*")
}
name! {
    /// A host name. With `*.` before it, all the names under that one.
    Host, "*.shop.example.com", host, 255, format!(r"(\*\.)?{DNS_PART}(\.{DNS_PART})+")
}

name! {
    /// A ticket system's name in the configuration: a DNS label.
    IntegrationName, "jira", dns_label(63)
}
name! {
    /// The name of an add-on, or of its type: a DNS label of at most 40 characters.
    AddonName, "orders-db", dns_label(40)
}

impl Host {
    /// Whether `wide` matches every host name that `narrow` matches.
    pub fn covers(wide: &str, narrow: &str) -> bool {
        wide == narrow || wide.strip_prefix('*').is_some_and(|suffix| narrow.ends_with(suffix))
    }

    pub fn overlaps(&self, other: &str) -> bool {
        Self::covers(self, other) || Self::covers(other, self)
    }
}

impl Default for PoolName {
    /// The pool of the nodes that lack the pool label.
    fn default() -> Self {
        Self("default".into())
    }
}

/// A namespace in a cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClusterNamespace {
    pub cluster: ClusterName,
    pub namespace: NamespaceName,
}
