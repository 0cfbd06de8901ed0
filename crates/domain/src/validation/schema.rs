//! Validates a document against its type's published schema, so that all its errors are found in one pass.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::{
    AddonName, Cidr, ClassName, ClusterName, Count, Cpu, Faults, Host, IntegrationName, LabelKey, LabelValue,
    MemberName, NamespaceName, Period, PoolName, ProfileName, Size, TenantName, pointer, quoted, unknown,
};

/// A document and its validation errors. Where a field is invalid, `value` lacks it or holds a placeholder, so that
/// later checks can still validate the other fields. `value` may be used only when there are no errors.
#[derive(Debug)]
pub struct Draft<T> {
    pub value: T,
    pub faults: Faults,
}

impl<T> From<T> for Draft<T> {
    fn from(value: T) -> Self {
        Self { value, faults: Faults::default() }
    }
}

impl<T> Draft<T> {
    pub fn into_result(self) -> Result<T, Faults> {
        self.faults.into_result().map(|()| self.value)
    }
}

pub struct Reader<T> {
    root: Value,
    named: BTreeMap<String, Value>,
    reads: PhantomData<fn() -> T>,
}

impl<T: ToSchema> Default for Reader<T> {
    fn default() -> Self {
        let mut named = Vec::new();
        T::schemas(&mut named);
        let named = named.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
        Self { root: json!(T::schema()), named, reads: PhantomData }
    }
}

impl<T: DeserializeOwned> Reader<T> {
    /// A null counts as an absent field.
    pub fn read(&self, mut document: Value) -> Result<Draft<T>, Faults> {
        let mut faults = Faults::default();
        if let Err(detail) = self.check(&mut document, &self.root, "", &mut faults) {
            return Err(Faults::one("", format!("the document {detail}")));
        }
        match serde_json::from_value(document) {
            Ok(value) => Ok(Draft { value, faults }),
            Err(error) if faults.is_empty() => Err(Faults::one("", error.to_string())),
            Err(_) => Err(faults),
        }
    }

    /// The path of each field that is reached without passing through a list or a map, with its JSON type.
    pub fn settings(&self) -> Vec<(Vec<&str>, &str)> {
        let (mut found, mut open) = (Vec::new(), vec![(Vec::new(), &self.root)]);
        while let Some((path, schema)) = open.pop() {
            let (_, schema) = self.follow(schema);
            match schema["properties"].as_object() {
                Some(fields) => {
                    open.extend(fields.iter().map(|(key, field)| ([&path[..], &[key.as_str()]].concat(), field)))
                }
                None => found.push((path, type_of(schema))),
            }
        }
        found
    }

