use domain::{Action, ApprovalCode, Change, Field, Kind, OperationKind, Plan, ResourceChange, Target, Timestamp};
use serde_json::{Value, json};
use tenantry_planner::approval::ApprovalRules;
use tenantry_planner::{ObservedState, PlanMode, Planned};

use crate::support::{CONFIG, changes, delivered, edit, empty_cluster, key, plain_shop, shop, user};

fn rules<'a>(observed: &'a ObservedState, planned: &'a Planned, kind: OperationKind) -> ApprovalRules<'a> {
    let now = Timestamp::default();
    ApprovalRules { config: &CONFIG, observed, planned, kind, privileged: false, repairs_drift: false, now }
}

fn codes(rules: &ApprovalRules) -> Vec<ApprovalCode> {
    rules.reasons(&rules.planned.changes).iter().map(|reason| reason.code).collect()
}

/// Asserts the one reason that an update gives, and that it gives the same for a `platform-admin`.
#[track_caller]
fn assert_reason(state: &ObservedState, target: &Target, code: ApprovalCode, detail: &str) {
    let planned = state.plan(PlanMode::Deliver(target)).unwrap();
    for privileged in [false, true] {
        let rules = ApprovalRules { privileged, ..rules(state, &planned, OperationKind::Update) };
        let reasons: Vec<_> = rules.reasons(&planned.changes).into_iter().map(|it| (it.code, it.detail)).collect();
        assert_eq!(reasons, [(code, detail.into())]);
    }
}

fn with_namespace(patch: Value) -> Target {
    shop(json!({}), patch)
}

#[test]
fn onboarding_growth_tightening_and_free_egress_need_no_approval() {
    let egress = json!([{"cidr": "192.0.2.128/25"}, {"namespace": "shared"}, {"tenant": "search"}]);
    let target =
        with_namespace(json!({"quota": {"cpu": 4}, "podSecurity": "restricted", "network": {"egress": egress}}));
    for state in [empty_cluster(), delivered(&plain_shop())] {
        let planned = state.plan(PlanMode::Deliver(&target)).unwrap();
        assert_eq!(codes(&rules(&state, &planned, OperationKind::Update)), []);
    }
}

#[test]
fn shrinking_capping_moving_and_loosening_need_an_approval() {
    let state = delivered(&plain_shop());
    for (patch, code, detail) in [
        (
            json!({"quota": {"pods": 10}}),
            ApprovalCode::ShrinksQuota,
            "shrinks pods of ResourceQuota shop-prod/tenantry from 20 to 10",
        ),
        (
            json!({"quota": {"cpuLimit": 4}, "limits": {"default": {"cpu": 1}}}),
            ApprovalCode::CapsQuota,
            "caps limits.cpu of ResourceQuota shop-prod/tenantry at 4",
        ),
        (
            json!({"network": {"egress": [{"cidr": "192.0.0.0/16"}]}}),
            ApprovalCode::OpensEgress,
            "opens egress from shop-prod to 192.0.0.0/16",
        ),
        (
            json!({"network": {"egress": [{"namespace": "vault"}]}}),
            ApprovalCode::OpensEgress,
            "opens egress from shop-prod to the namespace vault",
        ),
        (json!({"pool": "gpu"}), ApprovalCode::MovesPool, "moves Namespace shop-prod from the pool general to gpu"),
        (
            json!({"fences": "observe"}),
            ApprovalCode::LoosensFences,
            "loosens the fences of Namespace shop-prod to observe",
        ),
        (
            json!({"podSecurity": "privileged"}),
            ApprovalCode::LoosensPodSecurity,
            "loosens Pod Security of Namespace shop-prod from baseline to privileged",
        ),
        (json!({"name": "shop-live"}), ApprovalCode::DeletesObject, "deletes Namespace shop-prod"),
    ] {
        assert_reason(&state, &with_namespace(patch), code, detail);
    }
}

