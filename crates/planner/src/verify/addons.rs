//! Checks an add-on's live object for drift and readiness.

use domain::{AddonDrift, items};
use serde_json::Value;

/// Returns the fields of `written` that are missing or different in the live object. Controllers add fields to an
/// object, so extra ones aren't drift.
pub fn departures(written: &Value, live: &Value) -> AddonDrift {
    fn descend(path: &str, written: &Value, live: &Value, found: &mut AddonDrift) {
        let within = |step: &dyn std::fmt::Display| format!("{path}.{step}");
        match written {
            Value::Object(fields) => fields.iter().for_each(|(key, it)| descend(&within(key), it, &live[key], found)),
            Value::Array(list) if list.len() == items(live).len() => {
                list.iter().enumerate().for_each(|(at, it)| descend(&within(&at), it, &live[at], found))
            }
            _ if written == live || written.as_f64().is_some_and(|number| live.as_f64() == Some(number)) => {}
            _ => drop(found.insert(path[1..].into(), if live.is_null() { "removed" } else { "changed" }.into())),
        }
    }
    let mut found = AddonDrift::new();
    descend("", written, live, &mut found);
    found
}

/// Returns why an object isn't `Ready` and `Synced` in its current generation. The `Synced` condition is optional.
pub fn unreadiness(object: &Value) -> Option<String> {
    let fault = |name: &str| {
        let Some(condition) = items(&object["status"]["conditions"]).iter().find(|it| it["type"] == name) else {
            return (name == "Ready").then(|| "it has no Ready condition yet".to_owned());
        };
        let seen = condition["observedGeneration"].as_i64().or(object["status"]["observedGeneration"].as_i64());
        if seen.is_some_and(|seen| Some(seen) < object["metadata"]["generation"].as_i64()) {
            return Some(format!("{name} is about an earlier generation"));
        }
        let said: Vec<_> = ["status", "reason", "message"].iter().filter_map(|part| condition[part].as_str()).collect();
        let said: String = said.join(": ").replace('\0', "").chars().take(1000).collect();
        (condition["status"] != "True").then(|| format!("{name} is {said}"))
    };
    Some(["Ready", "Synced"].into_iter().filter_map(fault).collect::<Vec<_>>().join("; ")).filter(|all| !all.is_empty())
}
