//! Quantities as people write them in a request. Each keeps its spelling, and compares by its value.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{RefOr, Schema};

use crate::{Quantity, quoted};

/// The limit keeps sums over any number of namespaces exact.
const LARGEST: Quantity = Quantity::whole(1 << 50);
/// The number before a suffix, for a JSON Schema. Only zero can have a minus sign.
const DIGITS: &str = r"(\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)|-[0.]+)";
const DECIMAL: &str = "[numkMGTPE]|[eE][+-]?[0-9]+";

fn read(written: &Value, examples: &str) -> Result<(String, Quantity), String> {
    let text = match written {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => return Err(format!("must be an amount, such as {examples}")),
    };
    let shown = quoted(&text);
    match text.parse::<Quantity>() {
        Ok(amount) if amount < Quantity::ZERO => Err(format!("{shown} is negative; the least is 0")),
        Ok(amount) if amount > LARGEST => Err(format!("{shown} is too large; the most is 1Pi")),
        Ok(amount) => Ok((text, amount)),
        Err(_) => Err(format!("{shown} is not in Kubernetes' notation; write it like {examples}")),
    }
}

fn cpu(written: &Value) -> Result<Quantity, String> {
    match read(written, "2, 0.5 or 500m")? {
        (text, _) if text.ends_with('i') => Err(format!("{} is a size; give cores, like 2 or 500m", quoted(&text))),
        (_, amount) => Ok(amount),
    }
}

fn bytes(written: &Value) -> Result<Quantity, String> {
    match read(written, "512Mi, 40Gi or 40G")? {
        (text, amount) if amount != Quantity::ZERO && amount.ceil() < Quantity::MEBI => {
            let meaning = if text.ends_with('m') { "thousandths of a byte" } else { "bytes" };
            Err(format!("{} counts {meaning} and is under 1Mi; give a unit, such as Mi or Gi", quoted(&text)))
        }
        (_, amount) => Ok(amount.ceil()),
    }
}

fn count(written: &Value) -> Result<Quantity, String> {
    match read(written, "0, 2 or 40")? {
        (text, amount) if amount != amount.ceil() => Err(format!("{} is not a whole number", quoted(&text))),
        (_, amount) => Ok(amount),
    }
}

macro_rules! amount {
    ($name:ident, $parse:ident, $suffixes:expr, $example:literal, $description:literal) => {
        #[doc = $description]
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(try_from = "Value", into = "Value")]
        pub struct $name {
            written: Value,
            value: Quantity,
        }

        impl $name {
            pub fn get(&self) -> Quantity {
                self.value
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.value == other.value
            }
        }

        impl TryFrom<Value> for $name {
            type Error = String;

            fn try_from(written: Value) -> Result<Self, String> {
                Ok(Self { value: $parse(&written)?, written })
            }
        }

        impl From<$name> for Value {
            fn from(amount: $name) -> Value {
                amount.written
            }
        }

        impl utoipa::ToSchema for $name {}

        impl utoipa::PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                ObjectBuilder::new()
                    .schema_type(SchemaType::from_iter([Type::String, Type::Number]))
                    .pattern(Some(format!("^{DIGITS}({})?$", $suffixes)))
                    .minimum(Some(0))
                    .description(Some($description))
                    .examples([json!($example)])
                    .into()
            }
        }
    };
}

amount!(Cpu, cpu, DECIMAL, "500m", "Cores, in Kubernetes' notation.");
amount!(Size, bytes, format!("[KMGTPE]i|{DECIMAL}"), "4Gi", "Bytes, in Kubernetes' notation: zero, or at least 1Mi.");
amount!(Count, count, format!("[KMGTPE]i|{DECIMAL}"), "2", "A whole number.");