#[test]
fn adopting_and_replacing_a_storage_class_need_an_approval() {
    let mut state = empty_cluster();
    edit(&mut state, &key(Kind::Namespace, "shop-prod"), json!({}));
    assert_reason(&state, &with_namespace(json!({"adopt": true})), ApprovalCode::Adopts, "adopts Namespace shop-prod");

    // The cost centre is one of the class's parameters, which are immutable.
    let state = delivered(&shop(json!({"storage": ["ssd"]}), json!({})));
    let target = shop(json!({"storage": ["ssd"], "costCenter": "cc-2"}), json!({}));
    assert_reason(&state, &target, ApprovalCode::ReplacesObject, "replaces StorageClass shop-ssd");
}

#[test]
fn only_a_platform_admin_exposes_services_without_an_approval() {
    let (state, target) = (delivered(&plain_shop()), with_namespace(json!({"quota": {"loadBalancers": 1}})));
    let planned = state.plan(PlanMode::Deliver(&target)).unwrap();
    let rules = rules(&state, &planned, OperationKind::Update);
    assert_eq!(codes(&rules), [ApprovalCode::ExposesServices]);
    assert_eq!(codes(&ApprovalRules { privileged: true, ..rules }), []);
}

#[test]
fn deleting_and_releasing_a_tenant_need_an_approval() {
    let state = delivered(&plain_shop());
    for privileged in [false, true] {
        let codes =
            |mode, kind| codes(&ApprovalRules { privileged, ..rules(&state, &state.plan(mode).unwrap(), kind) });
        assert_eq!(
            codes(PlanMode::Delete, OperationKind::Delete),
            [ApprovalCode::DeletesTenant, ApprovalCode::DeletesObject]
        );
        assert_eq!(codes(PlanMode::Release, OperationKind::Release), [ApprovalCode::ReleasesTenant]);
    }
}

#[test]
fn overwriting_drift_needs_an_approval_unless_an_admin_or_the_drift_policy_repairs_it() {
    let mut state = delivered(&plain_shop());
    edit(&mut state, &key(Kind::ResourceQuota, "tenantry"), json!({"spec": {"hard": {"pods": "99"}}}));
    let detail = "overwrites a change that was made by hand to ResourceQuota shop-prod/tenantry";
    assert_reason(&state, &with_namespace(json!({"quota": {"pods": 30}})), ApprovalCode::OverwritesDrift, detail);

    let repair = |state: &ObservedState, privileged, repairs_drift| {
        let planned = state.plan(PlanMode::Repair(None)).unwrap();
        codes(&ApprovalRules { privileged, repairs_drift, ..rules(state, &planned, OperationKind::Repair) })
    };
    assert_eq!(repair(&state, false, false), [ApprovalCode::OverwritesDrift]);
    assert_eq!(repair(&state, true, false), []);
    assert_eq!(repair(&state, false, true), []);

    let pause = json!({"metadata": {"annotations": {"tenantry.dev/pause-repair-until": "2030-01-01T00:00:00Z"}}});
    edit(&mut state, &key(Kind::Namespace, "shop-prod"), pause);
    assert_eq!(repair(&state, false, true), [ApprovalCode::OverwritesDrift]);
}

fn resource(action: Action, attributes: &[&str]) -> ResourceChange {
    let attributes = attributes.iter().map(ToString::to_string).collect();
    ResourceChange { address: "db.main".into(), action, attributes, tainted: false }
}

#[test]
fn destroying_a_resource_of_an_addon_needs_an_approval() {
    let sized =
        |size| with_namespace(json!({"addons": [{"name": "db", "type": "database", "values": {"size": size}}]}));
    let (mut state, target) = (empty_cluster(), sized("large"));
    state.assume(&sized("small").wanted());
    let mut planned = state.plan(PlanMode::Deliver(&target)).unwrap();
    planned.changes[0].resources = Some(vec![resource(Action::Update, &["size"])]);
    assert_eq!(codes(&rules(&state, &planned, OperationKind::Update)), []);
    planned.changes[0].resources = Some(vec![resource(Action::Replace, &["size"])]);
    assert_eq!(codes(&rules(&state, &planned, OperationKind::Update)), [ApprovalCode::DestroysAddonResource]);
}

