use domain::{Action, Kind, Target};
use serde_json::json;
use tenantry_planner::{ObservedState, Obstacle, PlanMode, Revocation, Wave, Write};

use crate::support::{apply, changes, delivered, edit, empty_cluster, fields, key, plain_shop, shop, summary, user};

fn obstacles(state: &ObservedState, target: &Target) -> Vec<Obstacle> {
    state.plan(PlanMode::Deliver(target)).unwrap_err()
}

#[test]
fn a_new_tenant_creates_every_object_in_order_and_then_plans_no_changes() {
    let target = shop(json!({"storage": ["ssd"]}), json!({}));
    assert_eq!(
        summary(&changes(&empty_cluster(), PlanMode::Deliver(&target))),
        [
            "create Namespace shop-prod",
            "create StorageClass shop-ssd",
            "create ResourceQuota shop-prod/tenantry",
            "create LimitRange shop-prod/tenantry",
            "create NetworkPolicy shop-prod/tenantry-deny-all",
            "create NetworkPolicy shop-prod/tenantry-platform",
            "create ServiceAccount shop-prod/deployer",
            "create RoleBinding shop-prod/tenantry-admin",
            "create RoleBinding shop-prod/tenantry-deployer",
            "create RoleBinding shop-prod/tenantry-editor",
        ]
    );
    assert_eq!(changes(&delivered(&target), PlanMode::Deliver(&target)), []);
}

#[test]
fn nobody_is_bound_before_the_quota_and_the_network_policies_are_written() {
    let (state, target) = (empty_cluster(), plain_shop());
    let planned = state.plan(PlanMode::Deliver(&target)).unwrap();
    let kinds = |wave| state.steps(&planned, wave).iter().map(|step| step.key.kind).collect::<Vec<_>>();
    assert_eq!(kinds(Wave::Place), [Kind::Namespace]);
    assert_eq!(
        kinds(Wave::Fence),
        [Kind::ResourceQuota, Kind::LimitRange, Kind::NetworkPolicy, Kind::NetworkPolicy, Kind::ServiceAccount]
    );
    assert_eq!(kinds(Wave::Open), [Kind::RoleBinding; 3]);
}

#[test]
fn an_update_lists_only_the_fields_that_change() {
    let target = shop(json!({}), json!({"quota": {"pods": 30}}));
    let changes = changes(&delivered(&plain_shop()), PlanMode::Deliver(&target));
    assert_eq!(summary(&changes), ["update ResourceQuota shop-prod/tenantry"]);
    assert_eq!(fields(&changes[0]), json!([["/spec/hard/pods", "20", "30"]]));
}

#[test]
fn an_object_that_the_target_drops_is_pruned() {
    let mut state = delivered(&shop(json!({}), json!({"network": {"ingress": [{"namespace": "ingress-nginx"}]}})));
    let target = plain_shop();
    let mode = PlanMode::Deliver(&target);
    assert_eq!(summary(&changes(&state, mode)), ["delete NetworkPolicy shop-prod/tenantry-requested"]);
    apply(&mut state, mode);
    assert!(state.live.keys().eq(target.objects.keys()));
}

#[test]
fn a_change_to_an_immutable_field_replaces_the_object() {
    let mut target = shop(json!({"storage": ["ssd"]}), json!({}));
    let (state, class) = (delivered(&target), key(Kind::StorageClass, "shop-ssd"));
    target.objects.get_mut(&class).unwrap()["allowVolumeExpansion"] = json!(false);
    assert_eq!(summary(&changes(&state, PlanMode::Deliver(&target))), ["update StorageClass shop-ssd"]);

    target.objects.get_mut(&class).unwrap()["parameters"]["tier"] = json!("nvme");
    let planned = state.plan(PlanMode::Deliver(&target)).unwrap();
    assert_eq!(summary(&planned.changes), ["replace StorageClass shop-ssd"]);
    let steps = state.steps(&planned, Wave::Place);
    assert!(matches!(&steps[0].write, Write::Replace(uid, _) if uid == "uid of StorageClass shop-ssd"));
}

#[test]
fn an_existing_namespace_is_an_obstacle_unless_it_is_adopted() {
    let (mut state, namespace) = (empty_cluster(), key(Kind::Namespace, "shop-prod"));
    edit(&mut state, &namespace, json!({}));
    edit(&mut state, &key(Kind::PersistentVolumeClaim, "data"), json!({}));
    assert!(matches!(&obstacles(&state, &plain_shop())[..], [Obstacle::Foreign(key)] if *key == namespace));

    let adopting = shop(json!({}), json!({"adopt": true}));
    let changes = changes(&state, PlanMode::Deliver(&adopting));
    let adopted = &changes[0];
    assert_eq!((adopted.action, adopted.adopts, adopted.uid.as_deref()), (Action::Update, true, Some("made by hand")));
    assert_eq!(adopted.volume_claims[0].name, "data");
    assert!(changes[1..].iter().all(|change| [Kind::ServiceAccount, Kind::RoleBinding].contains(&change.key.kind)));

    edit(&mut state, &namespace, json!({"metadata": {"labels": {"tenantry.dev/installation": "another"}}}));
    assert!(matches!(&obstacles(&state, &adopting)[..], [Obstacle::Foreign(_)]));
}

