//! Logging in through a browser on any machine: the device grant (RFC 8628).

use tokio::time::{Instant, sleep};

use super::{issuer::Issuer, stored::StoredLogin};
use crate::{
    accounts::oauth::{DEVICE_GRANT, Reason, device::DeviceAuthorization},
    base::Span,
    client::{ClientError, ClientResult},
};

const LONGEST_INTERVAL: Span = Span::minutes(1);
/// The longest that a server which does not answer is waited for, whatever lifetime it gave the code.
const LONGEST_OUTAGE: Span = Span::minutes(15);
/// What RFC 8628 has a client add to its interval when it is told to slow down.
const SLOW_DOWN_SECONDS: i64 = 5;

/// A login that waits for a person to enter a code.
pub struct DeviceFlow<'a> {
    issuer: &'a Issuer,
    client_id: String,
    authorization: DeviceAuthorization,
}

impl<'a> DeviceFlow<'a> {
    pub async fn start(issuer: &'a Issuer) -> ClientResult<Self> {
        let client_id = issuer.register().await?;
        let form = [
            ("client_id", client_id.as_str()),
            ("resource", &issuer.resource()),
        ];
        let authorization = issuer.post("device_authorization", &form).await??;
        Ok(Self {
            issuer,
            client_id,
            authorization,
        })
    }

    /// The page on which to enter the code.
    pub fn page(&self) -> &str {
        &self.authorization.verification_uri
    }

    pub fn user_code(&self) -> &str {
        &self.authorization.user_code
    }

    /// Polls until the person has decided. The code outlasts a restart of the server, so a poll that
    /// gets no answer is tried again; `on_retry` hears why, and after how long.
    pub async fn finish(self, on_retry: impl Fn(&ClientError, Span)) -> ClientResult<StoredLogin> {
        let form = [
            ("grant_type", DEVICE_GRANT),
            ("client_id", &self.client_id),
            ("device_code", self.authorization.device_code.expose()),
        ];
        let lifetime = Span(self.authorization.expires_in).min(LONGEST_OUTAGE);
        let deadline = Instant::now() + lifetime.duration();
        let mut interval = Span(self.authorization.interval).clamp(Span(1), LONGEST_INTERVAL);
        loop {
            sleep(interval.duration()).await;
            match self.issuer.post("token", &form).await {
                Ok(Ok(tokens)) => {
                    return Ok(StoredLogin::new(self.issuer, &self.client_id, tokens));
                }
                Ok(Err(refusal)) => match refusal.error {
                    Reason::AuthorizationPending | Reason::TemporarilyUnavailable => {}
                    Reason::SlowDown => interval.0 += SLOW_DOWN_SECONDS,
                    _ => return Err(refusal.into()),
                },
                Err(error) if Instant::now() < deadline => {
                    interval = Span(interval.0 * 2).min(LONGEST_INTERVAL);
                    on_retry(&error, interval);
                }
                Err(error) => return Err(error),
            }
        }
    }
}
