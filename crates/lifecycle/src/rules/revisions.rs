//! Revision numbers. One is never used for two specs, since it is the tenant's entity tag.

use uuid::Uuid;

use super::transition::Transition;
use crate::effect::Effect;
use crate::state::OperationRecord;

impl Transition {
    /// Numbers the versions that the queue leads through, and withdraws those that it no longer does.
    pub fn update_revisions(&mut self) {
        let queue = &self.state.queue;
        for version in self.state.versions.values_mut() {
            let is_kept = version.is_written || queue.iter().any(|record| record.target_id == Some(version.id));
            if let Some(number) = version.revision.take_if(|_| !is_kept) {
                self.effects.push(Effect::WithdrawRevision(number));
            }
        }
        // A revocation that passes other operations makes one revision with them, since `spec` never is its own target.
        let passes_others = self.state.queue.iter().any(OperationRecord::delivers);
        let mut previous = None;
        for position in 0..self.state.queue.len() {
            let record = &self.state.queue[position];
            let (id, old) = (record.id(), record.operation.revision);
            let Some(version) = record.target_id else { continue };
            if (record.delivers() || !passes_others) && previous.replace(version) != Some(version) {
                self.number(version, Some(id), old);
            }
            let revision = self.state.versions.get(&version).and_then(|version| version.revision);
            if revision != old {
                self.state.queue[position].operation.revision = revision;
                self.effects.push(Effect::SaveOperation(id));
            }
        }
        if let Some(tip) = self.state.tip_id() {
            self.number(tip, None, None);
        }
    }

    /// An operation that was sent back gets the number that it `had` again, if no other was given out meanwhile.
    fn number(&mut self, id: Uuid, operation: Option<Uuid>, had: Option<i32>) {
        let Some(version) = self.state.versions.get_mut(&id) else { return };
        let author = if version.is_written { version.author.or(operation) } else { operation.or(version.author) };
        if version.revision.is_some() && version.author == author {
            return;
        }
        if version.revision.is_none() {
            self.state.last_revision += i32::from(had != Some(self.state.last_revision));
            version.revision = Some(self.state.last_revision);
        }
        version.author = author;
        self.effects.push(Effect::SaveRevision(id));
    }
}
