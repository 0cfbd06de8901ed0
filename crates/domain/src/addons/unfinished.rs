//! The marker of an add-on that is only partly delivered.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The progress of a partly delivered add-on. It is stored in the inventory's body, which then differs from the target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unfinished {
    /// Any part of the add-on may have been created.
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
