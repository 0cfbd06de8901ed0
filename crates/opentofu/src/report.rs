//! Parses the JSON output of `tofu`.

use std::collections::BTreeSet;

use domain::{Action, AddonDrift, ResourceChange, items};
use serde::Serialize;
use serde_json::{Map, Value};

/// A saved plan.
#[derive(Debug, Default)]
pub struct Proposal {
    pub changes: Vec<ResourceChange>,
    /// Those of the changes that undo something that was done outside OpenTofu.
    pub overwrites: AddonDrift,
    /// An add-on's outputs, as they are before the plan.
    pub outputs: Map<String, Value>,
}

/// What has just happened to one resource.
#[derive(Debug, Serialize)]
pub struct Progress {
    pub address: String,
    pub action: String,
    /// `started`, `done` or `failed`.
    pub status: &'static str,
}

fn address(of: &Value) -> String {
    of.as_str().unwrap_or_default().trim_start_matches("module.addon.").into()
}

fn differing(change: &Value) -> BTreeSet<&String> {
    let (before, after) = (&change["before"], &change["after"]);
    let names = [before, after].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    let is_empty = |value: &Value| value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty);
    names.filter(|name| before[name] != after[name] && !(is_empty(&before[name]) && is_empty(&after[name]))).collect()
}

pub(crate) fn outputs(state: &Value) -> Map<String, Value> {
    state["values"]["outputs"]["addon"]["value"].as_object().cloned().unwrap_or_default()
}

pub(crate) fn proposal(plan: &Value) -> Proposal {
    let mut proposal = Proposal { outputs: outputs(&plan["prior_state"]), ..Proposal::default() };
    for resource in items(&plan["resource_changes"]) {
        let (change, address) = (&resource["change"], address(&resource["address"]));
        let action = match items(&change["actions"]) {
            [only] if only == "create" => Action::Create,
            [only] if only == "update" => Action::Update,
            [only] if only == "delete" => Action::Delete,
            [_, _] => Action::Replace,
            _ => continue,
        };
        let is_whole = matches!(action, Action::Create | Action::Delete);
        let attributes: Vec<_> = differing(change).into_iter().filter(|_| !is_whole).cloned().collect();
        let outside = items(&plan["resource_drift"]).iter().find(|drift| drift["address"] == resource["address"]);
        let found = outside.map(|drift| &drift["change"]).and_then(|outside| match action {
            Action::Create => Some("deleted"),
            _ => {
                let is_undone = |name: &&String| attributes.contains(name) && change["after_unknown"][name] != true;
                differing(outside).iter().any(is_undone).then_some("changed")
            }
        });
        proposal.overwrites.extend(found.map(|found| (address.clone(), found.into())));
        let tainted = resource["action_reason"] == "replace_because_tainted";
        proposal.changes.push(ResourceChange { address, action, attributes, tainted });
    }
    proposal
}

pub(crate) fn progress(line: &Value) -> Option<Progress> {
    let status = match line["type"].as_str()? {
        "apply_start" => "started",
        "apply_complete" => "done",
        "apply_errored" => "failed",
        _ => return None,
    };
    let hook = &line["hook"];
    Some(Progress { address: address(&hook["resource"]["addr"]), action: hook["action"].as_str()?.into(), status })
}

/// Returns a line for the log, and whether it is an error. A resource's id is left out, since for some that is their
/// secret.
pub(crate) fn message(line: &str) -> (String, bool) {
    let Ok(line) = serde_json::from_str::<Value>(line) else { return (line.into(), false) };
    let summary = line["@message"].as_str().unwrap_or_default();
    let detail = line["diagnostic"]["detail"].as_str().filter(|detail| !detail.is_empty());
    let text = match (detail, line["hook"]["id_key"].as_str()) {
        (Some(detail), _) => format!("{summary}: {detail}"),
        (None, Some(key)) => summary.split(&format!(" [{key}=")).next().unwrap_or(summary).into(),
        (None, None) => summary.into(),
    };
    (text, line["@level"] == "error")
}