#[test]
fn a_foreign_object_and_a_terminating_namespace_are_obstacles() {
    let (mut state, policy) = (delivered(&plain_shop()), key(Kind::NetworkPolicy, "tenantry-requested"));
    let target = shop(json!({}), json!({"network": {"ingress": [{"namespace": "ingress-nginx"}]}}));
    edit(&mut state, &policy, json!({}));
    assert!(matches!(&obstacles(&state, &target)[..], [Obstacle::Foreign(key)] if *key == policy));

    let deleted = json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}});
    edit(&mut state, &key(Kind::Namespace, "shop-prod"), deleted);
    assert!(matches!(&obstacles(&state, &target)[..], [Obstacle::Terminating(_)]));
}

fn revocation_of(kind: &str, name: &str) -> Revocation {
    Revocation::of(serde_json::from_value(json!({"kind": kind, "name": name})).unwrap())
}

#[test]
fn a_revocation_unbinds_one_member_and_changes_nothing_else() {
    let (mut state, admins) = (delivered(&plain_shop()), key(Kind::RoleBinding, "tenantry-admin"));
    edit(&mut state, &admins, json!({"subjects": [user("ana"), user("bo"), user("by-hand")]}));
    edit(&mut state, &key(Kind::ResourceQuota, "tenantry"), json!({"spec": {"hard": {"pods": "99"}}}));
    // The target also has a larger quota and a new member, which a revocation must not deliver.
    let members =
        json!([{"kind": "User", "name": "ana", "role": "admin"}, {"kind": "User", "name": "cy", "role": "admin"}]);
    let (target, revocation) =
        (shop(json!({"members": members}), json!({"quota": {"cpu": 4}})), revocation_of("User", "bo"));
    let mode = PlanMode::Revoke(&revocation, &target);

    let changes = changes(&state, mode);
    assert_eq!(summary(&changes), ["update RoleBinding shop-prod/tenantry-admin"]);
    assert_eq!(fields(&changes[0]), json!([["/subjects", [user("ana"), user("bo")], [user("ana")]]]));

    let mut expected = state.live.clone();
    expected.get_mut(&admins).unwrap()["subjects"] = json!([user("ana"), user("by-hand")]);
    apply(&mut state, mode);
    assert_eq!(state.live, expected);
}

#[test]
fn revoking_a_roles_last_member_deletes_its_binding() {
    let (before, revocation) = (plain_shop(), revocation_of("Group", "devs"));
    let after = shop(json!({"members": revocation.applied_to(&before.spec).members}), json!({}));
    let changes = changes(&delivered(&before), PlanMode::Revoke(&revocation, &after));
    assert_eq!(summary(&changes), ["delete RoleBinding shop-prod/tenantry-editor"]);
}

#[test]
fn a_revocation_matches_subjects_with_the_clusters_prefix() {
    let admins = |names: &[&str]| {
        let members: Vec<_> = names.iter().map(|name| json!({"kind": "User", "name": name, "role": "admin"})).collect();
        shop(json!({"cluster": "edge", "members": members}), json!({}))
    };
    let (state, after) = (delivered(&admins(&["ana", "bo", "jumbo"])), admins(&["ana"]));
    let changes = changes(&state, PlanMode::Revoke(&revocation_of("User", "bo"), &after));
    assert_eq!(summary(&changes), ["update RoleBinding shop-prod/tenantry-admin"]);
    assert_eq!(changes[0].fields[0].after, json!([user("oidc:ana"), user("oidc:jumbo")]));
}

#[test]
fn an_update_is_a_revocation_only_if_it_does_nothing_but_drop_members() {
    let (before, fewer) = (plain_shop().spec, json!({"members": [{"kind": "User", "name": "ana", "role": "admin"}]}));
    let after = shop(fewer.clone(), json!({})).spec;
    assert_eq!(Revocation::between(&before, &after).unwrap().applied_to(&before), after);
    assert_eq!(Revocation::between(&after, &before), None);
    assert_eq!(Revocation::between(&before, &shop(fewer, json!({"env": "dev"})).spec), None);
}
