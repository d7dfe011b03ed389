mod actions;
mod approvals;
mod chromium;
mod forms;
mod managed;
mod reading;
mod roles;
mod safety;
mod scene;
mod subjects;
mod terms;
mod wording;

use crate::{accounts::Browser, harness::Reply};

/// The text between each `open` and the `close` that follows it.
fn between<'a>(page: &'a str, open: &str, close: &str) -> Vec<&'a str> {
    page.split(open)
        .skip(1)
        .map(|rest| rest.split_once(close).unwrap().0)
        .collect()
}

/// Sends a form, and gives the token with which the question that comes back is answered.
async fn asked(browser: &Browser, path: &str, fields: &[(&str, &str)]) -> String {
    let question = browser.post(path, fields).await;
    let once = between(&question.text, "name=\"once\" value=\"", "\"");
    once.first()
        .unwrap_or_else(|| panic!("{path} did not ask: {}", question.text))
        .to_string()
}

/// Sends a form and says yes.
async fn confirm(browser: &Browser, path: &str, fields: &[(&str, &str)]) -> Reply {
    let once = asked(browser, path, fields).await;
    browser
        .post(path, &[fields, &[("once", &once)]].concat())
        .await
}
