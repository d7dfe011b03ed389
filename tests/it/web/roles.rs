//! What the pages offer to each role, and where a form leads when its session has ended.

use reqwest::Method;

use super::{
    between, confirm,
    scene::{Scene, routes},
};
use crate::{
    accounts::{Browser, oauth_token, parameter},
    harness::*,
    teams::token,
};

/// The paths that the buttons of a page send their forms to.
fn button_targets(page: &str) -> Vec<&str> {
    let mut targets = between(page, "formaction=\"", "\"");
    for form in between(page, "<form", "</form>") {
        if form.contains("method=\"post\"") && form.contains("<button") {
            targets.push(between(form, " action=\"", "\"")[0]);
        }
    }
    targets.retain(|path| *path != "/auth/logout");
    targets
}

/// A page that is only a form opens for the role that may send it.
fn role_to_open(path: &str) -> &'static str {
    match path.rsplit('/').next().unwrap() {
        _ if path == "/todos/new" => "maintainer",
        "bulk" | "reroute" => "maintainer",
        "vend" | "edit" | "new" | "link" | "move" | "tokens" => "admin",
        _ => "viewer",
    }
}

#[tokio::test]
async fn a_role_is_shown_no_link_and_no_button_that_it_cannot_use() {
    let scene = Scene::set().await;
    oauth_token(&scene.server, &scene.endpoint, &["claim"]).await;
    let mut buttons_by_role = Vec::new();
    for role in ["viewer", "maintainer"] {
        let browser = Browser::signed_in(&token(&scene.server, role).await).await;
        let mut links = std::collections::BTreeSet::new();
        let mut buttons = std::collections::BTreeSet::new();
        for path in scene.pages() {
            let page = browser.get(&path).await;
            let needed = role_to_open(&path);
            if needed != "viewer" && needed != role {
                page.refused(403, &format!("needs the role {needed}"));
                continue;
            }
            assert_eq!(page.status, 200, "{path}");
            assert!(!page.text.contains("value=\"save\""), "{path}");
            let local_links = between(&page.text, "<a ", ">").into_iter();
            let local_links = local_links.flat_map(|tag| between(tag, "href=\"/", "\""));
            links.extend(local_links.map(|link| format!("/{}", link.replace("&amp;", "&"))));
            buttons.extend(button_targets(&page.text).into_iter().map(String::from));
        }
        for link in &links {
            assert_eq!(browser.get(link).await.status, 200, "{link} as {role}");
        }
        for path in &buttons {
            assert_ne!(
                browser.post(path, &[]).await.status,
                403,
                "{path} as {role}"
            );
        }
        let last_step = |path: &String| path.rsplit('/').next().unwrap().to_owned();
        buttons_by_role.push(buttons.iter().map(last_step).collect::<Vec<_>>());
    }
    assert_eq!(buttons_by_role[0], ["rules"]);
    for wanted in ["pause", "dismiss", "release", "discard", "retry", "cancel"] {
        assert!(
            buttons_by_role[1].iter().any(|button| button == wanted),
            "{wanted}"
        );
    }
}

#[tokio::test]
async fn a_viewer_may_try_rules_but_not_save_them() {
    let scene = Scene::set().await;
    let browser = Browser::signed_in(&token(&scene.server, "viewer").await).await;
    let path = scene.path("/webhooks/{id}/rules");
    let tried = browser.post(&path, &[("do", "try")]).await;
    assert!(tried.text.contains("would go elsewhere"), "{}", tried.text);
    let saved = browser.post(&path, &[("do", "save")]).await;
    saved.refused(403, "needs the role admin");
}

#[tokio::test]
async fn an_admin_adds_demotes_and_removes_a_member_on_the_page() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let roles = async || texts(&server.get("/members").await["members"], "role");
    for role in ["admin", "viewer"] {
        let form = [("email", " Grace@Example.com "), ("role", role)];
        assert_eq!(browser.post("/members", &form).await.status, 303);
        assert_eq!(roles().await, [role]);
    }
    assert!(
        browser
            .get("/members")
            .await
            .text
            .contains("grace@example.com")
    );
    let mistyped = [("email", "grace"), ("role", "viewer")];
    let refused = browser.post("/members", &mistyped).await;
    refused.refused(400, "is not one email");
    confirm(
        &browser,
        "/members/remove",
        &[("email", "grace@example.com")],
    )
    .await;
    assert!(roles().await.is_empty());
}

#[tokio::test]
async fn signing_in_from_any_question_leads_back_to_a_page() {
    let scene = Scene::set().await;
    let signed_out = Browser::new(&scene.server.url);
    for route in routes().into_iter().filter(|route| route.has_form) {
        let question = format!("{}{}", scene.server.url, scene.path(route.path));
        let late = signed_out.request(Method::POST, &question);
        let answer = send(late.header("referer", &question)).await;
        let sign_in = format!("{}{}", scene.server.url, answer.header("location"));
        let return_to = parameter(&sign_in, "return_to");
        let page = scene.browser.get(&return_to).await;
        assert_eq!(page.status, 200, "{} leads to {return_to}", route.path);
        assert_eq!(
            return_to == scene.path(route.path),
            route.has_page,
            "{return_to}"
        );
    }
}
