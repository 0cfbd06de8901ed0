//! What is particular to add-ons in a plan.

use domain::{Change, Kind, ObjectKey, Objects, Recipe};

use crate::diff::observed::ObservedState;
use crate::diff::plan::{PlanMode, Planned};

impl ObservedState {
    /// Returns an add-on's desired recipe or, if it is being deleted, the one that was last written.
    pub fn recipe(&self, wanted: &Objects, key: &ObjectKey) -> Recipe {
        wanted.get(key).or(self.written(key)).map(Recipe::of).unwrap_or_default()
    }

    /// Returns the changes that `tofu` still has to plan.
    pub fn unplanned<'a>(&self, planned: &'a Planned) -> impl Iterator<Item = &'a Change> {
        planned.changes.iter().filter(|change| {
            let is_run = change.key.kind == Kind::Addon && !matches!(planned.mode, PlanMode::Release);
            is_run && change.resources.is_none() && self.recipe(&planned.wanted, &change.key).module.is_some()
        })
    }

    /// Returns an add-on whose type or object the plan would change.
    pub fn retyped<'a>(&self, planned: &'a Planned) -> Option<&'a ObjectKey> {
        let differs = |key: &&ObjectKey| {
            let both = self.written(key).zip(planned.wanted.get(*key)).filter(|_| key.kind.is_addon());
            both.is_some_and(|(written, wanted)| Recipe::of(written).identity() != Recipe::of(wanted).identity())
        };
        planned.changes.iter().map(|change| &change.key).find(differs)
    }
}
