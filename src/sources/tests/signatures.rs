use super::*;
use crate::base::Span;

fn signed_sources() -> impl Iterator<Item = Source> {
    Source::VARIANTS
        .iter()
        .copied()
        .filter(|source| source.secret_origin() != SecretOrigin::None)
}

fn sent_now(source: Source) -> Request {
    Request::json(json!({"event_id": "ev_1", "created_at": NOW, "webhookTimestamp": NOW.0}))
        .signed(source, &(NOW.0 / 1000).to_string())
}

#[test]
fn githubs_published_example_verifies() {
    let request = Request::raw("Hello, World!").with(
        "X-Hub-Signature-256",
        "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17",
    );
    for source in [Source::Github, Source::Gitea] {
        request
            .verify(source, "It's a Secret to Everybody", NOW)
            .unwrap();
    }
}

#[test]
fn slacks_published_example_verifies() {
    let body = "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V\
        &channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=\
        &response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN\
        &trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c";
    Request::raw(body)
        .with("X-Slack-Request-Timestamp", "1531420618")
        .with(
            "X-Slack-Signature",
            "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503",
        )
        .verify(
            Source::Slack,
            "8f742231b10e8888abcd99yyyzzz85a5",
            Time(1_531_420_618_000),
        )
        .unwrap();
}

#[test]
fn the_standard_webhooks_example_verifies_under_both_names_and_among_other_signatures() {
    for brand in ["webhook", "svix"] {
        Request::raw(r#"{"test": 2432232314}"#)
            .with(&format!("{brand}-id"), "msg_p5jXN8AQM9LWM0D4loKWxJek")
            .with(&format!("{brand}-timestamp"), "1614265330")
            .with(
                &format!("{brand}-signature"),
                "v1a,AAAA v1,AAAA v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
            )
            .verify(
                Source::Standard,
                "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
                Time(1_614_265_330_000),
            )
            .unwrap();
    }
}

#[test]
fn only_the_signed_bytes_with_the_right_secret_verify() {
    for source in signed_sources() {
        let mut request = sent_now(source);
        request.verify(source, SECRET, NOW).unwrap();
        assert_refused(
            request.verify(source, "whsec_b3RoZXI=", NOW),
            "does not match",
        );
        request.raw[3] ^= 1;
        assert_refused(request.verify(source, SECRET, NOW), "does not match");
        request.headers.clear();
        assert_refused(request.verify(source, SECRET, NOW), "is missing");
    }
}

#[test]
fn a_signed_time_holds_to_the_edge_of_its_window_and_no_further() {
    use Source::*;
    for (source, window) in [
        (Gitlab, 300),
        (Stripe, 300),
        (Slack, 300),
        (Standard, 300),
        (Cairn, 300),
        (Linear, 8 * 3600),
    ] {
        for side in [1, -1] {
            sent_now(source)
                .verify(source, SECRET, NOW + Span(side * window))
                .unwrap();
            assert_refused(
                sent_now(source).verify(source, SECRET, NOW + Span(side * (window + 1))),
                "clocks",
            );
        }
        let timeless =
            Request::json(json!({"event_id": "ev_1"})).signed(source, "9223372036854775807");
        assert_refused(timeless.verify(source, SECRET, NOW), "is not a time");
    }
}

#[test]
fn any_v1_of_stripes_may_match_but_no_other_scheme() {
    let request = sent_now(Source::Stripe);
    let header = request.headers["stripe-signature"].to_str().unwrap();
    let check = |header| {
        request
            .clone()
            .with("stripe-signature", header)
            .verify(Source::Stripe, SECRET, NOW)
    };
    check(header.replace("v1=", "v1=00ff,v1=")).unwrap();
    assert_refused(check(header.replace("v1=", "v0=")), "does not match");
}

#[test]
fn in_form_mode_gitea_signs_the_field_and_github_the_body() {
    let form = Request::raw("payload=%7B%22a%22%3A%22b+%26%22%7D");
    form.clone()
        .signed(Source::Github, "")
        .verify(Source::Github, SECRET, NOW)
        .unwrap();

    let headers = Request::raw(r#"{"a":"b &"}"#)
        .signed(Source::Gitea, "")
        .headers;
    let mut request = Request { headers, ..form };
    request.verify(Source::Gitea, SECRET, NOW).unwrap();
    request.raw.extend(b"&payload=%7B%7D");
    assert_refused(request.verify(Source::Gitea, SECRET, NOW), "does not match");
}

#[test]
fn gitlab_passes_on_its_secret_token_or_its_signature() {
    let token = |token| {
        Request::raw("{}")
            .with("X-Gitlab-Token", token)
            .verify(Source::Gitlab, SECRET, NOW)
    };
    assert_eq!(token(SECRET), Ok("secret token"));
    assert_refused(token(&SECRET[1..]), "does not match");
    sent_now(Source::Gitlab)
        .with("X-Gitlab-Token", "an older one")
        .verify(Source::Gitlab, SECRET, NOW)
        .unwrap();
}

#[test]
fn cairn_needs_a_signed_event_id_that_its_header_agrees_with() {
    let header = |id| {
        sent_now(Source::Cairn)
            .with("X-Cairn-Event-Id", id)
            .verify(Source::Cairn, SECRET, NOW)
    };
    header("ev_1").unwrap();
    assert_refused(header("ev_2"), "X-Cairn-Event-Id");
    let nameless = Request::json(json!({"created_at": NOW})).signed(Source::Cairn, "");
    assert_refused(nameless.verify(Source::Cairn, SECRET, NOW), "event_id");
}
