//! Authenticates a ticket system's webhook call. Only the id of the ticket to read again is taken from it.

use aws_lc_rs::{constant_time, hmac};
use domain::Faults;
use domain::config::{Integration, TicketSystem};
use domain::tickets::TicketId;
use serde_json::Value;

use super::http::read_secret;
use super::{Error, Result, jira, servicenow};

const SHORTEST_SECRET: usize = 16;

/// A delivery's headers.
pub struct Credentials<'a> {
    /// `X-Hub-Signature`.
    pub signature: Option<&'a str>,
    pub authorization: Option<&'a str>,
}

/// Whether the body is signed with one of the secrets, or comes with one as its bearer token.
pub async fn authenticate(settings: &Integration, credentials: Credentials<'_>, body: &[u8]) -> Result<bool> {
    let Some(file) = &settings.webhook_secret_file else { return Ok(false) };
    let text = read_secret(file).await?;
    let secrets: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::as_bytes).collect();
    if secrets.is_empty() || secrets.iter().any(|secret| secret.len() < SHORTEST_SECRET) {
        let rule = format!("each line must be a secret of at least {SHORTEST_SECRET} characters");
        return Err(Error::Secret(file.clone(), std::io::Error::other(rule)));
    }
    let signature = credentials.signature.and_then(|header| hex::decode(header.strip_prefix("sha256=")?).ok());
    let bearer = credentials.authorization.and_then(|header| header.split_once(' '));
    let token = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    Ok(secrets.into_iter().any(|secret| {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret);
        signature.as_ref().is_some_and(|signature| hmac::verify(&key, body, signature).is_ok())
            || token.is_some_and(|token| constant_time::verify_slices_are_equal(token.as_bytes(), secret).is_ok())
    }))
}

/// Returns the ticket that an event is about. Returns `None` for those of Jira's events that can't change a request,
/// such as the ones for Tenantry's own comments.
pub fn named_ticket(system: TicketSystem, event: &Value) -> std::result::Result<Option<TicketId>, Faults> {
    let (id, pointer, rule) = match system {
        TicketSystem::Servicenow => {
            (servicenow::ticket_id(&event["sys_id"]), "/sys_id", "must be 32 hexadecimal digits")
        }
        TicketSystem::JiraCloud | TicketSystem::JiraDataCenter => {
            if event["webhookEvent"].as_str().is_some_and(|name| !name.starts_with("jira:issue_")) {
                return Ok(None);
            }
            let id = jira::ticket_id(&event.get("issue").unwrap_or(event)["id"]);
            (id, "/issue/id", "must be the issue's number, and not its key")
        }
    };
    id.map(Some).ok_or_else(|| Faults::one(pointer, rule))
}
