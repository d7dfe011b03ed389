use super::{asked, between, confirm};
use crate::{
    accounts::{Browser, Client},
    harness::*,
};

async fn signed_in() -> (Server, Browser) {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    (server, browser)
}

fn ticked(page: &str) -> Vec<&str> {
    between(page, "name=\"verb\" value=\"", ">")
        .into_iter()
        .filter_map(|checkbox| checkbox.strip_suffix("\" checked"))
        .collect()
}

#[tokio::test]
async fn the_wizard_starts_with_the_default_grant_and_takes_none_ticked_as_an_error() {
    let (server, browser) = signed_in().await;
    assert_eq!(
        ticked(&browser.get("/endpoints/vend").await.text),
        texts(&server.get("/verbs").await["default"], "")
    );
    for once in ["", "as-if-confirmed"] {
        let page = browser
            .post("/endpoints/vend", &[("name", "scout"), ("once", once)])
            .await;
        page.refused(400, "No verb is ticked");
        assert!(page.text.contains("value=\"scout\"") && ticked(&page.text).is_empty());
    }
    assert_eq!(server.get("/endpoints").await, json!([]));
}

#[tokio::test]
async fn a_refused_form_names_the_cause_and_keeps_the_input() {
    let (_server, browser) = signed_in().await;
    for (field, typed, cause) in [
        ("default_lease_ttl_seconds", "soon", "is not a duration"),
        ("ttl", "3M", "ambiguous"),
        ("ttl", "7", "7 has no unit"),
        ("token_budget", "500/7", "7 has no unit"),
        (
            "claim_budget",
            "0/1d",
            "Claim budget, claims: must be from 1",
        ),
        ("queues", "a b", "is not a queue name"),
        ("webhook_max", "two", "whole number"),
        ("webhook_max", "2", "need the verb create_webhook"),
    ] {
        let page = browser
            .post(
                "/endpoints/vend",
                &[("name", "scout"), ("verb", "fail"), (field, typed)],
            )
            .await;
        page.refused(400, cause);
        assert!(
            page.text
                .contains(&format!("name=\"{field}\" value=\"{typed}\""))
        );
        assert_eq!(ticked(&page.text), ["fail"]);
    }
}

#[tokio::test]
async fn reloading_a_reveal_makes_no_second_endpoint_or_key_on_any_node() {
    let (server, browser) = signed_in().await;
    let mut elsewhere = browser.clone();
    let other_node = server.another_node().await;
    elsewhere.url = other_node.url.clone();

    let form = [
        ("name", "scout"),
        ("verb", "create_webhook"),
        ("webhook_max", " "),
    ];
    let once = asked(&browser, "/endpoints/vend", &form).await;
    let form = [&form[..], &[("once", &once)]].concat();
    let (here, there) = tokio::join!(
        browser.post("/endpoints/vend", &form),
        elsewhere.post("/endpoints/vend", &form)
    );
    assert_eq!(
        [here.status.min(there.status), here.status.max(there.status)],
        [200, 409]
    );
    let endpoints = server.get("/endpoints").await;
    assert_eq!(
        (
            endpoints.as_array().unwrap().len(),
            &endpoints[0]["webhook_max"]
        ),
        (1, &json!(1))
    );

    let endpoint = server.vend(json!({})).await;
    let rotate = format!("/endpoints/{}/rotate", endpoint.slug);
    let once = asked(&browser, &rotate, &[]).await;
    let reveal = browser.post(&rotate, &[("once", &once)]).await;
    assert_eq!(reveal.header("cache-control"), "no-store");
    elsewhere
        .post(&rotate, &[("once", &once)])
        .await
        .refused(409, "sent before");
    endpoint.refused("list_todos", json!({}), "401").await;
    endpoint
        .with_token(between(&reveal.text, "<pre>", "</pre>")[0])
        .ok("list_todos", json!({}))
        .await;
}

