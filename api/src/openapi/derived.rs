//! The documents that are derived from the OpenAPI 3.1 document.

use std::sync::LazyLock;

use serde_json::Value;

use super::generate::{document, exact};
use super::{downgrade, request};

pub struct Derived {
    /// Where it is served.
    pub path: &'static str,
    /// Its name in `openapi/`.
    pub file: &'static str,
    pub content: LazyLock<Value>,
}

pub static DERIVED: [Derived; 3] = [
    Derived {
        path: "/openapi-3.0.json",
        file: "tenantry-3.0.json",
        content: LazyLock::new(|| downgrade::version_3_0(document())),
    },
    Derived {
        path: "/openapi-servicenow.json",
        file: "tenantry-servicenow.json",
        content: LazyLock::new(|| downgrade::servicenow(document())),
    },
    Derived {
        path: "/tenant.schema.json",
        file: "tenant.schema.json",
        content: LazyLock::new(|| request::schema(exact())),
    },
];
