//! The end of every transaction: what is derived is brought up to date, and the work that is due is asked for.

use domain::State;

use super::transition::Transition;
use crate::effect::Effect;

impl Transition {
    pub fn settle(&mut self) {
        let state = &self.state;
        if state.delivered_id.is_none() && state.inventory.is_empty() && state.open_operations().next().is_none() {
            return self.effects.push(Effect::RemoveTenant);
        }
        self.confirm_writes();
        self.update_revisions();

        let state = &mut self.state;
        state.spec_id = state.tip_id().or(state.awaiting.iter().find_map(|record| record.target_id));
        let delivered = state.version(state.delivered_id).and_then(|version| version.revision);
        state.applied_revision = delivered.or(state.applied_revision);

        let pauses = state.runnable().map(|record| record.not_before.map(|time| time - self.context.now));
        if let Some(pause) = pauses.min().filter(|_| state.active.is_none()) {
            self.effects.push(Effect::Run(pause.and_then(|pause| pause.to_std().ok()).unwrap_or_default()));
        }
        if state.awaiting.iter().any(|record| !record.operation.plan.complete) {
            self.effects.push(Effect::CompletePlan);
        }
    }

    /// Once the fate of every write is known, the inventory shows whether one that was in doubt has landed.
    fn confirm_writes(&mut self) {
        let state = &mut self.state;
        if state.queue.iter().any(|record| record.operation.state == State::Running) {
            return;
        }
        if state.has_interrupted_writes() {
            self.effects.push(Effect::RecoverWrites);
        } else if std::mem::take(&mut state.condition.unconfirmed) {
            let is_unchanged = state.delivered().is_some_and(|target| target.is_written_in(&state.inventory));
            state.condition.partly_written |= !is_unchanged;
        }
    }
}
