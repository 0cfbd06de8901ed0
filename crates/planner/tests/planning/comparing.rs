use domain::Kind;
use serde_json::{Value, json};
use tenantry_planner::{ObservedState, PlanMode};

use crate::support::{apply, changes, delivered, edit, key, plain_shop, shop, summary, user};

fn drift(state: &ObservedState) -> Vec<String> {
    state.drift(&"shop".parse().unwrap()).iter().map(|drift| format!("{} {}", drift.form, drift.key)).collect()
}

fn assert_unnoticed(kind: Kind, name: &str, patch: Value) {
    let mut state = delivered(&plain_shop());
    edit(&mut state, &key(kind, name), patch);
    assert_eq!(drift(&state), [""; 0]);
    assert_eq!(changes(&state, PlanMode::Repair(None)), []);
}

#[test]
fn a_respelled_quantity_is_no_drift() {
    let hard = json!({"requests.cpu": "2000m", "requests.memory": "4294967296"});
    assert_unnoticed(Kind::ResourceQuota, "tenantry", json!({"spec": {"hard": hard}}));
}

#[test]
fn the_order_of_subjects_is_no_drift_but_that_of_mount_options_is() {
    assert_unnoticed(Kind::RoleBinding, "tenantry-admin", json!({"subjects": [user("bo"), user("ana")]}));

    let mut state = delivered(&shop(json!({"storage": ["nfs"]}), json!({})));
    edit(&mut state, &key(Kind::StorageClass, "shop-nfs"), json!({"mountOptions": ["nfsvers=4.1", "hard"]}));
    assert_eq!(drift(&state), ["changed StorageClass shop-nfs"]);
}

#[test]
fn other_peoples_labels_are_no_drift_and_survive_an_update() {
    let theirs = json!({"metadata": {"labels": {"team": "blue"}, "annotations": {"note": "hello"}}});
    assert_unnoticed(Kind::Namespace, "shop-prod", theirs.clone());

    let (mut state, namespace) =
        (delivered(&shop(json!({"labels": {"old": "x"}}), json!({}))), key(Kind::Namespace, "shop-prod"));
    edit(&mut state, &namespace, theirs);
    apply(&mut state, PlanMode::Deliver(&shop(json!({}), json!({"env": "dev"}))));
    let labels = &state.live[&namespace]["metadata"]["labels"];
    assert_eq!(json!([labels["team"], labels["env"], labels["old"]]), json!(["blue", "dev", null]));
}

#[test]
fn drift_names_changed_added_and_removed_fields_and_their_manager() {
    let mut state = delivered(&plain_shop());
    let managers =
        json!([{"manager": "kubectl-edit", "fieldsV1": {"f:spec": {"f:hard": {"f:pods": {}, "f:secrets": {}}}}}]);
    let hard = json!({"pods": "99", "secrets": "5", "requests.cpu": null});
    let patch = json!({"metadata": {"managedFields": managers}, "spec": {"hard": hard}});
    edit(&mut state, &key(Kind::ResourceQuota, "tenantry"), patch);
    assert_eq!(
        json!(state.drift(&"shop".parse().unwrap())[0].fields),
        json!([
            {"path": "/spec/hard/pods", "before": "20", "after": "99", "manager": "kubectl-edit"},
            {"path": "/spec/hard/requests.cpu", "before": "2", "after": null, "manager": null},
            {"path": "/spec/hard/secrets", "before": null, "after": "5", "manager": "kubectl-edit"},
        ])
    );
}

#[test]
fn a_repair_restores_changed_and_missing_objects_and_leaves_unmanaged_ones() {
    let mut state = delivered(&plain_shop());
    edit(&mut state, &key(Kind::Namespace, "shop-prod"), json!({"metadata": {"labels": {"env": "dev"}}}));
    state.live.remove(&key(Kind::NetworkPolicy, "tenantry-deny-all"));
    edit(&mut state, &key(Kind::RoleBinding, "guest"), json!({"subjects": [user("eve")]}));
    edit(&mut state, &key(Kind::RoleBinding, "app"), json!({"subjects": [{"kind": "ServiceAccount", "name": "app"}]}));
    let unmanaged = "unmanaged RoleBinding shop-prod/guest";
    assert_eq!(
        drift(&state),
        ["changed Namespace shop-prod", "missing NetworkPolicy shop-prod/tenantry-deny-all", unmanaged]
    );
    assert_eq!(
        summary(&changes(&state, PlanMode::Repair(None))),
        ["update Namespace shop-prod", "create NetworkPolicy shop-prod/tenantry-deny-all"]
    );
    apply(&mut state, PlanMode::Repair(None));
    assert_eq!(drift(&state), [unmanaged]);
}

#[test]
fn an_update_leaves_drift_in_an_object_that_it_does_not_write() {
    let mut state = delivered(&plain_shop());
    edit(&mut state, &key(Kind::ResourceQuota, "tenantry"), json!({"spec": {"hard": {"pods": "99"}}}));
    apply(&mut state, PlanMode::Deliver(&shop(json!({}), json!({"env": "dev"}))));
    assert_eq!(drift(&state), ["changed ResourceQuota shop-prod/tenantry"]);
}
