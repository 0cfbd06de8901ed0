//! Turns a bearer token into a `Caller`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use actix_web::http::header::{self, HeaderMap};
use domain::config::Auth;
use domain::{Caller, Code, MemberName, Role};
use serde_json::Value;

use super::error::unauthenticated;
use super::keys::{Issuer, KeyError};
use crate::problem::{Answer, refusal};

pub struct Authenticator {
    settings: Auth,
    issuers: BTreeMap<String, Arc<Issuer>>,
}

impl Authenticator {
    pub async fn new(settings: &Auth) -> Result<Self, KeyError> {
        let mut issuers = BTreeMap::new();
        for issuer in &settings.issuers {
            issuers.insert(issuer.issuer.clone(), Issuer::new(issuer).await?);
        }
        Ok(Self { settings: settings.clone(), issuers })
    }

    pub(super) async fn caller(&self, headers: &HeaderMap) -> Answer<Caller> {
        let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, token)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(refusal(Code::Unauthenticated, "Send a token, as `Authorization: Bearer <JWT>`."));
        };
        let claimed: Value = jsonwebtoken::dangerous::insecure_decode_claims(token.trim())
            .map_err(|_| unauthenticated("it isn't a signed JWT"))?;
        let issuer = claimed["iss"].as_str().and_then(|name| self.issuers.get(name));
        let claims = issuer.ok_or_else(|| unauthenticated("its issuer isn't trusted"))?.verify(token.trim()).await?;
        let caller = self.identify(&claims)?;
        if caller.roles.is_empty() {
            return Err(refusal(Code::Forbidden, "The token is valid, but the configuration gives it no role."));
        }
        on_behalf(caller, headers)
    }

    fn identify(&self, claims: &Value) -> Answer<Caller> {
        let Auth { subject_claim, groups_claim, roles, .. } = &self.settings;
        let subject =
            claims[subject_claim].as_str().filter(|name| !name.is_empty() && name.len() <= 255 && !name.contains('\0'));
        let subject = subject.ok_or_else(|| unauthenticated(format_args!("it has no usable `{subject_claim}`")))?;
        if subject_claim == "email" && claims["email_verified"] == false {
            return Err(unauthenticated("its email address isn't verified"));
        }
        let groups = values(claims, groups_claim);
        let has_any = |had: &[String], listed: &[String]| had.iter().any(|value| listed.contains(value));
        let held = roles.iter().filter(|(_, holders)| {
            has_any(&groups, &holders.groups)
                || holders.claims.iter().any(|(claim, listed)| has_any(&values(claims, claim), listed))
        });
        Ok(Caller { subject: subject.into(), roles: held.map(|(role, _)| *role).collect(), groups, via: None })
    }
}

/// Returns a claim's value or values. A name with dots may lead into nested claims.
fn values(claims: &Value, name: &str) -> Vec<String> {
    let claim = claims.get(name).unwrap_or_else(|| name.split('.').fold(claims, |claim, part| &claim[part]));
    let all = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
    all.iter().filter_map(Value::as_str).filter(|value| !value.contains('\0')).map(Into::into).collect()
}

/// An integration acts for a person as a requester, and no more, whatever roles it has itself.
fn on_behalf(caller: Caller, headers: &HeaderMap) -> Answer<Caller> {
    let all = |name| headers.get_all(name).map(|value| String::from_utf8_lossy(value.as_bytes())).collect::<Vec<_>>();
    let (people, groups) = (all("On-Behalf-Of"), all("On-Behalf-Of-Groups").join(","));
    if people.is_empty() && groups.is_empty() {
        return Ok(caller);
    }
    if !caller.roles.contains(&Role::Integration) {
        return Err(refusal(Code::Forbidden, "Only an integration can act on behalf of someone."));
    }
    let [person] = &people[..] else { return Err(refusal(Code::Malformed, "Name one person in On-Behalf-Of.")) };
    let person: MemberName =
        person.parse().map_err(|rule| refusal(Code::Malformed, format!("In On-Behalf-Of, {rule}.")))?;
    let groups = groups.split(',').map(str::trim).filter(|group| !group.is_empty()).map(Into::into).collect();
    Ok(Caller {
        subject: person.to_string(),
        groups,
        roles: BTreeSet::from([Role::Requester]),
        via: Some(caller.subject),
    })
}
