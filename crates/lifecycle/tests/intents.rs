//! How requests become intents, and what those do to a spec that has changed since.
#![allow(clippy::unwrap_used)]

use domain::{Identity, MemberKind, TenantSpec};
use planner::Revocation;
use serde_json::{Value, json};
use tenantry_lifecycle::{Edit, Intent};

fn namespace(name: &str) -> Value {
    json!({"name": name, "env": "dev", "quota": {"cpu": "2", "memory": "4Gi"}})
}

/// The tenant with a merge patch over it, and another over its first namespace.
fn spec(tenant: Value, first_namespace: Value) -> TenantSpec {
    let mut document = json!({
        "name": "shop",
        "costCenter": "cc-1",
        "labels": {"team": "red"},
        "members": [{"kind": "User", "name": "lead", "role": "admin"}],
        "namespaces": [namespace("a"), namespace("b")],
    });
    json_patch::merge(&mut document, &tenant);
    json_patch::merge(&mut document["namespaces"][0], &first_namespace);
    serde_json::from_value(document).unwrap()
}

fn plain() -> TenantSpec {
    spec(json!({}), json!({}))
}

fn edit(tenant: Value, first_namespace: Value) -> Intent {
    Intent::Edit(Edit::between(&plain(), &spec(tenant, first_namespace)))
}

fn applied(intent: &Intent, to: &TenantSpec) -> TenantSpec {
    intent.apply(Some(to)).unwrap().unwrap()
}

fn variants() -> Vec<TenantSpec> {
    let pat =
        json!([{"kind": "User", "name": "lead", "role": "viewer"}, {"kind": "Group", "name": "pat", "role": "admin"}]);
    let addons = json!([{"name": "db", "type": "database", "values": {"size": null, "flags": {}}}]);
    vec![
        plain(),
        spec(json!({"labels": null, "displayName": "Shop", "storage": ["ssd"]}), json!({})),
        spec(json!({"labels": {"team": null}}), json!({"quota": null, "peak": {"cpu": "1"}})),
        spec(json!({"labels": {"example.com/tier": "gold"}, "members": pat}), json!({"limits": {}})),
        spec(json!({}), json!({"ingress": {"classes": ["nginx"], "hosts": ["a.example.com"]}, "members": pat})),
        spec(json!({}), json!({"cluster": "east", "env": "prod", "members": pat})),
        spec(json!({}), json!({"network": {"egress": [{"cidr": "10.0.0.0/8"}]}, "addons": addons})),
        spec(json!({"namespaces": [namespace("a"), namespace("c")]}), json!({"quota": {"cpu": "3"}})),
    ]
}

#[test]
fn the_difference_between_two_specs_leads_from_one_to_the_other_however_often_it_is_applied() {
    for before in variants() {
        for after in variants() {
            let intent = Intent::Replace(Edit::between(&before, &after));
            let stored: Intent = serde_json::from_value(json!(intent)).unwrap();
            assert_eq!(applied(&stored, &before), after, "{intent:?}");
            assert_eq!(applied(&stored, &after), after, "{intent:?}");
        }
    }
}

#[test]
fn an_edit_keeps_what_others_have_changed_since() {
    let intent = edit(json!({"labels": {"tier": "gold"}}), json!({"quota": {"cpu": "1"}}));
    let since = spec(json!({"labels": {"team": "blue"}}), json!({"quota": {"memory": "8Gi"}}));
    let both =
        spec(json!({"labels": {"team": "blue", "tier": "gold"}}), json!({"quota": {"cpu": "1", "memory": "8Gi"}}));
    assert_eq!(applied(&intent, &since), both);
}

#[test]
fn an_edit_of_a_namespace_that_is_gone_says_so() {
    let without = spec(json!({"namespaces": [namespace("b")]}), json!({}));
    let refusal = edit(json!({}), json!({"quota": {"cpu": "1"}})).apply(Some(&without)).unwrap_err();
    assert_eq!(refusal, "The tenant has no namespace `a`.");
}

#[test]
fn a_patch_sets_the_fields_that_it_names_even_if_they_have_those_values_already() {
    let queued = spec(json!({}), json!({"quota": {"cpu": "8", "memory": "8Gi"}}));
    let intent = Intent::Edit(Edit::of_patch(&[], &queued, &queued, Some(0), &json!({"quota": {"cpu": "8"}})));
    assert_eq!(applied(&intent, &plain()), spec(json!({}), json!({"quota": {"cpu": "8"}})));
}

