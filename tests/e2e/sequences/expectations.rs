//! What a `spec` may hold after a round, given only what each operation asked for and how it ended.
//!
//! A sequence never gives a member's or a namespace's name twice, so whatever was taken away stays away.

use std::collections::{BTreeMap, BTreeSet};

use domain::{Timestamp, items};
use serde_json::{Value, json};

/// A part of a `spec` that one request can change by itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// The role of the group with this name.
    Member(String),
    /// `true` while the tenant has this namespace.
    Namespace(String),
    /// The CPU quota of this namespace.
    Cpu(String),
    /// The egress rules of this namespace.
    Egress(String),
    Label,
}

/// Fields and their values. Null stands for absence.
pub type Fields = BTreeMap<Field, Value>;

pub struct Request {
    pub operation: Value,
    pub sets: Fields,
}

impl Request {
    fn has_succeeded(&self) -> bool {
        self.operation["state"] == "succeeded"
    }

    /// Whether it didn't succeed, and may have written something.
    pub fn may_have_ended_part_way(&self) -> bool {
        !self.has_succeeded() && (self.operation["state"] == "failed" || !self.operation["stage"].is_null())
    }

    fn finished_at(&self) -> Timestamp {
        self.operation["finishedAt"].as_str().unwrap().parse().unwrap()
    }
}

pub fn fields_of(spec: &Value) -> Fields {
    let name = |item: &Value| item["name"].as_str().unwrap().to_string();
    let mut fields = Fields::from([(Field::Label, spec["labels"]["team"].clone())]);
    for member in items(&spec["members"]) {
        fields.insert(Field::Member(name(member)), member["role"].clone());
    }
    for namespace in items(&spec["namespaces"]) {
        fields.insert(Field::Namespace(name(namespace)), json!(true));
        fields.insert(Field::Cpu(name(namespace)), namespace["quota"]["cpu"].clone());
        fields.insert(Field::Egress(name(namespace)), namespace["network"]["egress"][0]["cidr"].clone());
    }
    fields
}

/// The fields of `after` that these requests, which have all ended, can't have made of `before`.
pub fn surprises(before: &Fields, requests: &[Request], after: &Fields) -> Vec<String> {
    let asked = requests.iter().flat_map(|request| request.sets.keys());
    let mut found = Vec::new();
    for field in before.keys().chain(after.keys()).chain(asked).collect::<BTreeSet<_>>() {
        if let Field::Cpu(name) | Field::Egress(name) = field
            && !after.contains_key(&Field::Namespace(name.clone()))
        {
            continue;
        }
        let (value, allowed) = (after.get(field).unwrap_or(&Value::Null), allowed_values(field, before, requests));
        if !allowed.contains(&value) {
            found.push(format!("{field:?} is {value}, and should be one of {}", json!(allowed)));
        }
    }
    found
}

/// What the last request that succeeded set, or else the value from before; or what one that ended part-way set.
fn allowed_values<'a>(field: &Field, before: &'a Fields, requests: &'a [Request]) -> Vec<&'a Value> {
    let setters = || requests.iter().filter(|request| request.sets.contains_key(field));
    let succeeded = || setters().filter(|request| request.has_succeeded());
    // A removal goes ahead of an open grant and empties it, so it wins even if the grant finishes later.
    if succeeded().any(|request| request.sets[field].is_null()) {
        return vec![&Value::Null];
    }
    let last = succeeded().max_by_key(|request| request.finished_at());
    let certain = last.map(|request| &request.sets[field]).or(before.get(field)).unwrap_or(&Value::Null);
    let possible = setters().filter(|request| request.may_have_ended_part_way()).map(|request| &request.sets[field]);
    possible.chain([certain]).collect()
}
