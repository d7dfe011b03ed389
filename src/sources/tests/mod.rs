mod authors;
mod forge_events;
mod hmac_settings;
mod odd_input;
mod reading;
mod signatures;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use strum::VariantArray;

use super::*;
use crate::base::{Code, Result, Secret, Time, json::Outline, text};

const NOW: Time = Time(1_800_000_000_000);
const SECRET: &str = "whsec_c3dpdGNoYm9hcmQgdGVzdCBrZXk=";

#[derive(Debug, Clone)]
struct Request {
    headers: HeaderMap,
    raw: Vec<u8>,
    payload: Outline,
}

impl Request {
    fn json(payload: Value) -> Self {
        Self {
            headers: HeaderMap::new(),
            raw: payload.to_string().into(),
            payload: payload.into(),
        }
    }

    fn raw(body: &str) -> Self {
        Self {
            headers: HeaderMap::new(),
            raw: body.into(),
            payload: Outline::default(),
        }
    }

    fn with(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.headers.insert(
            name.parse::<HeaderName>().unwrap(),
            HeaderValue::from_bytes(value.as_ref()).unwrap(),
        );
        self
    }

    fn delivery(&self) -> Delivery<'_> {
        Delivery {
            headers: &self.headers,
            raw: &self.raw,
            payload: &self.payload,
        }
    }

    fn verify(&self, source: Source, secret: &str, now: Time) -> Result<&'static str> {
        let settings = HmacSettings {
            header: "X-Signature".into(),
            ..HmacSettings::default()
        };
        let hmac = Some(&settings);
        Protocol { source, hmac }.verify(&self.delivery(), &secret.to_owned().into(), now)
    }

    fn identify(&self, source: Source) -> Identity {
        Protocol { source, hmac: None }.identify(&self.delivery())
    }

    /// Adds the headers that `source` would, with [`SECRET`], at the Unix time `at`.
    fn signed(self, source: Source, at: &str) -> Self {
        let mac = |key: &[u8], prefix: &str| {
            let mac = Hmac::<sha2::Sha256>::new_from_slice(key).unwrap();
            mac.chain_update(prefix)
                .chain_update(&self.raw)
                .finalize()
                .into_bytes()
        };
        let hex = |prefix: &str| hex::encode(mac(SECRET.as_bytes(), prefix));
        let (name, value) = match source {
            Source::Generic | Source::Telemetry => return self,
            Source::Github => ("x-hub-signature-256", format!("sha256={}", hex(""))),
            Source::Gitea => ("x-gitea-signature", hex("")),
            Source::Stripe => (
                "stripe-signature",
                format!("t={at},v1={}", hex(&format!("{at}."))),
            ),
            Source::Slack => (
                "x-slack-signature",
                format!("v0={}", hex(&format!("v0:{at}:"))),
            ),
            Source::Standard | Source::Gitlab => {
                let signature =
                    BASE64_STANDARD.encode(mac(b"switchboard test key", &format!("msg_1.{at}.")));
                ("webhook-signature", format!("v1,{signature}"))
            }
            Source::Linear => ("linear-signature", hex("")),
            Source::Hmac => ("x-signature", hex("")),
            Source::Sentry => ("sentry-hook-signature", hex("")),
            Source::Cairn => ("x-cairn-signature", format!("sha256={}", hex(""))),
        };
        let request = self.with(name, value);
        match source {
            Source::Slack => request.with("x-slack-request-timestamp", at),
            Source::Standard | Source::Gitlab => request
                .with("webhook-id", "msg_1")
                .with("webhook-timestamp", at),
            _ => request,
        }
    }
}

#[track_caller]
fn assert_refused(result: Result<&str>, cause: &str) {
    let refusal = result.unwrap_err();
    assert_eq!(refusal.code, Code::Unauthorized);
    assert!(refusal.cause.contains(cause), "{refusal}");
}

#[test]
fn source_names_read_as_people_write_them() {
    for &source in Source::VARIANTS {
        assert_eq!(
            serde_json::from_value::<Source>(json!(source)).unwrap(),
            source
        );
    }
    for (written, source) in [
        (" GitHub\r\n", Source::Github),
        ("Forgejo", Source::Gitea),
        ("svix", Source::Standard),
    ] {
        assert_eq!(
            serde_json::from_value::<Source>(json!(written)).unwrap(),
            source
        );
    }
    let refusal = "jira".parse::<Source>().unwrap_err().message();
    assert!(
        refusal.starts_with("\"jira\" is not a source; use one of generic, telemetry, github, "),
        "{refusal}"
    );
    let schema = schemars::schema_for!(Source).to_value();
    let offered: Vec<Source> = serde_json::from_value(schema["enum"].clone()).unwrap();
    assert_eq!(
        offered,
        [Source::VARIANTS, &[Source::Gitea, Source::Standard]].concat()
    );
}

#[test]
fn a_secret_that_could_never_verify_is_refused_with_its_cause() {
    for (source, secret, cause) in [
        (Source::Generic, "abc", "checks no signature"),
        (Source::Github, "", "1 to 1024 bytes"),
        (Source::Github, "abc\r\n", "line break"),
        (Source::Github, "\u{feff}abc", "hidden character"),
        (Source::Github, "abc\u{200b}", "hidden character"),
        (Source::Stripe, "sk_test_1", "API key"),
        (Source::Slack, "xoxb-1", "API key"),
        (Source::Standard, "whsec_not base64!", "base64"),
        (Source::Standard, "whsec_", "base64"),
    ] {
        let refusal = source
            .check_secret(&secret.to_owned().into())
            .unwrap_err()
            .message();
        assert!(refusal.contains(cause), "{source} {secret:?}: {refusal}");
    }
    for source in Source::VARIANTS
        .iter()
        .filter(|source| source.secret_origin() != SecretOrigin::None)
    {
        assert_eq!(source.check_secret(&Secret::mint_signing()), Ok(()));
    }
}
