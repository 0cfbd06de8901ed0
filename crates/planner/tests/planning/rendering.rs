//! Stored tenants hold rendered objects, so any difference in rendering shows as a change in every tenant's plan.

use serde_json::{Value, json};
use tenantry_planner::with_members;

use crate::support::{OWNER, plain_shop, shop, target, yaml};

/// The file has a line for each object: the list that it is in, its cluster, and its body.
fn assert_renders_as(spec: &str, expected: &str) {
    let target = target(yaml(spec));
    let mut rendered = Vec::new();
    for (list, objects) in [("objects", &target.objects), ("withheld", &target.withheld), ("addons", &target.addons)] {
        rendered.extend(objects.iter().map(|(key, body)| json!([list, key.cluster, body])));
    }
    let expected: Vec<Value> = expected.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (rendered, expected) in rendered.iter().zip(&expected) {
        assert_eq!(rendered, expected);
    }
    assert_eq!(rendered.len(), expected.len());
}

#[test]
fn storage_limits_and_network_rules_render_as_they_are_stored() {
    assert_renders_as(include_str!("rendered/vision.yaml"), include_str!("rendered/vision.jsonl"));
}

#[test]
fn observed_namespaces_ingresses_and_addons_render_as_they_are_stored() {
    assert_renders_as(include_str!("rendered/legacy.yaml"), include_str!("rendered/legacy.jsonl"));
}

#[test]
fn changing_only_the_members_gives_the_same_target_as_resolving_again() {
    let members = json!([{"kind": "User", "name": "cy", "role": "viewer"}]);
    for (cluster, adopt) in [("local", false), ("local", true), ("edge", false)] {
        let before = shop(json!({"cluster": cluster}), json!({"adopt": adopt}));
        let own = json!([{"kind": "Group", "name": "ops", "role": "admin"}]);
        let after = shop(json!({"cluster": cluster, "members": members}), json!({"adopt": adopt, "members": own}));
        assert_ne!(before.objects, after.objects);
        assert_eq!(with_members(&before, OWNER, after.spec.clone()), after);
    }
}

#[test]
fn changing_the_members_of_a_target_without_grants_renders_nothing() {
    let mut bare = plain_shop();
    bare.grants.clear();
    bare.objects.clear();
    assert_eq!(with_members(&bare, OWNER, bare.spec.clone()), bare);
}
