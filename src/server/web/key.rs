//! The page that shows a new key, the one time that it is shown.

use askama::Template;
use serde_json::{Value, json};

use super::{format, visit::Visit};
use crate::{
    access::Family,
    endpoints::{EndpointRow, Reveal},
};

#[derive(Template)]
#[template(path = "key.html")]
pub struct NewKey<'a> {
    pub visit: &'a Visit,
    pub endpoint: &'a EndpointRow,
    pub reveal: &'a Reveal,
    /// The URL of the webhook that comes with a new endpoint.
    pub ingest_url: Option<&'a str>,
}

impl NewKey<'_> {
    fn mcp_url(&self) -> String {
        self.visit.node.mcp_url(&self.endpoint.slug)
    }

    fn warnings(&self) -> Vec<&'static str> {
        let families = self.endpoint.terms.verbs.risky_families();
        families.filter_map(Family::warning).collect()
    }

    fn oauth_stanza(&self) -> Value {
        let server = json!({"type": "http", "url": self.mcp_url()});
        json!({"mcpServers": {"switchboard": server}})
    }

    fn bridge_stanza(&self) -> Value {
        let server = json!({
            "command": "switchboard",
            "args": ["bridge"],
            "env": {
                "SWITCHBOARD_MCP_URL": self.mcp_url(),
                "SWITCHBOARD_ENDPOINT_TOKEN": self.reveal.token,
            },
        });
        json!({"mcpServers": {"switchboard": server}})
    }
}
