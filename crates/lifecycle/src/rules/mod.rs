//! The transitions, by the commands that start them.

mod decisions;
mod derivation;
mod endings;
mod revisions;
mod runs;
mod settle;
mod submission;
mod transition;

use domain::Problem;

use self::transition::Transition;
use crate::command::{Command, Context};
use crate::effect::Effect;
use crate::state::{Purpose, TenantState};

/// Applies one command. After a refusal the caller drops the state, and the effects of any earlier steps.
pub fn step(state: TenantState, command: Command, context: Context) -> Result<(TenantState, Vec<Effect>), Problem> {
    let mut transition = Transition { state, context, effects: Vec::new() };
    match command {
        Command::Submit { record, target } => transition.submit(*record, target.map(|target| *target))?,
        Command::Planned { operation, result } => {
            let result = result.map(|evaluation| *evaluation).map_err(|refusal| *refusal);
            match transition.state.operation_mut(operation).and_then(|record| record.needs_plan.take()) {
                Some(Purpose::Submission) => transition.accept(operation, result?.plan)?,
                Some(Purpose::Approval) => transition.conclude_approval(operation, &result?.plan),
                Some(purpose) => transition.replan(operation, purpose, result),
                None => {}
            }
        }
        Command::Approve { operation, approver, approval } => transition.approve(operation, approver, approval)?,
        Command::Reject { operation, approver, comment } => transition.reject(operation, &approver, comment)?,
        Command::Cancel { operation, caller, comment } => transition.cancel(operation, &caller, comment)?,
        Command::Expire => transition.expire(),
        Command::CompletePlan { operation, digest, result } => transition.complete_plan(operation, &digest, result),
        Command::Start => transition.start(),
        Command::Park { waiting_for, pause } => transition.park(waiting_for, pause),
        Command::Finish { ran, outcome, report } => transition.finish(ran, outcome, report),
        Command::RecoverWrites { inventory } => transition.recover_writes(inventory),
        Command::Settle => transition.effects.push(Effect::UpdateReservations),
    }
    match transition.next_plan_request() {
        Some(request) => transition.effects.push(Effect::Plan(Box::new(request))),
        None => transition.settle(),
    }
    Ok((transition.state, transition.effects))
}
