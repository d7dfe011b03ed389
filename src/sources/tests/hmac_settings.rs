//! The source `hmac`, set up for senders as their documentation describes them.

use super::*;
use crate::base::Span;

const BODY: &str = "Hello World!";
const KEY: &str = "It's a Secret to Everybody";
/// The HMAC-SHA256 of that body with that key, as Atlassian publishes it.
const HEX: &str = "a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9";

fn settings(written: Value) -> HmacSettings {
    let settings: HmacSettings = serde_json::from_value(written).unwrap();
    settings.check().unwrap();
    settings
}

fn protocol(settings: &HmacSettings) -> Protocol<'_> {
    Protocol {
        source: Source::Hmac,
        hmac: Some(settings),
    }
}

fn verify(settings: &HmacSettings, request: &Request) -> Result<&'static str> {
    protocol(settings).verify(&request.delivery(), &KEY.to_owned().into(), NOW)
}

/// Verifies the published body with this value in the signature's header.
fn verify_header(settings: &HmacSettings, value: &str) -> Result<&'static str> {
    verify(settings, &Request::raw(BODY).with(&settings.header, value))
}

#[test]
fn jira_sends_a_prefix_and_hex() {
    let jira = settings(json!({"header": "X-Hub-Signature", "prefix": "sha256="}));
    verify_header(&jira, &format!("sha256={HEX}")).unwrap();
    assert_refused(verify_header(&jira, HEX), "is malformed; send sha256=");
    assert_refused(verify_header(&jira, "sha256="), "does not match");
    assert_refused(
        verify_header(&jira, &format!("sha256={}", &HEX[..32])),
        "does not match",
    );
}

#[test]
fn shopify_sends_base64_and_an_id() {
    let shopify = settings(json!({
        "header": "X-Shopify-Hmac-Sha256", "encoding": "base64", "id_header": "X-Shopify-Event-Id",
    }));
    verify_header(&shopify, &BASE64_STANDARD.encode(hex::decode(HEX).unwrap())).unwrap();
    assert_refused(verify_header(&shopify, HEX), "does not match");

    let request = Request::raw(BODY)
        .with("X-Shopify-Webhook-Id", "a well-known id")
        .with("X-Shopify-Event-Id", "the chosen id");
    let identity = protocol(&shopify).identify(&request.delivery());
    assert_eq!(identity.delivery_id.as_deref(), Some("the chosen id"));
}

#[test]
fn pagerduty_lists_a_signature_for_each_secret() {
    let pagerduty = settings(json!({"header": "X-PagerDuty-Signature", "prefix": "v1="}));
    verify_header(&pagerduty, &format!("v1=00ff,v1={HEX}")).unwrap();
    verify_header(&pagerduty, &format!("v2=zz, v1={HEX}, v1=00ff")).unwrap();
    assert_refused(
        verify_header(&pagerduty, &format!("v1=00ff,v2={HEX}")),
        "does not match",
    );
}

#[test]
fn a_prefix_may_have_a_separator_in_it() {
    for prefix in ["v1,", "HMAC "] {
        let sender = settings(json!({"header": "X-Signature", "prefix": prefix}));
        verify_header(&sender, &format!("{prefix}00ff {prefix}{HEX}")).unwrap();
    }
}

#[test]
fn the_other_hashes_give_the_values_of_their_rfcs() {
    let sha512 = "164b7a7bfcf819e2e395fbe73b56e0a387bd64222e831fd610270cd7ea250554\
                  9758bf75c05a994a6d034f65f8f0e6fdcaeab1a34d4a6b4b636e070a38bce737";
    for (hash, signature) in [
        ("sha1", "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"),
        ("sha512", sha512),
    ] {
        let sender = settings(json!({"header": "X-Signature", "hash": hash}));
        let request = Request::raw("what do ya want for nothing?").with("X-Signature", signature);
        let key = "Jefe".to_owned().into();
        protocol(&sender)
            .verify(&request.delivery(), &key, NOW)
            .unwrap();
    }
}

#[test]
fn a_signed_id_cannot_be_changed_and_a_signed_time_must_be_recent() {
    let sender = settings(json!({
        "header": "X-Signature", "signed": "v0:{id}:{timestamp}:{body}", "id_header": "X-Id", "timestamp_header": "X-Time",
    }));
    let signed_at = |time: &str| {
        let message = format!("v0:7:{time}:{BODY}");
        let signature = HmacHash::Sha256.sign(KEY.as_bytes(), &[message.as_bytes()]);
        Request::raw(BODY)
            .with("X-Signature", hex::encode(signature))
            .with("X-Id", "7")
            .with("X-Time", time)
    };
    for now in ["1800000000", "1800000000000", "2027-01-15T08:00:00Z"] {
        verify(&sender, &signed_at(now)).unwrap();
        assert_refused(
            verify(&sender, &signed_at(now).with("X-Id", "8")),
            "does not match",
        );
    }
    let stale = NOW - Span::minutes(6);
    assert_refused(verify(&sender, &signed_at(&stale.0.to_string())), "clocks");
    assert_refused(verify(&sender, &signed_at("soon")), "is not a time");
}

#[test]
fn settings_that_cannot_work_are_refused_by_field() {
    for (mut written, field) in [
        (json!({"header": ""}), "header"),
        (json!({"header": "X-Signature:"}), "header"),
        (json!({"id_header": "an id"}), "id_header"),
        (json!({"prefix": "v1=\n"}), "prefix"),
        (json!({"signed": "body"}), "signed"),
        (json!({"signed": "{url}{body}"}), "signed"),
        (json!({"signed": "{{body}}"}), "signed"),
        (json!({"signed": "{id}{body}"}), "signed"),
        (json!({"signed": "{timestamp}{body}"}), "signed"),
        (json!({"timestamp_header": "X-Time"}), "signed"),
    ] {
        if written["header"].is_null() {
            written["header"] = "X-Signature".into();
        }
        let settings: HmacSettings = serde_json::from_value(written).unwrap();
        let refusal = settings.check().unwrap_err();
        assert_eq!(refusal.field.as_deref(), Some(field), "{settings}");
    }
}
