use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{NotAQuantity, Quantity};

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const PODS: &str = "pods";

/// Whether a resource is one that a device plugin offers, such as `nvidia.com/gpu`.
pub fn is_extended(resource: &str) -> bool {
    resource
        .split_once('/')
        .is_some_and(|(domain, _)| !domain.ends_with("kubernetes.io") && !domain.ends_with("k8s.io"))
}

/// An amount for each resource. One that is absent is zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "BTreeMap<String, String>", into = "BTreeMap<String, String>")]
#[schema(value_type = BTreeMap<String, String>, example = json!({"cpu": "19", "memory": "38Gi", "pods": "580"}))]
pub struct Resources(BTreeMap<String, Quantity>);

impl Resources {
    /// Reads the resources that pools account for from a Kubernetes resource list, such as a node's `allocatable`.
    pub fn from_list(list: &Value) -> Self {
        Self::read(list, Some)
    }

    /// What a ResourceQuota lets its namespace request from a pool.
    pub fn from_quota(quota: &Value) -> Self {
        Self::read(&quota["spec"]["hard"], |key| key.strip_prefix("requests.").or((key == PODS).then_some(key)))
    }

    fn read<'a>(list: &'a Value, resource: impl Fn(&'a str) -> Option<&'a str>) -> Self {
        let entries = list.as_object().into_iter().flatten();
        entries
            .filter_map(|(key, amount)| Some((resource(key)?, amount.as_str()?.parse().ok()?)))
            .filter(|(name, _)| [CPU, MEMORY, PODS].contains(name) || is_extended(name))
            .collect()
    }

    pub fn get(&self, resource: &str) -> Quantity {
        self.0.get(resource).copied().unwrap_or_default()
    }

    pub fn set(&mut self, resource: &str, amount: Quantity) {
        self.0.insert(resource.into(), amount);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Quantity)> {
        self.0.iter().map(|(name, amount)| (name.as_str(), *amount))
    }

    pub fn is_zero(&self) -> bool {
        self.0.values().all(|amount| *amount == Quantity::ZERO)
    }

    /// The larger amount of each resource.
    pub fn max(self, other: &Self) -> Self {
        self.combine(other, Ord::max)
    }

    pub fn times(&self, count: i64) -> Self {
        self.map(|_, amount| Quantity::from_millis(amount.millis() * i128::from(count)))
    }

    pub fn map(&self, change: impl Fn(&str, Quantity) -> Quantity) -> Self {
        self.iter().map(|(name, amount)| (name, change(name, amount))).collect()
    }

    /// By how much this exceeds `other`, for the resources where it does.
    pub fn beyond(&self, other: &Self) -> Self {
        let mut excess = self.clone() - other;
        excess.0.retain(|_, by| *by > Quantity::ZERO);
        excess
    }

    fn combine(mut self, other: &Self, with: impl Fn(Quantity, Quantity) -> Quantity) -> Self {
        for (name, amount) in other.iter() {
            self.set(name, with(self.get(name), amount));
        }
        self
    }
}

impl PartialEq for Resources {
    fn eq(&self, other: &Self) -> bool {
        self.0.keys().chain(other.0.keys()).all(|name| self.get(name) == other.get(name))
    }
}

impl Add<&Self> for Resources {
    type Output = Self;

    fn add(self, other: &Self) -> Self {
        self.combine(other, Add::add)
    }
}

impl AddAssign<&Self> for Resources {
    fn add_assign(&mut self, other: &Self) {
        *self = std::mem::take(self) + other;
    }
}

impl Sub<&Self> for Resources {
    type Output = Self;

    fn sub(self, other: &Self) -> Self {
        self.combine(other, Sub::sub)
    }
}

impl<'a> Sum<&'a Self> for Resources {
    fn sum<I: Iterator<Item = &'a Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}

impl<N: Into<String>> FromIterator<(N, Quantity)> for Resources {
    fn from_iter<I: IntoIterator<Item = (N, Quantity)>>(amounts: I) -> Self {
        Self(amounts.into_iter().map(|(name, amount)| (name.into(), amount)).collect())
    }
}

impl TryFrom<BTreeMap<String, String>> for Resources {
    type Error = NotAQuantity;

    fn try_from(spelled: BTreeMap<String, String>) -> Result<Self, NotAQuantity> {
        spelled.into_iter().map(|(name, text)| Ok((name, text.parse()?))).collect()
    }
}

impl From<Resources> for BTreeMap<String, String> {
    fn from(resources: Resources) -> Self {
        resources.iter().map(|(name, amount)| (name.into(), amount.spell(name))).collect()
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let amounts: Vec<_> = self.iter().map(|(name, amount)| format!("{} {name}", amount.spell(name))).collect();
        f.write_str(&amounts.join(", "))
    }
}
