use super::scene::{MARKUP, Scene, routes};
use crate::{accounts::Browser, harness::*};

const ESCAPED: &str = "&#39;&#62;&#60;img src=x onerror=alert(1)&#62;";

/// The pages on which the scene has no text of a person or a sender.
const WITHOUT_MARKUP: [&str; 6] = [
    "/usage",
    "/approvals",
    "/endpoints/vend",
    "/webhooks/new",
    "/webhooks/{id}/link",
    "/hooks/{id}",
];

#[track_caller]
fn assert_only_text(path: &str, page: &Reply) {
    assert!(
        !page.text.contains("<img src=x"),
        "{path} lets markup through"
    );
    assert!(
        page.text.contains(ESCAPED),
        "{path} shows none of the markup: {}",
        page.text
    );
    let policy = page.header("content-security-policy");
    assert!(
        policy.starts_with("default-src 'none'") && !policy.contains("unsafe"),
        "{path}: {policy}"
    );
}

#[tokio::test]
async fn markup_shows_as_text_on_every_page() {
    let scene = Scene::set().await;
    let Scene {
        server, browser, ..
    } = &scene;
    server
        .api("POST /queues/inbox/pause", json!({"reason": MARKUP}))
        .await
        .ok();
    let typed = url::form_urlencoded::byte_serialize(MARKUP.as_bytes()).collect::<String>();
    let without_markup = WITHOUT_MARKUP.map(|route| scene.path(route));
    for path in scene
        .pages()
        .into_iter()
        .filter(|path| !without_markup.contains(path))
    {
        // These lists show none of the scene's markup but what is typed into their search.
        let page = browser
            .get(&if path == "/webhooks" || path == "/hooks" {
                format!("{path}?q={typed}")
            } else {
                path.clone()
            })
            .await;
        assert_eq!(page.status, 200, "{path}");
        assert_only_text(&path, &page);
    }
    let event = browser.get(&scene.path("/events/{id}")).await;
    assert!(
        event
            .text
            .contains(&format!("<dt>x-note</dt><dd>&#34;{ESCAPED}"))
    );

    let nobody = format!("not {MARKUP}");
    let form = [
        ("name", MARKUP),
        ("verb", "claim"),
        ("queues", MARKUP),
        ("target", &nobody),
        ("target_url", MARKUP),
    ];
    for route in [
        "/endpoints/vend",
        "/endpoints/{slug}/edit",
        "/endpoints/{slug}/revoke",
        "/webhooks/{id}/route",
        "/webhooks/{id}/rules",
        "/events/{id}/replay",
        "/quarantine/{id}/trust",
    ] {
        assert_only_text(route, &browser.post(&scene.path(route), &form).await);
    }
    assert_only_text(
        "the reveal",
        &super::confirm(browser, "/endpoints/vend", &form[..2]).await,
    );
    assert_only_text(
        "not found",
        &browser
            .get(&format!("/todos/{}", typed.replace('+', "%20")))
            .await,
    );
}

#[tokio::test]
async fn another_owner_finds_nothing_on_any_page_and_changes_nothing() {
    let scene = Scene::set().await;
    let stranger = Browser::signed_in(&scene.server.another_owner().await).await;
    let history = scene.server.get("/history").await;
    for route in routes() {
        let path = scene.path(route.path);
        let names_an_object = route.path.contains('{');
        if route.has_page {
            let page = stranger.get(&path).await;
            assert!(!page.text.contains("onerror="), "{path}");
            if names_an_object {
                assert_eq!(page.status, 404, "{path}");
            } else {
                assert_eq!(page.status, 200, "{path}");
                assert!(!page.text.contains(&scene.endpoint.slug), "{path}");
            }
        }
        if route.has_form && names_an_object {
            // Each form is sent as a first request, and as the yes to its question.
            for once in [String::new(), unique()] {
                let form = [
                    ("queue", "inbox"),
                    ("drop", "claim"),
                    ("kind", "refused_verbs"),
                    ("once", &once),
                ];
                assert_eq!(stranger.post(&path, &form).await.status, 404, "{path}");
            }
        }
    }
    assert_eq!(scene.server.get("/history").await, history);
}

#[tokio::test]
async fn every_page_needs_a_session_and_every_form_its_token() {
    let scene = Scene::set().await;
    let signed_out = Browser::new(&scene.server.url);
    for route in routes() {
        let path = scene.path(route.path);
        if route.has_page {
            let page = signed_out.get(&path).await;
            assert!(page.header("location").starts_with("/auth/login"), "{path}");
        }
        if route.has_form {
            let answer = scene.browser.post_bare(&path, &[("once", "x")]).await;
            answer.refused(403, "CSRF");
        }
    }
}

#[tokio::test]
async fn a_body_hides_nothing_from_its_reader_and_a_large_one_is_cut_off() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({})).await;
    let shown = async |body: String| {
        let event = send(server.http.post(&endpoint.ingest_url).body(body))
            .await
            .ok()["event_id"]
            .take();
        browser.get(&format!("/events/{event}")).await.text
    };
    let page = shown("{\"note\": \"first\u{e0041}\", \"note\": \"second\"}".into()).await;
    assert!(
        page.contains(r"first\u{e0041}") && page.contains("second"),
        "{page}"
    );
    let page = shown("x".repeat(1 << 20)).await;
    // The page has 256 KiB of the text as an excerpt, and 128 KiB as the body.
    assert!(page.len() < 420_000 && page.contains("and 896.0 KiB more"));
    assert!(page.contains("There is more, which is too long to show here."));
}