#[test]
fn naming_a_namespaces_cluster_carries_nothing_else_of_it() {
    let guests = json!([{"kind": "Group", "name": "guests", "role": "admin"}]);
    let queued = spec(json!({}), json!({"members": guests}));
    let intent = Intent::Edit(Edit::between(&queued, &spec(json!({}), json!({"members": guests, "cluster": "east"}))));
    assert_eq!(applied(&intent, &plain()), spec(json!({}), json!({"cluster": "east"})));
}

#[test]
fn a_patched_list_of_members_removes_those_whom_a_cancelled_operation_would_have_removed() {
    let patch = json!({"members": []});
    let queued = spec(patch.clone(), json!({}));
    let intent = Intent::Edit(Edit::of_patch(&[&plain(), &queued], &queued, &queued, None, &patch));
    assert_eq!(applied(&intent, &plain()), queued);
}

#[test]
fn a_rollback_reaches_its_revision_whether_or_not_the_operation_ahead_of_it_runs() {
    let variants = variants();
    for (base, queued) in variants.iter().flat_map(|base| variants.iter().map(move |queued| (base, queued))) {
        for revision in &variants {
            let intent = Intent::Replace(Edit::from_any([base, queued], revision));
            assert_eq!(applied(&intent, base), *revision, "{intent:?}");
            assert_eq!(applied(&intent, queued), *revision, "{intent:?}");
        }
    }
}

#[test]
fn only_a_change_of_the_same_thing_or_a_whole_request_supersedes_one_that_waits() {
    let waiting = edit(json!({"ticket": "OPS-1"}), json!({"quota": {"cpu": "1"}}));
    for (later, supersedes) in [
        (edit(json!({}), json!({"quota": {"cpu": "3"}})), true),
        (edit(json!({}), json!({"quota": null})), true),
        (edit(json!({"namespaces": [namespace("b")]}), json!({})), true),
        (Intent::Replace(Vec::new()), true),
        (edit(json!({"ticket": "OPS-2"}), json!({"quota": {"memory": "1Gi"}})), false),
        (edit(json!({"namespaces": [namespace("a")]}), json!({})), false),
        (edit(json!({"members": []}), json!({})), false),
        (Intent::RollOut, false),
        (Intent::Repair { only: None }, false),
        (Intent::Delete, false),
    ] {
        assert_eq!(later.supersedes(&waiting), supersedes, "{later:?}");
    }
}

#[test]
fn a_revocation_takes_its_grants_out_of_an_intent_and_leaves_the_rest() {
    let members =
        json!([{"kind": "User", "name": "pat", "role": "admin"}, {"kind": "Group", "name": "pat", "role": "viewer"}]);
    let mut added = namespace("c");
    added["members"] = members.clone();
    let mut intent = edit(json!({"members": members, "namespaces": [namespace("a"), added]}), json!({}));
    intent.subtract(&Revocation::of(Identity { kind: MemberKind::User, name: "pat".parse().unwrap() }));
    let after = applied(&intent, &plain());
    let left: Vec<_> = after.all_members().map(|member| format!("{} {}", member.kind, member.name)).collect();
    assert_eq!((left, after.namespaces.len()), (vec!["Group pat".to_owned(); 2], 2));
}

#[test]
fn a_request_that_only_drops_members_is_a_revocation_with_its_ticket() {
    let after = spec(json!({"members": [], "ticket": "HR-7"}), json!({}));
    assert_eq!(applied(&Intent::revocation_between(&plain(), &after).unwrap(), &plain()), after);
    assert_eq!(Intent::revocation_between(&plain(), &spec(json!({"members": []}), json!({"env": "prod"}))), None);
}

#[test]
fn intents_are_stored_in_this_form() {
    let stored = json!([
        {"edit": [
            {"setField": {"namespace": {"name": "a", "cluster": null}, "path": ["quota", "cpu"], "value": "1"}},
            {"setMember": {"namespace": null, "member": {"kind": "User", "name": "pat", "role": "admin"}}},
            {"removeMember": {"namespace": null, "identity": {"kind": "User", "name": "sam"}}},
            {"addNamespace": namespace("c")},
            {"removeNamespace": {"name": "b", "cluster": null}},
        ]},
        {"rollBack": {"edits": [], "inputsOf": "00000000-0000-0000-0000-000000000001"}},
        {"revoke": {"revocation": {"everywhere": [{"kind": "User", "name": "sam"}], "fromList": []}, "ticket": null}},
        {"repair": {"only": null}},
        "rollOut",
        "delete",
        "release",
    ]);
    assert_eq!(json!(serde_json::from_value::<Vec<Intent>>(stored.clone()).unwrap()), stored);
}
