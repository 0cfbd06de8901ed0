//! Reserves what an operation needs, and applies the rules that depend on the pools and on the platform's policies.

use domain::{ApprovalCode, ApprovalReason, Plan, Resources, State, Target};
use lifecycle::{OperationRecord, Purpose, TenantState};
use planner::capacity;
use store::Tx;

use super::growth::{self, Demand};
use super::reservations::{claim, holds, lock_ledger, targets_of};
use crate::app::App;
use crate::error::Result;
use crate::policies::PolicyInput;

/// An operation that is being planned.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub tenant: &'a TenantState,
    pub record: &'a OperationRecord,
    pub target: Option<&'a Target>,
    pub purpose: Purpose,
    pub is_dry_run: bool,
}

impl App {
    /// One that awaits approval and is only planned again is judged when it is approved. Until then, it must only fit.
    pub(super) async fn admit(&self, tx: &mut Tx, candidate: &Candidate<'_>, plan: &mut Plan) -> Result<()> {
        let Candidate { tenant, record, target, purpose, is_dry_run } = *candidate;
        let is_judged = purpose != Purpose::Rebase || record.operation.state != State::AwaitingApproval;
        let previous = tenant.predecessor(record).map(|target| &**target);
        let subject = target.or(previous).or(tenant.current().map(|target| &**target));
        let policies = self.policies.as_ref().zip(subject).filter(|_| is_judged);
        let granted_to_others = match policies {
            Some((_, subject)) => tx.lock_cost_center(&subject.spec.cost_center, tenant.id()).await?,
            None => Resources::default(),
        };

        let mut planned = targets_of(tenant, tenant.open_operations().filter(|other| other.id() != record.id()));
        planned.extend(target);
        claim(tx, tenant, &planned, target).await?;
        let all = holds(tenant, &planned);
        let mut locked = lock_ledger(tx, tenant, &all).await?;
        let (ledger, mut ahead) = (&mut locked.ledger, targets_of(tenant, tenant.ahead_of(record)));
        let before = ledger.balances.clone();
        let unreserved = capacity::replace_holds(ledger, tenant.id(), &all);
        // Growth is measured from where the operations ahead of this one leave the tenant, whatever others have reserved.
        capacity::replace_holds(ledger, tenant.id(), &holds(tenant, &ahead));
        ahead.extend(target);
        let growth = capacity::replace_holds(ledger, tenant.id(), &holds(tenant, &ahead));
        capacity::replace_holds(ledger, tenant.id(), &all);

        if let Some(target) = target {
            let demand = Demand { config: &self.config, tenant, record, target, ledger };
            // What was granted to it before isn't taken back because an operation ahead of it changed.
            let must_fit = if purpose == Purpose::Rebase { &unreserved } else { &growth };
            // Nobody could try a rebase again after a 503, so it goes by what was last seen.
            if purpose != Purpose::Rebase {
                growth::require_fresh(tx, &self.config, growth.keys().map(|key| &key.cluster)).await?;
            }
            if is_judged && purpose != Purpose::Approval {
                demand.check_pool_access(&growth)?;
            }
            let overbooking = demand.check_fit(tx, must_fit).await?;
            if is_judged {
                plan.add_reasons(demand.past_share(tx, &growth, &all).await?);
            }
            if purpose == Purpose::Submission {
                plan.growth = capacity::taken(&before, ledger);
                plan.warnings.extend(demand.report_overbooking(tx, &overbooking));
            }
            if purpose != Purpose::Approval && !plan.changes.is_empty() {
                plan.warnings.extend(capacity::under_use(ledger, target));
            }
        }
        if let Some((policies, target)) = policies {
            let granted = granted_to_others + &all.values().map(|hold| &hold.granted).sum();
            let input = PolicyInput { record, target, previous, plan, ledger, growth: &growth, granted };
            let reasons = policies.judge(&input)?;
            plan.add_reasons(reasons.into_iter().map(|detail| ApprovalReason::new(ApprovalCode::Policy, detail)));
        }
        if is_dry_run { Ok(()) } else { Ok(tx.save_ledger(&locked).await?) }
    }
}