    /// Follows references and `null` alternatives, and returns the schema and its name.
    fn follow<'a>(&'a self, schema: &'a Value) -> (&'a str, &'a Value) {
        if let Some(inner) = schema["oneOf"].as_array().and_then(|all| all.iter().find(|one| one["type"] != "null")) {
            return self.follow(inner);
        }
        let name = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        (name, self.named.get(name).unwrap_or(schema))
    }

    /// Replaces or removes what is invalid inside `value`. Returns an error when `value` itself is invalid.
    fn check(&self, value: &mut Value, schema: &Value, at: &str, faults: &mut Faults) -> Result<(), String> {
        let (name, schema) = self.follow(schema);
        let name = schema["title"].as_str().unwrap_or(name);
        match (type_of(schema), &mut *value) {
            ("object", Value::Object(_))
                if schema["properties"].is_null() && schema["additionalProperties"].is_null() =>
            {
                if value.to_string().contains("\\u0000") {
                    return Err("can't contain a NUL character".into());
                }
            }
            ("object", Value::Object(fields)) => self.check_fields(fields, schema, at, faults),
            ("array", Value::Array(items)) => {
                if let Some(most) = schema["maxItems"].as_u64().filter(|most| items.len() as u64 > *most) {
                    return Err(format!("has {} entries; the limit is {most}", items.len()));
                }
                for (index, item) in items.iter_mut().enumerate() {
                    let at = format!("{at}/{index}");
                    if let Err(detail) = self.check(item, &schema["items"], &at, faults) {
                        faults.add(at, detail);
                        *item = self.placeholder(&schema["items"]);
                    }
                }
            }
            ("string", Value::String(text)) => {
                return check_named(name, &text.as_str().into()).and_then(|()| check_text(text, schema));
            }
            ("integer", number) => {
                let least = schema["minimum"].as_i64().unwrap_or(0);
                let most = schema["maximum"].as_i64().unwrap_or(i32::MAX.into());
                // Forms and spreadsheets write 8080 as "8080" or 8080.0.
                let text = number.as_str().map_or_else(|| number.to_string(), Into::into);
                let whole = text
                    .strip_suffix(".0")
                    .unwrap_or(&text)
                    .parse::<i64>()
                    .ok()
                    .filter(|whole| (least..=most).contains(whole));
                *number = whole.ok_or_else(|| format!("must be a whole number from {least} to {most}"))?.into();
            }
            ("boolean", Value::Bool(_)) | ("amount", _) => {}
            ("string", Value::Number(_) | Value::Bool(_)) => {
                return Err("must be text; put it in quotes".into());
            }
            ("string", _) => return Err("must be text".into()),
            ("boolean", _) => return Err("must be true or false".into()),
            ("array", _) => return Err("must be a list".into()),
            _ => return Err("must be an object of fields".into()),
        }
        check_named(name, value)
    }

    fn check_fields(&self, fields: &mut Map<String, Value>, schema: &Value, at: &str, faults: &mut Faults) {
        let known = schema["properties"].as_object();
        fields.retain(|key, value| {
            if faults.is_full() {
                return false;
            }
            let at = pointer(at, key);
            let checked = match known.map(|known| (known, known.get(key))) {
                Some((known, None)) => Err(unknown("field", key, known.keys())),
                _ if value.is_null() => return false,
                Some((_, Some(field))) => self.check(value, field, &at, faults),
                None => self
                    .check(&mut key.as_str().into(), &schema["propertyNames"], &at, faults)
                    .and_then(|()| self.check(value, &schema["additionalProperties"], &at, faults)),
            };
            checked.map_err(|detail| faults.add(at, detail)).is_ok()
        });
        for key in required(schema) {
            fields.entry(key).or_insert_with(|| {
                faults.add(pointer(at, key), "is required");
                self.placeholder(&schema["properties"][key])
            });
        }
    }

    fn placeholder(&self, schema: &Value) -> Value {
        let (_, schema) = self.follow(schema);
        let given = schema["examples"].get(0).or(schema["enum"].get(0));
        given.cloned().unwrap_or_else(|| match type_of(schema) {
            "object" => required(schema).map(|key| (key, self.placeholder(&schema["properties"][key]))).collect(),
            "array" => json!([]),
            "integer" => json!(1),
            "boolean" => json!(false),
            _ => json!(""),
        })
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn type_of(schema: &Value) -> &str {
    match &schema["type"] {
        Value::Array(types) if types.contains(&json!("number")) => "amount",
        Value::Array(types) => types.iter().filter_map(Value::as_str).find(|name| *name != "null").unwrap_or("string"),
        other => other.as_str().unwrap_or("string"),
    }
}

fn check_text(text: &str, schema: &Value) -> Result<(), String> {
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.iter().any(|choice| choice == text)) {
        let choices: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
        return Err(format!("{} must be one of {}", quoted(text), choices.join(", ")));
    }
    match schema["maxLength"].as_u64() {
        Some(most) if text.chars().count() as u64 > most => Err(format!("is longer than {most} characters")),
        _ if text.contains('\0') => Err("can't contain a NUL character".into()),
        _ => Ok(()),
    }
}

/// Applies the rules of the types that have more of them than their schema can state.
fn check_named(name: &str, value: &Value) -> Result<(), String> {
    macro_rules! parse_as {
        ($($type:ident),*) => {
            match name {
                $(stringify!($type) => <$type as serde::Deserialize>::deserialize(value).map(drop),)*
                _ => Ok(()),
            }
        };
    }
    parse_as!(
        TenantName,
        NamespaceName,
        ClusterName,
        ProfileName,
        PoolName,
        LabelKey,
        LabelValue,
        MemberName,
        ClassName,
        Host,
        IntegrationName,
        AddonName,
        Cpu,
        Size,
        Count,
        Cidr,
        Period
    )
    .map_err(|error| error.to_string())
}
