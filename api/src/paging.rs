use std::fmt::Display;
use std::str::FromStr;

use domain::Code;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::problem::{Answer, refusal};

const MOST: usize = 500;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many to answer with.
    #[param(minimum = 1, maximum = 500, default = 100)]
    limit: Option<usize>,
    /// The `nextCursor` of the page before.
    cursor: Option<String>,
}

impl Paging {
    pub fn limit(&self) -> Answer<usize> {
        let limit = Some(self.limit.unwrap_or(100)).filter(|limit| (1..=MOST).contains(limit));
        limit.ok_or_else(|| refusal(Code::Malformed, format!("`limit` must be from 1 to {MOST}.")))
    }

    pub fn cursor<T: FromStr<Err: Display>>(&self) -> Answer<Option<T>> {
        let cursor = self.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map(str::parse).transpose();
        cursor.map_err(|error| refusal(Code::Malformed, format!("`cursor` isn't one that this list gave: {error}")))
    }

    /// A page of a list that is at hand in whole, and sorted by `name`.
    pub fn of<T>(&self, all: impl Iterator<Item = T>, name: impl Fn(&T) -> String) -> Answer<domain::Page<T>> {
        let after = self.cursor::<String>()?;
        let rest = all.filter(|item| after.as_ref().is_none_or(|after| name(item) > *after));
        Ok(domain::Page::cut(rest.collect(), self.limit()?, name))
    }
}
