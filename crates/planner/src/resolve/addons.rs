//! Fills in the templates of a namespace's add-ons.

use std::collections::BTreeSet;

use domain::config::{AddonType, Module};
use domain::{AddonSpec, Placeholders, Recipe};
use serde_json::{Value, json};

use crate::resolve::namespace::ResolvedNamespace;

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

/// Returns the name of an object that more than one add-on renders.
pub(crate) fn shared_object(namespaces: &[ResolvedNamespace]) -> Option<&Value> {
    let mut seen = BTreeSet::new();
    let recipes = namespaces.iter().flat_map(|it| it.addons.iter().map(|(_, recipe)| (&it.place.cluster, recipe)));
    let mut objects = recipes.filter_map(|(cluster, recipe)| Some((cluster, recipe.identity().1?)));
    objects.find(|object| !seen.insert(json!(object).to_string())).map(|(_, [.., name])| name)
}
