//! A browser without the rendering: cookies, redirects and forms.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use reqwest::RequestBuilder;
use url::Url;

use crate::harness::*;

#[derive(Clone)]
pub struct Browser {
    pub url: String,
    /// The CSRF token of the session that `signed_in` started.
    pub csrf: String,
    cookies: Arc<Mutex<BTreeMap<String, String>>>,
    http: reqwest::Client,
}

impl Browser {
    pub fn new(url: &str) -> Self {
        Self {
            url: url.into(),
            csrf: String::new(),
            cookies: Arc::default(),
            http: client(),
        }
    }

    /// Signed in as this operator's owner, by a login link.
    pub async fn signed_in(operator: &Operator) -> Self {
        let mut browser = Self::new(&operator.url);
        let link = operator.api("POST /login-links", Value::Null).await.ok();
        let link = Url::parse(&text(&link["url"])).unwrap();
        let followed = browser.get(&link[url::Position::BeforePath..]).await;
        assert_eq!(followed.status, 303);
        browser.learn_csrf().await;
        browser
    }

    /// Reads the CSRF token off a consent screen, which is the one form that every owner can be shown.
    pub async fn learn_csrf(&mut self) {
        let client = super::Client::register(&self.url).await;
        let path = client.authorize(&format!("{}/api", self.url));
        let screen = self.get(&path).await;
        self.csrf = fields(&screen.text, "csrf").remove(0);
    }

    pub fn cookie(&self, name: &str) -> String {
        self.cookies
            .lock()
            .unwrap()
            .get(name)
            .cloned()
            .unwrap_or_default()
    }

    /// `target` is a path or a whole URL.
    pub fn request(&self, method: reqwest::Method, target: &str) -> RequestBuilder {
        let cookies: Vec<_> = self
            .cookies
            .lock()
            .unwrap()
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        self.http
            .request(method, self.resolve(target))
            .header("cookie", cookies.join("; "))
    }

    fn resolve(&self, target: &str) -> Url {
        Url::parse(&self.url).unwrap().join(target).unwrap()
    }

    async fn visit(&self, request: RequestBuilder) -> Reply {
        let reply = send(request).await;
        for line in reply.headers.get_all("set-cookie") {
            let (cookie, _attributes) = line.to_str().unwrap().split_once(';').unwrap();
            let (name, value) = cookie.split_once('=').unwrap();
            let mut cookies = self.cookies.lock().unwrap();
            match value {
                "" => cookies.remove(name),
                _ => cookies.insert(name.into(), value.into()),
            };
        }
        reply
    }

    /// Follows no redirect.
    pub async fn get(&self, target: &str) -> Reply {
        self.visit(self.request(reqwest::Method::GET, target)).await
    }

    /// Posts a form with the CSRF token.
    pub async fn post(&self, target: &str, fields: &[(&str, &str)]) -> Reply {
        self.post_bare(target, &[&[("csrf", &*self.csrf)], fields].concat())
            .await
    }

    pub async fn post_bare(&self, target: &str, fields: &[(&str, &str)]) -> Reply {
        self.visit(self.request(reqwest::Method::POST, target).form(fields))
            .await
    }

    /// Follows redirects, and gives the page that they end at with its URL.
    pub async fn follow(&self, target: &str) -> (String, Reply) {
        let mut url = self.resolve(target);
        for _ in 0..10 {
            let reply = self.get(url.as_str()).await;
            match reply.header("location") {
                "" => return (url.into(), reply),
                next => url = url.join(next).unwrap(),
            }
        }
        panic!("a redirect loop at {url}");
    }

    /// Approves a consent screen with these verbs ticked, and gives where it sends the browser.
    pub async fn approve(&self, screen: &str, verbs: &[&str]) -> String {
        let form: Vec<_> = verbs
            .iter()
            .map(|verb| ("verb", *verb))
            .chain([("decision", "approve")])
            .collect();
        let reply = self.post(screen, &form).await;
        assert_eq!(reply.status, 303, "{}", reply.text);
        reply.header("location").into()
    }
}

/// The values of a page's inputs of this name.
pub fn fields(page: &str, name: &str) -> Vec<String> {
    page.split(&format!("name=\"{name}\" value=\""))
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap().into())
        .collect()
}

/// One parameter of a URL's query; empty if it is absent.
pub fn parameter(url: &str, name: &str) -> String {
    let url = Url::parse(url).unwrap();
    url.query_pairs()
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
        .unwrap_or_default()
}
