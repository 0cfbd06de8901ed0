//! HCL's native syntax, laid out as `tofu fmt` leaves it.

use serde_json::Value;

/// A block's body: its attributes as names and expressions, then its blocks.
#[derive(Default)]
pub struct Body {
    attributes: Vec<(String, String)>,
    blocks: Vec<String>,
}

impl Body {
    pub fn set(&mut self, name: &str, expression: impl Into<String>) {
        self.attributes.retain(|(other, _)| other != name);
        self.attributes.push((name.into(), expression.into()));
    }

    pub fn with(mut self, name: &str, expression: impl Into<String>) -> Self {
        self.set(name, expression);
        self
    }

    pub fn nest(&mut self, heading: &str, body: Self) {
        self.blocks.push(body.block(heading));
    }

    pub fn block(self, heading: &str) -> String {
        format!("{heading} {}", self.braced())
    }

    fn braced(self) -> String {
        let (short, long): (Vec<_>, Vec<_>) = self.attributes.iter().partition(|(_, value)| !value.contains('\n'));
        let width = short.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let short = short.iter().map(|(name, value)| format!("{name:width$} = {value}"));
        let parts = short.chain(long.iter().map(|(name, value)| format!("{name} = {value}"))).chain(self.blocks);
        let inside: String = parts.map(|part| format!("\n{part}").replace('\n', "\n  ")).collect();
        if inside.is_empty() { "{}".into() } else { format!("{{{inside}\n}}") }
    }
}

/// The expression that evaluates to exactly this value.
pub fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let attributes = fields.iter().map(|(key, value)| (quoted(key), literal(value))).collect();
            Body { attributes, blocks: Vec::new() }.braced()
        }
        other => other.to_string(),
    }
}

/// In quotes, HCL would evaluate `${…}` and `%{…}`. A doubled sign stops that, but is misread after a third.
pub fn quoted(text: &str) -> String {
    let escaped = text.char_indices().map(|(at, c)| match c {
        '"' | '\\' => format!("\\{c}"),
        '$' | '%' if text[at + 1..].starts_with('{') => format!("{c}{c}"),
        '$' | '%' if text[at + 1..].starts_with(['$', '%']) => format!("\\u{:04x}", u32::from(c)),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
