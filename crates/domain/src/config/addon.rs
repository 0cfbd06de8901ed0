//! The catalogue of add-ons.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{AddonName, ClassName, Faults, NamespaceName, Period, Placeholders, ValuesSchema, pointer};

/// Something that a namespace can ask for: either a `module` or an `object`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AddonType {
    pub description: Option<String>,
    /// The JSON Schema of its `values`. Without one, it takes none.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub schema: Map<String, Value>,
    pub module: Option<Module>,
    /// A template of a Kubernetes object.
    #[schema(value_type = Option<Object>)]
    pub object: Option<Value>,
    /// The object's resource, where that isn't the English plural of its kind.
    pub plural: Option<ClassName>,
    /// The credentials always come from the current configuration, so no revision stores them.
    #[serde(default, skip_serializing_if = "Credentials::is_empty")]
    pub credentials: Credentials,
    /// How often the add-on is checked for drift.
    pub check_every: Option<Period>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Module {
    /// `tenantry:database`, a folder, a registry's address with a `version`, or a Git address with a `ref`.
    pub source: String,
    pub version: Option<String>,
    /// Exact versions, by the providers' sources.
    #[serde(default)]
    pub providers: BTreeMap<String, String>,
    /// A template of the module's arguments.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub variables: Map<String, Value>,
}

/// The credentials for a module's runs, by the name under which each is passed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Credentials {
    /// These are passed as the module's arguments.
    pub variables: BTreeMap<String, Credential>,
    /// These are passed as environment variables.
    pub env: BTreeMap<String, Credential>,
    /// These are written to files, whose paths are passed in these environment variables.
    pub files: BTreeMap<String, Credential>,
}

/// The source of a credential. Exactly one field is set, and it is read again for each run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Credential {
    #[schema(value_type = Option<String>)]
    pub file: Option<PathBuf>,
    /// A key of a Secret in the add-on's cluster.
    pub secret: Option<SecretKey>,
    /// A literal value, for what isn't secret, such as a region.
    pub value: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SecretKey {
    pub namespace: NamespaceName,
    pub name: ClassName,
    pub key: String,
}

/// An entry of the catalogue, as requesters see it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AddonOffer {
    /// What a request gives as `type`.
    pub name: AddonName,
    pub description: Option<String>,
    /// The JSON Schema of its `values`.
    #[schema(value_type = Object)]
    pub schema: Map<String, Value>,
}

impl Credentials {
    fn groups(&self) -> [(&str, &BTreeMap<String, Credential>); 3] {
        [("variables", &self.variables), ("env", &self.env), ("files", &self.files)]
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn secrets(&self) -> impl Iterator<Item = &SecretKey> {
        self.groups().into_iter().flat_map(|(_, all)| all.values()).filter_map(|one| one.secret.as_ref())
    }
}

impl AddonType {
    pub const OBJECT_CHECKS: Duration = Duration::from_mins(10);
    const MODULE_CHECKS: Duration = Duration::from_hours(1);

    pub fn check_interval(&self) -> Duration {
        let usual = if self.module.is_some() { Self::MODULE_CHECKS } else { Self::OBJECT_CHECKS };
        self.check_every.map_or(usual, |period| period.0)
    }

    pub(super) fn anchor(&mut self, folder: &Path) {
        let Credentials { variables, env, files } = &mut self.credentials;
        for path in [variables, env, files].into_iter().flat_map(BTreeMap::values_mut).flat_map(|one| &mut one.file) {
            *path = folder.join(&path);
        }
    }

    pub(super) fn check(&self, has_opentofu: bool, at: &str, faults: &mut Faults) {
        faults.note(&format!("{at}/schema"), ValuesSchema::compile(&self.schema));
        match (&self.module, &self.object) {
            (Some(module), None) => {
                if !has_opentofu {
                    faults.add(format!("{at}/module"), "needs the setting `opentofu`");
                }
                module.check(&self.credentials, &format!("{at}/module"), faults);
                self.check_template(&module.variables.clone().into(), &format!("{at}/module/variables"), faults);
            }
            (None, Some(object)) => self.check_object(object, &format!("{at}/object"), faults),
            _ => faults.add(at, "needs exactly one of `module` and `object`"),
        }
        for (group, all) in self.credentials.groups() {
            for (name, Credential { file, secret, value }) in all {
                let at = pointer(&format!("{at}/credentials/{group}"), name);
                if [file.is_some(), secret.is_some(), value.is_some()].into_iter().filter(|is| *is).count() != 1 {
                    faults.add(at, "needs exactly one of `file`, `secret` and `value`");
                } else if !is_identifier(name) {
                    faults.add(at, "must be named with letters, digits and `_`");
                } else if self.module.is_none() {
                    faults.add(at, "can be given only to a `module`");
                }
            }
        }
    }

    fn check_template(&self, template: &Value, at: &str, faults: &mut Faults) {
        let declared = self.schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
        Placeholders::check(template, &declared.map(String::as_str).collect::<Vec<_>>(), at, faults);
    }

    fn check_object(&self, object: &Value, at: &str, faults: &mut Faults) {
        for field in ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"] {
            let fault = match object.pointer(field).and_then(Value::as_str) {
                None if field != "/metadata/namespace" => "is required",
                Some(text) if text.contains("{{values") => "can't come from `values`",
                Some(text) if text.contains("{{") && !field.starts_with("/metadata") => "can't have a placeholder",
                _ => continue,
            };
            faults.add(format!("{at}{field}"), fault);
        }
        self.check_template(object, at, faults);
    }
}

impl Module {
    pub const DATABASE: &str = "tenantry:database";

    pub fn is_folder(&self) -> bool {
        ["/", "./", "../"].iter().any(|start| self.source.starts_with(start))
    }

    fn check(&self, credentials: &Credentials, at: &str, faults: &mut Faults) {
        let is_exact = |version: &str| {
            version.split('.').count() >= 3 && version.starts_with(char::is_numeric) && !version.contains([',', ' '])
        };
        let is_pinned = self.source == Self::DATABASE
            || self.is_folder()
            || ["ref=", "checksum=", "digest="].iter().any(|pin| self.source.contains(pin));
        match &self.version {
            Some(version) if !is_exact(version) => faults.add(format!("{at}/version"), "must be exact, like 1.4.2"),
            None if !is_pinned => faults.add(
                format!("{at}/source"),
                "isn't pinned: give a `version`, or a `ref`, `checksum` or `digest` in it; a folder begins with ./",
            ),
            _ => {}
        }
        for (source, _) in self.providers.iter().filter(|(_, version)| !is_exact(version)) {
            faults.add(pointer(&format!("{at}/providers"), source), "must be an exact version, like 1.4.2");
        }
        let own = ["count", "depends_on", "for_each", "lifecycle", "providers", "source", "version"];
        for name in self.variables.keys().chain(credentials.variables.keys()) {
            if !is_identifier(name) || own.contains(&name.as_str()) {
                faults.add(pointer(&format!("{at}/variables"), name), "can't be the name of a module's variable");
            }
        }
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}
