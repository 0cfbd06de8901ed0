//! Reads the states' encryption keys, and redacts secrets from a run's output.

use std::collections::BTreeSet;

use domain::config;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Error, Result, StateName};

/// Redacting anything shorter would also hide ordinary words and numbers.
const MIN_SECRET_LENGTH: usize = 6;

/// Reads the encryption keys. They are read for each run, so that they can be rotated.
pub(crate) fn keys(settings: &config::OpenTofu) -> Result<Vec<String>> {
    let read = |(index, file)| {
        let unusable = |why| Error::Missing(format!("entry {index} of `opentofu.keyFiles` can't be used: {why}"));
        let text = std::fs::read_to_string(file).map_err(|error| unusable(error.to_string()))?;
        Some(text.trim().to_owned()).filter(|key| key.len() >= 32).ok_or(unusable("it has under 32 characters".into()))
    };
    settings.key_files.iter().enumerate().map(read).collect()
}

/// Each state has passphrases of its own, so that a run can open no other.
pub(crate) fn passphrase(key: &str, state: &StateName) -> String {
    hex::encode(Sha256::digest(format!("{key} {state}")))
}

/// A state remembers its key by this name.
pub(crate) fn key_name(key: &str) -> String {
    format!("key_{}", hex::encode(&Sha256::digest(format!("name {key}"))[..4]))
}

#[derive(Default)]
pub(crate) struct Secrets(BTreeSet<String>);

impl Secrets {
    /// Adds a secret, and the parts of it that a message might quote by themselves.
    pub fn add(&mut self, secret: &str) {
        let password = url::Url::parse(secret).ok().and_then(|url| url.password().map(String::from));
        let decoded =
            password.iter().flat_map(|it| url::form_urlencoded::parse(it.as_bytes())).map(|(it, _)| it.into());
        let quoted = Value::from(secret).to_string().trim_matches('"').to_owned();
        let words = secret.lines().filter_map(|line| line.split([' ', '=', '"', ',']).max_by_key(|word| word.len()));
        let tokens = words.filter(|word| word.len() >= 20).map(String::from);
        let all = [secret.to_owned(), quoted].into_iter().chain(password.clone()).chain(decoded).chain(tokens);
        self.0.extend(all.filter(|part| part.len() >= MIN_SECRET_LENGTH));
    }

    /// Adds every value that `tofu show -json` marks as sensitive.
    pub fn learn(&mut self, shown: &Value) {
        let marks = [("values", "sensitive_values"), ("before", "before_sensitive"), ("after", "after_sensitive")];
        for (values, marks) in marks.into_iter().chain([("value", "sensitive")]) {
            self.add_marked(&shown[values], &shown[marks]);
        }
        children(shown).for_each(|child| self.learn(child));
    }

    fn add_marked(&mut self, value: &Value, marks: &Value) {
        match (marks, value) {
            (Value::Bool(true), Value::String(text)) => self.add(text),
            (Value::Bool(true), _) => children(value).for_each(|child| self.add_marked(child, marks)),
            (Value::Object(marks), _) => marks.iter().for_each(|(key, mark)| self.add_marked(&value[key], mark)),
            (Value::Array(marks), _) => {
                marks.iter().enumerate().for_each(|(index, mark)| self.add_marked(&value[index], mark))
            }
            _ => {}
        }
    }

    pub fn redact(&self, text: &str) -> String {
        let mut longest_first: Vec<_> = self.0.iter().collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        longest_first.into_iter().fold(text.replace('\0', ""), |text, secret| text.replace(secret, "(secret)"))
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    domain::items(value).iter().chain(value.as_object().into_iter().flat_map(|fields| fields.values()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_removed_whole_and_in_its_parts() {
        let mut secrets = Secrets::default();
        secrets.add("postgres://admin:p%40ssw0rd@db/main");
        secrets.add("users:\n- user:\n    token: abcdefghijklmnopqrstuvwxyz\n");
        secrets.learn(&serde_json::json!({"resources": [
            {"values": {"name": "visible", "keys": ["first-key"]}, "sensitive_values": {"keys": [true]}},
        ]}));
        assert_eq!(
            secrets.redact("postgres://admin:p%40ssw0rd@db/main p@ssw0rd abcdefghijklmnopqrstuvwxyz first-key visible"),
            "(secret) (secret) (secret) (secret) visible"
        );
    }
}
