//! From a spec to a target, with what the platform and the caller's rights say of it.

use std::collections::BTreeSet;

use domain::schema::Draft;
use domain::{
    Caller, ClusterName, ClusterNamespace, Code, Fault, Faults, Inputs, Kind, LabelValue, ObjectKey, Problem, Target,
    TenantSpec, unknown,
};
use lifecycle::{Intent, OperationRecord, TenantState};
use planner::{Past, Platform};
use store::Tx;

use super::growth::require_fresh;
use crate::app::App;
use crate::error::{Result, refuse};

/// For whom a spec is resolved, and what it follows.
pub struct Resolution<'a> {
    pub tenant: &'a TenantState,
    pub caller: &'a Caller,
    pub intent: &'a Intent,
    /// The target that the intent was applied to.
    pub before: Option<&'a Target>,
    /// The target whose inputs are kept, unless the intent says otherwise.
    pub inputs_of: Option<&'a Target>,
    /// Whether operations that are ahead will have made the namespaces of `before`.
    pub follows_others: bool,
}

impl<'a> Resolution<'a> {
    pub fn of(tenant: &'a TenantState, record: &'a OperationRecord) -> Self {
        let before = tenant.predecessor(record).map(|target| &**target);
        Self {
            tenant,
            caller: &record.caller,
            intent: &record.intent,
            before,
            inputs_of: before.or(tenant.target(record.target_id).map(|target| &**target)),
            follows_others: !tenant.ahead_of(record).is_empty(),
        }
    }

    /// The namespaces that the tenant has, or will have by this operation's turn.
    fn owned(&self) -> BTreeSet<ClusterNamespace> {
        let promised = self.before.filter(|_| self.follows_others).into_iter().flat_map(|target| target.objects.keys());
        let keys = self.tenant.inventory.keys().chain(promised);
        keys.filter(|key| key.kind == Kind::Namespace).filter_map(ObjectKey::place).collect()
    }
}

impl App {
    /// The pointers of faults start from the namespace with the index `within`, if the request's body was only that.
    pub(crate) async fn resolve(
        &self,
        tx: &mut Tx,
        draft: Draft<TenantSpec>,
        resolution: Resolution<'_>,
        within: Option<usize>,
    ) -> Result<Target> {
        let Resolution { tenant, caller, intent, before, inputs_of, .. } = resolution;
        let before = before.map(|target| &target.spec);
        let changes_policy = draft.value.repairs_drift() != before.is_some_and(TenantSpec::repairs_drift);
        if changes_policy && !caller.is_admin() && draft.faults.is_empty() {
            return refuse(Code::Forbidden, "Only a platform-admin can change `driftPolicy`.");
        }
        let earlier = match intent {
            Intent::RollBack { inputs_of, .. } => Some(tx.target(*inputs_of).await?),
            _ => None,
        };
        let past = Past {
            target: earlier.as_ref().or(inputs_of),
            refresh: *intent == Intent::RollOut,
            owned: resolution.owned(),
        };
        let (tenants, namespaces) = planner::peers(&draft.value, &self.config);
        let platform = Platform {
            config: &self.config,
            pools: &tx.overview().await?.pools,
            tenants: tx.tenant_ids(&tenants).await?,
            owners: tx.namespace_owners(&self.config.clusters.keys().collect::<Vec<_>>(), &namespaces).await?,
        };
        let unseen = unseen_clusters(&draft, &platform);
        let target = match planner::resolve(draft, tenant.owner, &past, &platform) {
            Ok(target) => target,
            Err(faults) => {
                // That a pool doesn't exist can be said only of a cluster that has been seen.
                require_fresh(tx, &self.config, unseen.iter()).await?;
                return Err(relative_to(within, faults).into());
            }
        };
        if before.is_none_or(|before| before.cost_center != target.spec.cost_center) {
            self.check_cost_center(caller, &target.spec.cost_center)?;
        }
        Ok(target)
    }

    fn check_cost_center(&self, caller: &Caller, cost_center: &LabelValue) -> Result<()> {
        let limits = &self.config.cost_centers;
        let allowed: BTreeSet<_> =
            caller.groups.iter().filter_map(|group| limits.get(group)).flatten().map(|name| &**name).collect();
        if limits.is_empty() || caller.is_admin() || allowed.contains(&**cost_center) {
            return Ok(());
        }
        let detail = unknown("cost centre of your groups", cost_center, allowed);
        let refusal = Problem::new(Code::PolicyDenied, format!("You can't charge the cost centre `{cost_center}`."));
        Err(refusal.with_errors(vec![Fault { pointer: "/costCenter".into(), detail }]).into())
    }
}

/// The configured clusters that a well-formed spec names, and in which no pool is known.
fn unseen_clusters(draft: &Draft<TenantSpec>, Platform { config, pools, .. }: &Platform) -> Vec<ClusterName> {
    let defaults = Inputs { default_cluster: config.default_cluster().cloned(), ..Inputs::default() };
    let places = draft.value.namespaces.iter().filter_map(|namespace| defaults.place_of(&draft.value, namespace));
    let is_unseen = |cluster: &ClusterName| {
        config.clusters.contains_key(cluster) && !pools.keys().any(|key| key.cluster == *cluster)
    };
    places.map(|place| place.cluster).filter(|cluster| draft.faults.is_empty() && is_unseen(cluster)).collect()
}

fn relative_to(namespace: Option<usize>, faults: Faults) -> Problem {
    let mut problem = Problem::from(faults);
    let Some(prefix) = namespace.map(|index| format!("/namespaces/{index}")) else { return problem };
    for fault in &mut problem.errors {
        if let Some(rest) = fault.pointer.strip_prefix(&prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            fault.pointer = rest.into();
        }
    }
    problem
}
