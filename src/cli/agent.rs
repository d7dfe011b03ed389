//! A worker's client: MCP with the endpoint's own credential, and never the operator's.

use std::path::PathBuf;

use reqwest::{Method, RequestBuilder};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::Url;

use super::{
    Failure, Outcome,
    api::{self, variable},
    env_file,
};
use crate::{
    access::{Grant, Verb},
    base::{Code, Secret},
};

/// Where an endpoint's URL and key come from: these flags, else the env file, else the environment.
#[derive(Debug, Clone, clap::Args)]
#[command(
    next_help_heading = "Endpoint (default: SWITCHBOARD_MCP_URL and SWITCHBOARD_ENDPOINT_TOKEN)"
)]
pub struct AgentFlags {
    /// A file that `endpoint vend --env-file` wrote
    #[arg(long, value_name = "FILE")]
    pub env_file: Option<PathBuf>,
    /// The endpoint's MCP URL, or the server's URL with --slug
    #[arg(long)]
    url: Option<String>,
    /// The endpoint's key; other users of this machine can see arguments
    #[arg(long)]
    key: Option<Secret>,
    /// The endpoint's slug
    #[arg(long)]
    slug: Option<String>,
}

#[derive(Clone)]
pub struct AgentClient {
    pub url: Url,
    pub token: Secret,
    http: reqwest::Client,
}

impl AgentFlags {
    /// Reads the env file anew each time.
    pub fn connect(&self) -> Outcome<AgentClient> {
        let file = self.env_file.as_deref().map(env_file::read).transpose()?;
        // A file stands alone, so that its key cannot go to a URL left in the environment.
        let setting = |names: [&str; 2]| {
            names.into_iter().find_map(|name| {
                file.as_ref()
                    .map_or_else(|| variable(name), |file| file.get(name).cloned())
            })
        };
        let missing = |name| {
            Failure::Usage(match &self.env_file {
                Some(path) => format!(
                    "{} does not set {name}; `switchboard endpoint rotate REF --env-file FILE` writes one",
                    path.display()
                ),
                None => format!(
                    "this command works as an endpoint: set {name} or pass --env-file (the operator's view takes --endpoint REF)"
                ),
            })
        };
        let url = self
            .url
            .clone()
            .or_else(|| setting([env_file::URL, "SWITCHBOARD_URL"]))
            .ok_or_else(|| missing(env_file::URL))?;
        let token = self
            .key
            .clone()
            .or_else(|| setting([env_file::TOKEN, "SWITCHBOARD_API_KEY"]).map(Secret::from));
        let url = match (&self.slug, url.trim_end_matches('/').rsplit_once("/mcp/")) {
            (Some(slug), Some((base, _))) => format!("{base}/mcp/{slug}"),
            (Some(slug), None) => format!("{}/mcp/{slug}", url.trim_end_matches('/')),
            (None, Some(_)) => url,
            (None, None) => {
                return Err(Failure::Usage(
                    "the URL names no endpoint; use its MCP URL (…/mcp/SLUG) or add --slug".into(),
                ));
            }
        };
        let url = api::parse_url(&url)?;
        let token = token.ok_or_else(|| missing(env_file::TOKEN))?;
        if !token.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Failure::Usage(
                "the endpoint's key holds a space, a curly quote or the like; copy it again".into(),
            ));
        }
        Ok(AgentClient {
            token,
            http: api::http_client(&url)?,
            url,
        })
    }
}

impl AgentClient {
    pub fn request(&self, method: Method) -> RequestBuilder {
        let request = self
            .http
            .request(method, self.url.clone())
            .bearer_auth(self.token.expose());
        request.header("accept", "application/json, text/event-stream")
    }

    /// A verb's result, or its error as a refusal with the same code.
    pub async fn call(&self, verb: Verb, arguments: &impl Serialize) -> Outcome<Value> {
        self.call_as(verb, arguments).await
    }

    /// The same, read straight into `T`, which can leave a payload unparsed.
    pub async fn call_as<T: DeserializeOwned>(
        &self,
        verb: Verb,
        arguments: &impl Serialize,
    ) -> Outcome<T> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Called<T> {
            structured_content: Option<T>,
            content: Value,
        }
        let called: Called<T> = self
            .ask("tools/call", json!({"name": verb, "arguments": arguments}))
            .await?;
        called.structured_content.ok_or_else(|| {
            let text = called.content[0]["text"].as_str().unwrap_or_default();
            let coded = text.split_once(": ").and_then(|(code, message)| {
                Some(
                    serde_json::from_value::<Code>(code.into())
                        .ok()?
                        .because(message),
                )
            });
            coded.unwrap_or_else(|| Code::Internal.because(text)).into()
        })
    }

    /// What this credential may call now.
    pub async fn verbs(&self) -> Outcome<Grant> {
        let listed: Value = self.ask("tools/list", json!({})).await?;
        let tools = listed["tools"].as_array().into_iter().flatten();
        Ok(tools
            .filter_map(|tool| tool["name"].as_str()?.parse::<Verb>().ok())
            .collect())
    }

    async fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> Outcome<T> {
        #[derive(Deserialize)]
        struct Answer<T> {
            result: Option<T>,
            #[serde(default)]
            error: Value,
        }
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let response =
            crate::client::http::send(&self.url, self.request(Method::POST).json(&request)).await?;
        let Answer { result, error } = response
            .json()
            .await
            .map_err(|e| api::unreachable(&self.url, &e))?;
        result.ok_or_else(|| {
            Code::Internal
                .because(error["message"].as_str().unwrap_or_default())
                .into()
        })
    }
}
