//! PKCE (RFC 7636), which ties a code to the program that asked for it. Only S256 is taken.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

use super::refusal::{Reason, Refusal};
use crate::base::{Secret, sha256};

/// The length of a SHA-256 hash in base64url.
const CHALLENGE_LENGTH: usize = 43;

#[derive(Debug, Clone)]
pub struct Challenge(String);

impl Challenge {
    pub fn parse(method: &str, challenge: &str) -> Result<Self, Refusal> {
        let is_base64url = challenge
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if method != "S256" || challenge.len() != CHALLENGE_LENGTH || !is_base64url {
            return Err(Reason::InvalidRequest.because(
                "PKCE is required; send code_challenge_method=S256 and a code_challenge of 43 \
                 characters",
            ));
        }
        Ok(Self(challenge.into()))
    }

    /// The challenge that this verifier answers.
    pub(super) fn answered_by(verifier: &Secret) -> Result<Self, Refusal> {
        if !(43..=128).contains(&verifier.expose().len()) {
            return Err(Reason::InvalidGrant.because("a code_verifier has 43 to 128 characters"));
        }
        Ok(Self(challenge_of(verifier.expose())))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

pub fn challenge_of(verifier: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(sha256(verifier))
}
