//! The marker of an add-on that is only partly delivered.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How far an add-on has come that isn't whole yet. Its body in the inventory says so, and so differs from its target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unfinished {
    /// Any part of it may have been made.
    Applying,
    /// Its object is applied, and isn't ready.
    Waiting,
}

impl Unfinished {
    pub const FIELD: &str = "unfinished";

    pub fn of(body: &Value) -> Option<Self> {
        Self::deserialize(&body[Self::FIELD]).ok()
    }

    pub fn marked(body: &Value, mark: Option<Self>) -> Value {
        let mut fields = body.as_object().cloned().unwrap_or_default();
        fields.remove(Self::FIELD);
        fields.extend(mark.map(|mark| (Self::FIELD.into(), serde_json::json!(mark))));
        fields.into()
    }
}