#[test]
fn a_plan_goes_beyond_the_queued_one_where_it_would_overwrite_a_later_hand_edit() {
    let own = json!([{"kind": "User", "name": "cy", "role": "admin"}]);
    let (mut state, target) =
        (delivered(&plain_shop()), with_namespace(json!({"quota": {"pods": 30}, "members": own})));
    let queued = Plan { changes: changes(&state, PlanMode::Deliver(&target)), ..Plan::default() };
    let beyond = |state: &ObservedState, queued: &Plan| {
        let planned = state.plan(PlanMode::Deliver(&target)).unwrap();
        rules(state, &planned, OperationKind::Update).beyond(queued).iter().map(|it| it.key.kind).collect::<Vec<_>>()
    };
    assert_eq!(beyond(&state, &queued), []);
    // A binding follows from the target, so it is within any plan as long as it overwrites nothing.
    assert_eq!(beyond(&state, &Plan::default()), [Kind::ResourceQuota]);

    edit(&mut state, &key(Kind::ResourceQuota, "tenantry"), json!({"spec": {"hard": {"pods": "99"}}}));
    assert_eq!(beyond(&state, &queued), [Kind::ResourceQuota]);
    edit(&mut state, &key(Kind::RoleBinding, "tenantry-admin"), json!({"subjects": [user("eve")]}));
    assert_eq!(beyond(&state, &queued), [Kind::ResourceQuota, Kind::RoleBinding]);
}

#[test]
fn a_change_is_within_another_if_it_is_a_part_of_it_or_resumes_it() {
    let change = |action, paths: &[&str]| {
        let field = |path: &&str| Field { path: path.to_string(), before: json!(1), after: json!(2) };
        Change::new(action, &key(Kind::StorageClass, "shop-ssd"), paths.iter().map(field).collect())
    };
    let accepted = change(Action::Update, &["/a", "/b"]);
    assert!(change(Action::Update, &["/a"]).is_within(&accepted));
    assert!(!change(Action::Update, &["/a", "/c"]).is_within(&accepted));
    assert!(!change(Action::Replace, &["/a"]).is_within(&accepted));
    assert!(!Change { adopts: true, ..accepted.clone() }.is_within(&accepted));
    assert!(change(Action::Create, &["/c"]).is_within(&change(Action::Replace, &["/a"])));
}

#[test]
fn a_deletion_is_not_within_one_of_another_namespace_or_of_fewer_volume_claims() {
    let mut state = delivered(&plain_shop());
    let deletion = |state: &ObservedState| changes(state, PlanMode::Delete).remove(0);
    let accepted = deletion(&state);
    assert!(!Change { uid: Some("another".into()), ..accepted.clone() }.is_within(&accepted));

    edit(&mut state, &key(Kind::PersistentVolumeClaim, "data"), json!({}));
    assert!(!deletion(&state).is_within(&accepted));
    assert!(accepted.is_within(&deletion(&state)));
}

#[test]
fn an_addons_change_is_compared_by_its_resources() {
    let change = |resource| Change {
        resources: Some(vec![resource]),
        ..Change::new(Action::Update, &key(Kind::Addon, "db"), Vec::new())
    };
    let accepted = change(resource(Action::Update, &["size", "tags"]));
    assert!(change(resource(Action::Update, &["size"])).is_within(&accepted));
    assert!(!change(resource(Action::Update, &["engine"])).is_within(&accepted));
    assert!(!change(resource(Action::Replace, &["size"])).is_within(&accepted));

    let half_made = ResourceChange { tainted: true, ..resource(Action::Replace, &[]) };
    assert!(change(half_made).is_within(&change(resource(Action::Create, &[]))));
}