#[tokio::test]
async fn the_editor_shows_the_difference_and_changes_only_what_was_typed_over() {
    let (server, browser) = signed_in().await;
    let endpoint = server
        .vend(json!({"verbs": ["claim,create_webhook"], "ttl": "7d", "max_attempts": 9}))
        .await;
    let path = format!("/endpoints/{}/edit", endpoint.slug);
    let shown = format!("/endpoints/{}", endpoint.slug);
    let before = server.get(&shown).await;
    let untouched = [
        ("webhook_max", "1"),
        ("source_types", "generic"),
        ("max_attempts", "9"),
    ];
    let form = [
        &untouched[..],
        &[
            ("queues", "inbox, later"),
            ("verb", "claim"),
            ("verb", "fail"),
        ],
    ]
    .concat();
    assert!(
        browser
            .post(&path, &form)
            .await
            .text
            .contains("add fail; drop create_webhook")
    );
    assert_eq!(server.get(&shown).await, before);

    assert_eq!(confirm(&browser, &path, &form).await.status, 303);
    let after = server.get(&shown).await;
    assert_eq!(
        (&after["verbs"], &after["queues"]),
        (&json!(["claim", "fail"]), &json!(["inbox", "later"]))
    );
    assert_eq!(
        (&after["webhook_max"], &after["max_attempts"]),
        (&json!(0), &json!(9))
    );
    assert_eq!(after["expires_at"], before["expires_at"]);
}

#[tokio::test]
async fn a_form_that_was_open_during_a_narrowing_does_not_undo_it() {
    let (server, browser) = signed_in().await;
    let endpoint = server
        .vend(json!({"verbs": ["claim,create_webhook"]}))
        .await;
    let source = json!({"source_type": "github", "trusted_actors": {"logins": ["ada", "eve"]}});
    let webhook = server
        .api(
            &format!("POST /endpoints/{}/webhooks", endpoint.slug),
            source,
        )
        .await
        .ok();
    let endpoint = format!("/endpoints/{}", endpoint.slug);
    let webhook = format!("/webhooks/{}", text(&webhook["webhook_id"]));
    let version = async |path: &str| {
        between(
            &browser.get(path).await.text,
            "name=\"version\" value=\"",
            "\"",
        )[0]
        .to_owned()
    };
    let terms = version(&format!("{endpoint}/edit")).await;
    let trust = version(&webhook).await;
    server
        .api(&format!("PATCH {endpoint}"), json!({"verbs": ["claim"]}))
        .await
        .ok();
    server
        .api(
            &format!("PUT {webhook}/trusted-actors"),
            json!({"logins": ["ada"]}),
        )
        .await
        .ok();

    let form = [
        ("version", &*terms),
        ("queues", "inbox"),
        ("verb", "claim"),
        ("verb", "create_webhook"),
    ];
    let page = browser.post(&format!("{endpoint}/edit"), &form).await;
    page.refused(409, "changed since you looked");
    assert_eq!(ticked(&page.text), ["claim"]);
    let form = [
        ("version", &*trust),
        ("whom", "listed"),
        ("names", "ada, eve, kim"),
        ("match", "sender"),
    ];
    browser
        .post(&format!("{webhook}/trust"), &form)
        .await
        .refused(409, "changed since you looked");
    assert_eq!(
        server.get(&webhook).await["trusted_actors"]["logins"],
        json!(["ada"])
    );
}

#[tokio::test]
async fn a_form_that_is_out_of_date_keeps_both_its_own_changes_and_the_others() {
    let (server, browser) = signed_in().await;
    let terms = json!({"queue": "inbox", "verbs": ["claim,fail"]});
    let endpoint = format!("/endpoints/{}", server.vend(terms).await.slug);
    let editor = format!("{endpoint}/edit");
    let value_of = |page: &Reply, name: &str| {
        between(&page.text, &format!("name=\"{name}\" value=\""), "\"")[0].to_owned()
    };
    let opened = browser.get(&editor).await;
    let other = json!({"verbs": ["claim"], "add_queues": ["theirs"], "max_attempts": 9});
    server.api(&format!("PATCH {endpoint}"), other).await.ok();

    let form = [
        ("version", &*value_of(&opened, "version")),
        ("original.queues", &*value_of(&opened, "original.queues")),
        ("original.verb", "claim"),
        ("original.verb", "fail"),
        ("queues", "inbox, mine"),
        ("verb", "claim"),
        ("verb", "fail"),
        ("verb", "complete"),
        ("max_in_flight", "3"),
        ("max_attempts", ""),
    ];
    let page = browser.post(&editor, &form).await;
    page.refused(409, "with your changes on top");
    assert_eq!(ticked(&page.text), ["claim", "complete"]);
    assert_eq!(value_of(&page, "queues"), "inbox, mine, theirs");
    assert_eq!(value_of(&page, "max_in_flight"), "3");
    assert_eq!(value_of(&page, "max_attempts"), "9");
    assert_eq!(value_of(&page, "original.queues"), "inbox, theirs");
}

