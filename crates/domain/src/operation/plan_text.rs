//! A plan as plain text, in `+ ~ -/+ -` form.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{Action, ApprovalCode, Change, Field, Kind, Operation, ResourceChange, VolumeClaim, items};

/// Removes line breaks and control characters from a user's text, so that it is safe to print.
pub fn plain(text: &str) -> String {
    text.replace(['\n', '\t'], " ").replace(char::is_control, "\u{fffd}")
}

pub fn lines(Operation { plan, tenant, .. }: &Operation) -> Vec<String> {
    let spans_clusters = plan.changes.iter().map(|change| &change.key.cluster).collect::<BTreeSet<_>>().len() > 1;
    let mut lines: Vec<_> = plan.changes.iter().flat_map(|one| change(one, spans_clusters)).collect();
    let count = |action: Action| {
        let count = plan.changes.iter().filter(|change| change.action == action).count();
        (count > 0).then(|| format!("{count} to {action}"))
    };
    let counts: Vec<_> =
        [Action::Create, Action::Update, Action::Replace, Action::Delete].into_iter().filter_map(count).collect();
    let summary = match counts.join(", ") {
        counts if !counts.is_empty() => counts,
        _ if plan.approval_codes.contains(&ApprovalCode::Adopts) => "an adoption".into(),
        _ => "no changes in the cluster".into(),
    };
    lines.push(format!("Plan for {tenant}: {summary}."));
    lines.extend(
        (!plan.complete).then(|| "It isn't complete: a worker adds what OpenTofu plans for the add-ons.".into()),
    );
    lines.extend(plan.warnings.iter().map(|warning| format!("Warning: {}", plain(warning))));
    lines.extend(plan.approval_reasons.iter().map(|reason| format!("Needs approval: {}", plain(reason))));
    lines
}

fn sign(action: Action) -> &'static str {
    match action {
        Action::Create => "  +",
        Action::Update => "  ~",
        Action::Replace => "-/+",
        Action::Delete => "  -",
    }
}

fn change(change: &Change, with_cluster: bool) -> Vec<String> {
    let place = if with_cluster { format!(" in {}", change.key.cluster) } else { String::new() };
    let note = match change {
        Change { adopts: true, .. } => " (adopted)",
        Change { overwrites: true, .. } => " (undoes a change by hand)",
        _ => "",
    };
    let mut details: Vec<_> = match change.action {
        Action::Create => change.fields.iter().filter(|one| is_shown(change, one)).flat_map(created).collect(),
        _ => change.fields.iter().flat_map(|one| field(&one.path, &one.before, &one.after)).collect(),
    };
    for VolumeClaim { name, size, storage_class, .. } in &change.volume_claims {
        let about: Vec<_> = size.iter().chain(storage_class).map(String::as_str).collect();
        details.push(plain(&format!("volume claim {name} ({})", about.join(", "))));
    }
    details.extend(change.pods.iter().map(|name| format!("pod {name}")));
    for ResourceChange { address, action, attributes, .. } in change.resources.iter().flatten() {
        let attributes = if attributes.is_empty() { String::new() } else { format!(" ({})", attributes.join(", ")) };
        details.push(plain(&format!("{} {address}{attributes}", sign(*action).trim_start())));
    }
    let heading = format!("{} {}{place}{note}", sign(change.action), change.key);
    [heading].into_iter().chain(details.into_iter().map(|line| format!("      {line}"))).collect()
}

/// Whether a new object's field was decided by the request, and so is shown. `-o yaml` has the rest.
fn is_shown(change: &Change, Field { path, after, .. }: &Field) -> bool {
    match change.key.kind {
        Kind::ResourceQuota => after != "0",
        Kind::Addon => path == "/spec/type" || path.starts_with("/spec/values/"),
        Kind::RoleBinding => after[0]["kind"].as_str().is_some_and(|kind| kind != "ServiceAccount"),
        Kind::NetworkPolicy => change.key.name.ends_with("requested") && path.ends_with("gress"),
        Kind::Namespace
        | Kind::StorageClass
        | Kind::LimitRange
        | Kind::ServiceAccount
        | Kind::PersistentVolumeClaim
        | Kind::Ingress
        | Kind::AppProject => false,
    }
}

fn created(Field { path, after, .. }: &Field) -> Vec<String> {
    let name = plain(&path.rsplit('/').next().unwrap_or(path).replace("~1", "/"));
    after
        .as_array()
        .map_or(std::slice::from_ref(after), Vec::as_slice)
        .iter()
        .map(|one| format!("{name}: {}", value(one)))
        .collect()
}

/// A list shows only the entries that go and come.
pub fn field(path: &str, before: &Value, after: &Value) -> Vec<String> {
    let path = plain(&path.replace("~1", "/"));
    if before.is_array() || after.is_array() {
        let only = |these: &Value, those: &Value, sign: char| {
            let entries = items(these).iter().filter(|entry| !items(those).contains(entry));
            entries.map(|entry| format!("{path}: {sign} {}", value(entry))).collect::<Vec<_>>()
        };
        return [only(before, after, '-'), only(after, before, '+')].concat();
    }
    vec![format!("{path}: {} → {}", value(before), value(after))]
}

fn value(value: &Value) -> String {
    plain(&match (value, value["kind"].as_str().zip(value["name"].as_str())) {
        (_, Some((kind, name))) => format!("{kind} {name}"),
        (Value::Null, _) => "(none)".into(),
        (Value::String(text), _) => text.clone(),
        (other, _) => other.to_string(),
    })
}
