//! A ticket system's call. All that is taken from it is which ticket to read again.

use domain::{Code, Problem};
use integrations::tickets::{Credentials, authenticate, named_ticket};

use crate::app::App;
use crate::error::{Result, refuse};

impl App {
    /// Returns whether a worker will read the ticket. It won't for an event that can't change a request.
    pub async fn receive_ticket_event(
        &self,
        integration: &str,
        credentials: Credentials<'_>,
        body: &[u8],
    ) -> Result<bool> {
        let stranger = || {
            let detail =
                "Name an integration, and send its secret as the bearer token or sign the body in X-Hub-Signature.";
            Problem::new(Code::Unauthenticated, detail)
        };
        let (name, settings) = self.config.integrations.get_key_value(integration).ok_or_else(stranger)?;
        match authenticate(settings, credentials, body).await {
            Ok(true) => {}
            Ok(false) => return Err(stranger().into()),
            Err(error) => {
                tracing::error!(integration = %name, %error, "a delivery can't be checked");
                return refuse(
                    Code::Unavailable,
                    "The integration's secret can't be used. The server's log has the cause.",
                );
            }
        }
        let event = serde_json::from_slice(body)
            .map_err(|error| Problem::new(Code::Malformed, format!("The JSON can't be read: {error}")))?;
        let Some(id) = named_ticket(settings.system, &event)? else { return Ok(false) };
        self.store.schedule_sync(name, &id, telemetry::traceparent()).await?;
        Ok(true)
    }
}
