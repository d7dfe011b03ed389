//! Catching a wrong signing secret when it is set, while someone is there to correct it.

use super::{
    senders::standard,
    source::{SecretOrigin, Source},
};
use crate::base::{Error, Result, Secret, text};

const MAX_SECRET_BYTES: usize = 1024;

impl Source {
    /// Refuses a secret that could never verify a delivery.
    pub fn check_secret(self, secret: &Secret) -> Result<()> {
        let written = secret.expose();
        if self.secret_origin() == SecretOrigin::None {
            return Err(Error::invalid(format!(
                "a {self} webhook checks no signature; \
                 leave the secret out, or choose a signed source"
            )));
        }
        if written.is_empty() || written.len() > MAX_SECRET_BYTES {
            return Err(Error::invalid(format!(
                "the signing secret must be 1 to {MAX_SECRET_BYTES} bytes; \
                 copy it again from the sender"
            )));
        }
        if written.trim() != written
            || written.contains(text::is_unprintable)
            || written.contains(text::is_invisible)
        {
            return Err(Error::invalid(
                "the signing secret has a line break, a hidden character or a space at one end; \
                 give the secret alone",
            ));
        }
        if self.is_api_key(written) {
            return Err(Error::invalid(format!(
                "that is a {self} API key; give the secret that {self} signs webhooks with"
            )));
        }
        if self == Self::Standard && standard::key(secret).is_none() {
            return Err(Error::invalid(
                "a standard signing secret is whsec_ followed by base64; \
                 copy it again from the sender",
            ));
        }
        Ok(())
    }

    fn is_api_key(self, written: &str) -> bool {
        let prefixes: &[&str] = match self {
            Self::Stripe => &["sk_", "rk_", "pk_"],
            Self::Slack => &["xox", "xapp-"],
            Self::Linear => &["lin_api_", "lin_oauth_"],
            Self::Sentry => &["sntrys_", "sntryu_"],
            _ => &[],
        };
        prefixes.iter().any(|prefix| written.starts_with(prefix))
    }
}