#[tokio::test]
async fn a_browser_that_asks_for_no_page_is_told_so_in_a_page() {
    let server = Server::start().await;
    for (path, status) in [("/nowhere", 404), ("/endpoints/any/rotate", 405)] {
        let ask = async |kind| {
            send(
                client()
                    .get(format!("{}{path}", server.url))
                    .header("accept", kind),
            )
            .await
        };
        let page = ask("text/html,*/*").await;
        let json = ask("*/*").await;
        assert_eq!([page.status, json.status], [status; 2]);
        assert!(page.text.contains("<h1") && json.text.starts_with('{'));
    }
}

#[tokio::test]
async fn the_cli_the_api_the_tools_the_wizard_and_the_consent_screen_agree_on_every_verb() {
    let (server, browser) = signed_in().await;
    let catalogue = server.get("/verbs").await["verbs"].take();
    let names = texts(&catalogue, "name");
    let families = texts(&catalogue, "family");
    let mut expected: Vec<_> = names
        .iter()
        .map(|name| &**name)
        .zip(families.iter().map(|family| &**family))
        .collect();
    assert_eq!(expected.len(), 40);

    let listing = server.cli("verbs").await.ok();
    let rows = listing
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>());
    let printed: Vec<_> = rows
        .filter(|row| row.len() > 2 && names.contains(&row[0].into()))
        .collect();
    assert_eq!(
        printed
            .iter()
            .map(|row| (row[0], row[1]))
            .collect::<Vec<_>>(),
        expected
    );

    let endpoint = server.vend(json!({"verbs": names})).await;
    assert_eq!(endpoint.tools().await, names);

    expected.sort();
    for path in [
        "/endpoints/vend".into(),
        Client::register(&server.url).await.authorize(&endpoint.url),
    ] {
        let page = browser.get(&path).await.text;
        let mut offered = Vec::new();
        for fieldset in between(&page, "data-family=\"", "</fieldset>") {
            let family = fieldset.split('"').next().unwrap();
            offered.extend(
                between(fieldset, "name=\"verb\" value=\"", "\"")
                    .into_iter()
                    .map(|verb| (verb, family)),
            );
            assert_eq!(
                fieldset.contains("Warning"),
                ["webhook-admin", "notify-hook", "forge"].contains(&family)
            );
        }
        offered.sort();
        assert_eq!(offered, expected, "{path}");
    }
}

#[tokio::test]
async fn the_form_has_a_field_for_every_term_that_the_api_takes() {
    let (server, browser) = signed_in().await;
    let document = server.get("/openapi.json").await;
    let edit = &document["paths"]["/api/v1/endpoints/{ref}"]["patch"];
    let schema = &edit["requestBody"]["content"]["application/json"]["schema"];
    let page = browser.get("/endpoints/vend").await.text;
    for name in schema["properties"].as_object().unwrap().keys() {
        let is_term = ![
            "verbs",
            "queues",
            "queue_order",
            "dry_run",
            "if_version",
            "if_unused_since",
        ]
        .iter()
        .any(|ending| name.ends_with(ending));
        assert!(
            !is_term || page.contains(&format!("name=\"{name}\"")),
            "{name}"
        );
    }
}

#[tokio::test]
async fn the_editor_takes_a_year_and_says_that_emptied_replay_targets_allow_any_url() {
    let server = Server::with(&[("OUTBOUND_ALLOW_CIDRS", "127.0.0.0/8")]).await;
    let browser = Browser::signed_in(&server).await;
    let terms =
        json!({"verbs": ["replay_webhook_event"], "replay_targets": ["http://127.0.0.1:1/"]});
    let shown = format!("/endpoints/{}", server.vend(terms).await.slug);
    let path = format!("{shown}/edit");
    let form = [
        ("queues", "inbox"),
        ("verb", "replay_webhook_event"),
        ("replay_targets", ""),
        ("ttl", "1y"),
    ];
    let question = browser.post(&path, &form).await.text;
    assert!(
        question.contains("http://127.0.0.1:1/ → any URL"),
        "{question}"
    );
    assert!(
        question.contains("can send any stored delivery to any URL"),
        "{question}"
    );

    assert_eq!(confirm(&browser, &path, &form).await.status, 303);
    let saved = server.get(&shown).await;
    assert_eq!(saved["replay_targets"], json!([]));
    assert!(saved["expires_at"].is_string());
}
