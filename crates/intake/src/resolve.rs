//! From a wish's spec to a target, with what the platform and the caller's rights say of it.

use std::collections::BTreeSet;

use domain::schema::Draft;
use domain::*;
use planner::{Past, Platform};
use store::{TenantState, Tx};

use crate::wish::Wish;
use crate::{Intake, Result, refuse};

impl Intake {
    pub(crate) async fn target(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        owner: Owner,
        tenant: Option<&TenantState>,
        wish: &mut Wish,
    ) -> Result<Option<Target>> {
        let Some(draft) = wish.draft.take() else { return Ok(None) };
        let before = tenant
            .filter(|tenant| tenant.revision > 0 || wish.revocation.is_some())
            .map(|tenant| &tenant.target().spec);
        if draft.value.repairs_drift() != before.is_some_and(TenantSpec::repairs_drift)
            && !caller.is_admin()
            && draft.faults.is_empty()
        {
            return refuse(Code::Forbidden, "Only a platform-admin can change `driftPolicy`.");
        }
        let past = Past {
            target: wish.past.as_deref(),
            refresh: wish.kind == OperationKind::Rollout,
            owned: tenant.map(|tenant| places(tenant, wish.revocation.is_some())).unwrap_or_default(),
        };
        let target =
            self.resolve(tx, draft, owner, &past).await.map_err(|error| error.within(wish.within.as_deref()))?;
        if before.is_none_or(|before| before.cost_center != target.spec.cost_center) {
            self.check_cost_center(caller, &target.spec.cost_center)?;
        }
        Ok(Some(target))
    }

    pub(crate) async fn resolve(
        &self,
        tx: &mut Tx,
        draft: Draft<TenantSpec>,
        owner: Owner,
        past: &Past<'_>,
    ) -> Result<Target> {
        let (tenants, namespaces) = planner::peers(&draft.value, &self.config);
        let platform = Platform {
            config: &self.config,
            pools: &tx.overview().await?.pools,
            tenants: tx.tenant_ids(&tenants).await?,
            owners: tx.namespace_owners(&self.config.clusters.keys().collect::<Vec<_>>(), &namespaces).await?,
        };
        let defaults = Inputs { default_cluster: self.config.default_cluster().cloned(), ..Inputs::default() };
        let places = draft.value.namespaces.iter().filter_map(|namespace| defaults.place_of(&draft.value, namespace));
        let is_unseen = |cluster: &ClusterName| {
            self.config.clusters.contains_key(cluster) && !platform.pools.keys().any(|key| key.cluster == *cluster)
        };
        let unseen: Vec<_> =
            places.map(|place| place.cluster).filter(|cluster| draft.faults.is_empty() && is_unseen(cluster)).collect();
        match planner::resolve(draft, owner, past, &platform) {
            Ok(target) => Ok(target),
            // That a pool doesn't exist can be said only of a cluster that has been seen.
            Err(faults) => self.require_fresh(tx, unseen.iter()).await.and(Err(faults.into())),
        }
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

impl crate::Error {
    /// Makes the pointers start from the part of the spec that the request's body was.
    fn within(mut self, part: Option<&str>) -> Self {
        if let (Self::Refused(problem), Some(part)) = (&mut self, part) {
            for fault in &mut problem.errors {
                if let Some(rest) =
                    fault.pointer.strip_prefix(part).filter(|rest| rest.is_empty() || rest.starts_with('/'))
                {
                    fault.pointer = rest.into();
                }
            }
        }
        self
    }
}

/// The namespaces that the tenant has. A revocation takes all those of its spec as had, so that nothing about them is
/// judged anew.
fn places(tenant: &TenantState, revokes: bool) -> BTreeSet<ClusterNamespace> {
    let promised = tenant.target().objects.keys().filter(|_| revokes || tenant.under_way().next().is_some());
    tenant
        .inventory
        .keys()
        .chain(promised)
        .filter(|key| key.kind == Kind::Namespace)
        .filter_map(ObjectKey::place)
        .collect()
}
