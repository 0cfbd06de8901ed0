//! What is particular to add-ons in a plan, and how their objects are judged.

use std::collections::BTreeSet;

use domain::config::{AddonType, Module};
use domain::*;
use serde_json::{Value, json};

use crate::plan::{PlanMode, Planned};
use crate::resolve::Settled;
use crate::situation::ObservedState;

pub(crate) fn recipe(addon: &AddonSpec, entry: &AddonType, placeholders: &Placeholders) -> Recipe {
    let filled = |module: &Module| {
        let variables = module.variables.iter().filter_map(|(name, it)| Some((name.clone(), placeholders.fill(it)?)));
        Module { variables: variables.collect(), ..module.clone() }
    };
    Recipe {
        entry: Some(addon.entry.clone()),
        values: Some(placeholders.values.clone()),
        module: entry.module.as_ref().map(filled),
        object: entry.object.as_ref().and_then(|object| placeholders.fill(object)),
        plural: entry.plural.clone(),
    }
}

/// The name of an object that more than one add-on renders.
pub(crate) fn shared_object(namespaces: &[Settled]) -> Option<&Value> {
    let mut seen = BTreeSet::new();
    let recipes = namespaces.iter().flat_map(|it| it.addons.iter().map(|(_, recipe)| (&it.place.cluster, recipe)));
    let mut objects = recipes.filter_map(|(cluster, recipe)| Some((cluster, recipe.identity().1?)));
    objects.find(|object| !seen.insert(json!(object).to_string())).map(|(_, [.., name])| name)
}

impl ObservedState {
    /// What an add-on is to become or, if it is to go, what it is.
    pub fn recipe(&self, wanted: &Objects, key: &ObjectKey) -> Recipe {
        wanted.get(key).or(self.written(key)).map(Recipe::of).unwrap_or_default()
    }

    /// The changes that `tofu` has to plan, and hasn't.
    pub fn unplanned<'a>(&self, planned: &'a Planned) -> impl Iterator<Item = &'a Change> {
        planned.changes.iter().filter(|change| {
            let is_run = change.key.kind == Kind::Addon && !matches!(planned.mode, PlanMode::Release);
            is_run && change.resources.is_none() && self.recipe(&planned.wanted, &change.key).module.is_some()
        })
    }

    /// An add-on that the plan would turn into something else.
    pub fn retyped<'a>(&self, planned: &'a Planned) -> Option<&'a ObjectKey> {
        let differs = |key: &&ObjectKey| {
            let both = self.written(key).zip(planned.wanted.get(*key)).filter(|_| key.kind.is_addon());
            both.is_some_and(|(written, wanted)| Recipe::of(written).identity() != Recipe::of(wanted).identity())
        };
        planned.changes.iter().map(|change| &change.key).find(differs)
    }
}

/// The fields of `written` that the live object lacks or has otherwise. Controllers add to an object, so more is no drift.
pub fn departures(written: &Value, live: &Value) -> AddonDrift {
    fn descend(path: &str, written: &Value, live: &Value, found: &mut AddonDrift) {
        let within = |step: &dyn std::fmt::Display| format!("{path}.{step}");
        match written {
            Value::Object(fields) => fields.iter().for_each(|(key, it)| descend(&within(key), it, &live[key], found)),
            Value::Array(list) if list.len() == items(live).len() => {
                list.iter().enumerate().for_each(|(at, it)| descend(&within(&at), it, &live[at], found))
            }
            _ if written == live || written.as_f64().is_some_and(|number| live.as_f64() == Some(number)) => {}
            _ => drop(found.insert(path[1..].into(), if live.is_null() { "removed" } else { "changed" }.into())),
        }
    }
    let mut found = AddonDrift::new();
    descend("", written, live, &mut found);
    found
}

/// What keeps an object from being `Ready` and `Synced` in its present generation. It needn't have `Synced`.
pub fn unreadiness(object: &Value) -> Option<String> {
    let fault = |name: &str| {
        let Some(condition) = items(&object["status"]["conditions"]).iter().find(|it| it["type"] == name) else {
            return (name == "Ready").then(|| "it has no Ready condition yet".to_owned());
        };
        let seen = condition["observedGeneration"].as_i64().or(object["status"]["observedGeneration"].as_i64());
        if seen.is_some_and(|seen| Some(seen) < object["metadata"]["generation"].as_i64()) {
            return Some(format!("{name} is about an earlier generation"));
        }
        let said: Vec<_> = ["status", "reason", "message"].iter().filter_map(|part| condition[part].as_str()).collect();
        let said: String = said.join(": ").replace('\0', "").chars().take(1000).collect();
        (condition["status"] != "True").then(|| format!("{name} is {said}"))
    };
    Some(["Ready", "Synced"].into_iter().filter_map(fault).collect::<Vec<_>>().join("; ")).filter(|all| !all.is_empty())
}
