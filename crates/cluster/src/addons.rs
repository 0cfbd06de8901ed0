//! Add-ons' objects, their credentials, and the Secrets that get their outputs.

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::config::SecretKey;
use domain::{ClassName, Metadata, ObjectKey, labels};
use http::Method;
use serde_json::{Map, Value, json};

use crate::objects::{path, plural, resource_path};
use crate::{Cluster, Error};

const APPLY: &str = "fieldManager=tenantry&fieldValidation=Strict";

/// An object of any kind.
#[derive(Clone, Copy)]
pub struct Custom<'a> {
    pub body: &'a Value,
    pub plural: Option<&'a ClassName>,
}

impl Custom<'_> {
    pub(crate) fn version(&self) -> &str {
        self.body["apiVersion"].as_str().unwrap_or_default()
    }

    pub(crate) fn resource(&self) -> String {
        self.plural.map_or_else(|| plural(self.body["kind"].as_str().unwrap_or_default()), ToString::to_string)
    }

    fn collection(&self) -> String {
        resource_path(self.version(), &self.resource(), self.body["metadata"]["namespace"].as_str())
    }

    fn path(&self) -> String {
        format!("{}/{}", self.collection(), self.body.name())
    }
}

/// The worker can't read Secrets. Admission lets it write only those that are the same tenant's.
pub struct OutputSecret(Value);

impl OutputSecret {
    /// `addon` is the add-on's manifest, whose labels the Secret gets.
    pub fn new(key: &ObjectKey, addon: &Value, outputs: &Map<String, Value>) -> Self {
        let encoded = |(name, value): (&String, &Value)| {
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            (name.clone(), json!(BASE64_STANDARD.encode(text)))
        };
        let data: Map<_, _> = outputs.iter().filter(|(_, value)| !value.is_null()).map(encoded).collect();
        let metadata = json!({"name": key.name, "namespace": key.namespace, "labels": addon["metadata"]["labels"]});
        Self(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": "Opaque", "data": data}))
    }

    pub fn object(&self) -> Custom<'_> {
        Custom { body: &self.0, plural: None }
    }
}

impl Cluster {
    /// A kind that the cluster doesn't serve is refused.
    pub async fn get_custom(&self, object: Custom<'_>) -> Result<Option<Value>, Error> {
        match self.find(&object.path()).await {
            Err(Error::Temporary(cause)) if cause.starts_with("404") => {
                Err(Error::Refused(format!("it has no {} of {}", object.resource(), object.version())))
            }
            found => found,
        }
    }

    /// Takes over the fields that it sets, and leaves those that controllers have added.
    pub async fn apply(&self, object: Custom<'_>) -> Result<Value, Error> {
        match self.call(Method::PATCH, &format!("{}?{APPLY}&force=true", object.path()), Some(object.body)).await {
            // The API server reports an object that doesn't fit its schema as an error of its own.
            Err(Error::Temporary(cause)) if cause.starts_with("failed to create typed patch") => {
                Err(Error::Refused(cause))
            }
            answer => Ok(answer?.body),
        }
    }

    /// Returns what has happened to a Secret since it was written, as a dry run of writing it again shows.
    pub async fn secret_drift(&self, secret: &OutputSecret) -> Result<Option<&'static str>, Error> {
        let trial = format!("{}?{APPLY}&dryRun=All", secret.object().path());
        match self.call(Method::PATCH, &trial, Some(&secret.0)).await {
            Ok(answer) => Ok(answer.body.version().is_none().then_some("deleted")),
            Err(Error::NotFound(_)) => Ok(Some("deleted")),
            Err(Error::Conflict(_)) => Ok(Some("changed")),
            Err(error) => Err(error),
        }
    }

    pub async fn delete_custom(&self, object: Custom<'_>, uid: Option<&str>) -> Result<(), Error> {
        self.remove(&object.path(), uid).await
    }

    /// Takes off the labels that mark it as Tenantry's.
    pub async fn unmark(&self, object: Custom<'_>) -> Result<(), Error> {
        let marks = json!({labels::INSTALLATION: null, labels::TENANT_ID: null, labels::TENANT_NAME: null});
        match self.call(Method::PATCH, &object.path(), Some(&json!({"metadata": {"labels": marks}}))).await {
            Err(Error::NotFound(_)) => Ok(()),
            answer => answer.map(drop),
        }
    }

    pub async fn credential(&self, SecretKey { namespace, name, key }: &SecretKey) -> Result<String, Error> {
        let secret = self.find(&format!("{}/{name}", path("v1", "Secret", Some(namespace)))).await?.unwrap_or_default();
        let bytes = secret["data"][key].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
        let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
        text.ok_or_else(|| Error::Refused(format!("there is no Secret {namespace}/{name} with text under `{key}`")))
    }
}
