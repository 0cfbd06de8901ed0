use std::fmt::Display;
use std::future::{Ready, ready};
use std::str::FromStr;

use actix_web::dev::Payload;
use actix_web::web::Query;
use actix_web::{FromRequest, HttpRequest};
use domain::Code;
use serde::Deserialize;
use serde::de::DeserializeOwned;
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

/// A list's filters. An unknown parameter is refused, because a misspelled filter would match everything.
pub struct Filtered<F>(pub F);

impl<F: IntoParams + DeserializeOwned> FromRequest for Filtered<F> {
    type Error = actix_web::Error;
    type Future = Ready<actix_web::Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let parameters = F::into_params(|| None).into_iter().chain(Paging::into_params(|| None));
        let known: Vec<_> = parameters.map(|parameter| parameter.name).collect();
        let extract = || -> actix_web::Result<Self> {
            let given = Query::<Vec<(String, String)>>::extract(request).into_inner()?;
            if let Some((name, _)) = given.iter().find(|(name, _)| !known.contains(name)) {
                return Err(refusal(Code::Malformed, domain::unknown("parameter", name, &known)).into());
            }
            Ok(Self(Query::<F>::extract(request).into_inner()?.into_inner()))
        };
        ready(extract())
    }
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
