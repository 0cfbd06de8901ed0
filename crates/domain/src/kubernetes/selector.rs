use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;

use crate::{LabelKey, Metadata, quoted};

/// A label selector in kubectl's notation, such as `team,env in (dev,prod),tier!=system`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug)]
struct Requirement {
    key: LabelKey,
    /// If this is `None`, every value matches.
    values: Option<Vec<String>>,
    negated: bool,
}

impl Selector {
    pub fn matches(&self, object: &Value) -> bool {
        self.0.iter().all(|Requirement { key, values, negated }| {
            let listed = |value| values.as_ref().is_none_or(|values| values.iter().any(|listed| listed == value));
            object.label(key).is_some_and(listed) != *negated
        })
    }
}

impl TryFrom<String> for Selector {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut in_list = false;
        let terms = text.split(|c| {
            in_list = c == '(' || (in_list && c != ')');
            c == ',' && !in_list
        });
        terms.map(str::trim).filter(|term| !term.is_empty()).map(str::parse).collect::<Result<_, _>>().map(Self)
    }
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(term: &str) -> Result<Self, String> {
        let operators = [("!=", true), ("==", false), ("=", false), (" notin ", true), (" in ", false)];
        let (key, values, negated) = operators
            .into_iter()
            .find_map(|(operator, negated)| term.split_once(operator).map(|(key, values)| (key, Some(values), negated)))
            .unwrap_or((term.trim_start_matches('!'), None, term.starts_with('!')));
        let key = key.trim().parse().map_err(|rule| format!("in the selector {}, {rule}", quoted(term)))?;
        let list =
            |values: &str| values.trim_matches([' ', '(', ')']).split(',').map(|one| one.trim().into()).collect();
        Ok(Self { key, values: values.map(list), negated })
    }
}
