//! The arguments and results of queries that pass JSON.

use domain::ObjectKey;
use serde::Serialize;
use sqlx::types::Json;

/// Rows of one JSON column each, decoded.
pub fn values<T, C: FromIterator<T>>(rows: Vec<Json<T>>) -> C {
    rows.into_iter().map(|row| row.0).collect()
}

#[derive(Serialize)]
pub struct Row<'a, T> {
    #[serde(flatten)]
    key: &'a ObjectKey,
    #[serde(flatten)]
    rest: &'a T,
}

/// An argument for `jsonb_to_recordset`, with the fields of each key beside those of its value.
pub fn rows<'a, T>(pairs: impl IntoIterator<Item = (&'a ObjectKey, &'a T)>) -> Json<Vec<Row<'a, T>>> {
    Json(pairs.into_iter().map(|(key, rest)| Row { key, rest }).collect())
}

/// An argument for a `text[]` parameter.
pub fn texts(names: impl IntoIterator<Item: ToString>) -> Vec<String> {
    names.into_iter().map(|name| name.to_string()).collect()
}
