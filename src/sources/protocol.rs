//! Verifying and identifying a delivery in its sender's own way.

use super::{
    delivery::Delivery,
    identity::Identity,
    senders::{
        cairn, generic, gitea, github, gitlab, hmac::HmacSettings, linear, sentry, slack, standard,
        stripe,
    },
    source::Source,
};
use crate::base::{Error, Result, Secret, Time};

/// How one webhook's sender signs and identifies its deliveries.
#[derive(Debug, Clone, Copy)]
pub struct Protocol<'a> {
    pub source: Source,
    /// The settings of a webhook whose source is [`Source::Hmac`].
    pub hmac: Option<&'a HmacSettings>,
}

impl Protocol<'_> {
    /// Proves that the holder of `secret` sent the delivery, and says what the proof was.
    pub fn verify(self, delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
        match self.source {
            Source::Generic | Source::Telemetry => Ok("url token only"),
            Source::Github => github::verify(delivery, secret),
            Source::Gitea => gitea::verify(delivery, secret),
            Source::Gitlab => gitlab::verify(delivery, secret, now),
            Source::Stripe => stripe::verify(delivery, secret, now),
            Source::Slack => slack::verify(delivery, secret, now),
            Source::Standard => standard::verify(delivery, secret, now),
            Source::Linear => linear::verify(delivery, secret, now),
            Source::Sentry => sentry::verify(delivery, secret),
            Source::Cairn => cairn::verify(delivery, secret, now),
            Source::Hmac => match self.hmac {
                Some(settings) => settings.verify(delivery, secret, now),
                None => Err(Error::internal("an hmac webhook has no settings")),
            },
        }
    }

    pub fn identify(self, delivery: &Delivery) -> Identity {
        let format = generic::format_of(self.source, delivery);
        let cloud_event_id = generic::cloud_event_id(delivery);
        let mut description = match format {
            Source::Generic | Source::Telemetry | Source::Hmac => generic::describe(delivery),
            Source::Github => github::describe(delivery),
            Source::Gitea => gitea::describe(delivery),
            Source::Gitlab => gitlab::describe(delivery),
            Source::Stripe => stripe::describe(delivery),
            Source::Slack => slack::describe(delivery),
            Source::Standard => standard::describe(delivery),
            Source::Linear => linear::describe(delivery),
            Source::Sentry => sentry::describe(delivery),
            Source::Cairn => cairn::describe(delivery),
        };
        if let Some(id_header) = self.hmac.and_then(|settings| settings.id_header.as_ref()) {
            description.id = delivery.header(id_header);
        } else if self.source.is_catch_all() {
            description.id = generic::delivery_id(delivery).or(cloud_event_id.as_deref());
        }
        Identity::new(format, description)
    }
}
