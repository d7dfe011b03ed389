use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use super::{reading::examples, *};

const HEADERS: &str = "x-github-event x-github-delivery x-hub-signature-256 x-gitea-event x-gitea-event-type \
    x-gitea-signature x-gitlab-event x-gitlab-token idempotency-key stripe-signature x-slack-signature \
    x-slack-request-timestamp webhook-id webhook-timestamp webhook-signature linear-signature linear-delivery \
    sentry-hook-resource sentry-hook-signature x-cairn-signature x-cairn-event-id x-signature";

fn odd_value() -> impl Strategy<Value = Value> {
    let edges = [
        json!(null),
        json!(true),
        json!([[]]),
        json!({}),
        json!(0.5),
        json!(i64::MIN),
        json!(u64::MAX),
    ];
    prop_oneof![
        select(edges.to_vec()),
        select(&["", "\0", "ééééééé", "\u{202e}", "-009999-01-01T00:00:00Z"][..])
            .prop_map(Value::from),
        vec(any::<char>(), 0..300).prop_map(|chars| String::from_iter(chars).into()),
    ]
}

fn odd_header() -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "t=",
        "v1=",
        "v1,",
        "v0=",
        "sha256=",
        ",",
        " ",
        "\t",
        "-",
        "é",
        "00",
        "9223372036854775807",
    ];
    prop_oneof![
        vec(select(pieces.to_vec()), 0..6).prop_map(|pieces| pieces.concat().into_bytes()),
        vec(prop_oneof![0x20..0x7f_u8, 0x80..=0xff_u8], 0..300),
    ]
}

/// Follows `path` as far down as the value goes.
fn descend<'a>(value: &'a mut Value, path: &[Index]) -> &'a mut Value {
    let member_count = value.as_object().map_or(0, |members| members.len());
    if path.is_empty() || member_count == 0 {
        return value;
    }
    let mut members = value.as_object_mut().unwrap().values_mut();
    let member = members.nth(path[0].index(member_count)).unwrap();
    descend(member, &path[1..])
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    /// Real shapes with parts replaced reach far more of the readers than random JSON would.
    #[test]
    fn no_delivery_panics_a_source_or_spoils_its_title(
        (_, mut request, _) in select(examples()),
        (id, time) in (odd_value(), odd_value()),
        edits in vec((vec(any::<Index>(), 0..5), odd_value()), 0..4),
        headers in vec((select(HEADERS.split(' ').collect::<Vec<_>>()), odd_header()), 0..6),
        at in prop_oneof![any::<i64>(), -9_999_999_999..9_999_999_999_i64],
    ) {
        let mut payload = Value::clone(&request.payload);
        if let Some(fields) = payload.as_object_mut() {
            fields.insert("event_id".into(), id);
            fields.extend(["created_at", "webhookTimestamp"].map(|key| (key.into(), time.clone())));
        }
        for (path, value) in edits {
            *descend(&mut payload, &path) = value;
        }
        request.raw = payload.to_string().into();
        request.payload = payload.into();
        for &source in Source::VARIANTS {
            let mut request = request.clone().signed(source, &at.to_string());
            for (name, value) in &headers {
                request = request.with(name, value);
            }
            let delivery = &request.delivery();
            if let Err(refusal) = request.verify(source, SECRET, NOW) {
                prop_assert_eq!(refusal.code, Code::Unauthorized);
            }
            source.handshake(delivery);
            source.authorship(delivery.payload);
            source.issue(delivery);
            source.forge(delivery);
            if let Some(subject) = source.subject(delivery) {
                prop_assert!(subject.name.len() <= 200 && !subject.name.contains(text::is_unprintable));
            }
            source.artifact(delivery);
            let Identity { delivery_id, kind, title, .. } = request.identify(source);
            prop_assert!((1..=200).contains(&title.chars().count()));
            for line in [delivery_id, kind, Some(title)].into_iter().flatten() {
                prop_assert!(!line.is_empty() && !line.contains(text::is_unprintable), "{line:?}");
            }
        }
    }
}
