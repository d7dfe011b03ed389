//! The flags that say which endpoint a worker's command acts as. Such a command uses the endpoint's
//! own credential, and never the operator's.

use std::path::{Path, PathBuf};

use super::{
    env_file::EnvFile,
    failure::{Failure, Outcome},
};
use crate::{
    base::Secret,
    client::{AgentClient, http, variable, variables},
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

const URL_NAMES: [&str; 2] = [variables::MCP_URL, variables::URL];
const KEY_NAMES: [&str; 2] = [variables::ENDPOINT_TOKEN, variables::API_KEY];

impl AgentFlags {
    /// Whether the user has named an endpoint. `SWITCHBOARD_URL` alone names none, since the
    /// operator sets it too.
    pub fn is_given(&self) -> bool {
        let has_flag = self.env_file.is_some()
            || self.url.is_some()
            || self.key.is_some()
            || self.slug.is_some();
        let names = [
            variables::MCP_URL,
            variables::ENDPOINT_TOKEN,
            variables::API_KEY,
        ];
        has_flag || names.iter().any(|name| variable(name).is_some())
    }

    pub fn connect(&self) -> Outcome<AgentClient> {
        let source = match &self.env_file {
            Some(path) => Source::File(EnvFile::read(path)?),
            None => Source::Environment,
        };
        let url = match &self.url {
            Some(url) => self.mcp_url(url).map_err(Failure::Usage)?,
            None => source.parse(URL_NAMES, |url| self.mcp_url(url))?,
        };
        let key = match &self.key {
            Some(key) => parse_key(key.expose()).map_err(Failure::Usage)?,
            None => source.parse(KEY_NAMES, parse_key)?,
        };
        Ok(AgentClient::new(&url, key)?)
    }

    /// Connects with what the env file holds now. A pipe cannot be read again, so it gives `None`.
    pub fn reconnect(&self) -> Option<AgentClient> {
        if !self.env_file.as_deref().is_some_and(Path::is_file) {
            return None;
        }
        self.connect().ok()
    }

    /// `url` is an endpoint's or a server's. `--slug` replaces any slug that it has.
    fn mcp_url(&self, url: &str) -> Result<String, String> {
        let trimmed = url.trim_end_matches('/');
        let mcp_url = match (&self.slug, trimmed.rsplit_once("/mcp/")) {
            (Some(slug), Some((server, _))) => format!("{server}/mcp/{slug}"),
            (Some(slug), None) => format!("{trimmed}/mcp/{slug}"),
            (None, Some(_)) => url.to_owned(),
            (None, None) => {
                let cause = "the URL names no endpoint; use its MCP URL (…/mcp/SLUG) or add --slug";
                return Err(cause.into());
            }
        };
        http::parse_url(&mcp_url).map_err(|error| error.to_string())?;
        Ok(mcp_url)
    }
}

fn parse_key(key: &str) -> Result<Secret, String> {
    if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        let cause = "the endpoint's key holds a space, a curly quote or the like; copy it again";
        return Err(cause.into());
    }
    Ok(key.to_owned().into())
}

/// A file stands alone, so that its key cannot go to a URL that was left in the environment.
enum Source {
    File(EnvFile),
    Environment,
}

impl Source {
    /// Parses the first of these settings that has a value. A fault in a file names its line.
    fn parse<T>(&self, names: [&str; 2], parse: impl Fn(&str) -> Result<T, String>) -> Outcome<T> {
        for name in names {
            if let Some(value) = self.get(name) {
                return parse(&value).map_err(|cause| self.fault(name, cause));
            }
        }
        Err(self.missing(names[0]))
    }

    fn get(&self, name: &str) -> Option<String> {
        match self {
            Self::File(file) => file.get(name).map(str::to_owned),
            Self::Environment => variable(name),
        }
    }

    fn fault(&self, name: &str, cause: String) -> Failure {
        match self {
            Self::File(file) => Failure::Usage(format!("{}: {cause}", file.place_of(name))),
            Self::Environment => Failure::Usage(cause),
        }
    }

    fn missing(&self, name: &str) -> Failure {
        Failure::Usage(match self {
            Self::File(file) => format!(
                "{} does not set {name}; \
                 `switchboard endpoint rotate REF --env-file FILE` writes one",
                file.place_of(name)
            ),
            Self::Environment => format!(
                "this command works as an endpoint: set {name} or pass --env-file \
                 (the operator's view takes --endpoint REF)"
            ),
        })
    }
}
