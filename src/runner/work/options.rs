//! What `work` is asked to do.

use std::path::PathBuf;

use crate::{
    base::{Error, Result, text::entries},
    runner::{
        agents,
        gateway::{self, ModelApi},
    },
    todos::{ClaimOptions, PayloadOptions},
    work_options::WorkOptions,
};

/// What `work` must keep from its commands, beyond what it finds by itself.
#[derive(Default)]
pub struct Secrets {
    pub files: Vec<PathBuf>,
    /// The names of variables.
    pub variables: Vec<String>,
    /// No variable that holds one of these is passed to a command.
    pub values: Vec<String>,
}

/// When `work` stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// After one todo.
    Once,
    /// When no todo is ready.
    Drain,
    /// On a signal.
    Service,
}

impl Mode {
    pub fn of(options: &WorkOptions) -> Self {
        if options.once {
            Self::Once
        } else if options.drain {
            Self::Drain
        } else {
            Self::Service
        }
    }
}

/// Checks all that can be checked without looking at this machine.
pub fn check_options(options: &WorkOptions) -> Result<()> {
    options.check()?;
    gateway_settings(options)?;
    Ok(())
}

/// Refuses a sandbox on a system that has none. `system` is named as by [`std::env::consts::OS`].
pub fn check_system(options: &WorkOptions, system: &str) -> Result<()> {
    if system == "linux" || !options.is_sandboxed() {
        return Ok(());
    }
    let without_sandbox = match options.agent {
        Some(_) => "the agent has no shell and no files",
        None => "the command can do all that you can",
    };
    Err(Error::invalid(format!(
        "the sandbox needs Linux, and this is {system}; run `work` in a Linux virtual machine, \
         which can reach a server anywhere. With --no-sandbox it runs here, and {without_sandbox}"
    )))
}

pub fn gateway_settings(options: &WorkOptions) -> Result<gateway::Settings> {
    let mut allowed_hosts = Vec::new();
    for host in entries(&options.allow_host) {
        allowed_hosts.push(
            host.parse()
                .map_err(|error: Error| error.in_field("allow_host"))?,
        );
    }
    Ok(gateway::Settings {
        model_api: model_api(options).map_err(|error| error.in_field("model_api"))?,
        allowed_hosts,
        max_tokens: options.max_tokens,
    })
}

fn model_api(options: &WorkOptions) -> Result<Option<ModelApi>> {
    let implied = options
        .agent
        .map(|agent| agents::preset_of(agent).provider());
    let Some(written) = &options.model_api else {
        return Ok(implied.map(ModelApi::of));
    };
    let model_api: ModelApi = written.parse()?;
    if let Some(provider) = implied
        && provider != model_api.provider
    {
        return Err(Error::invalid(format!("this agent speaks only {provider}")));
    }
    Ok(Some(model_api))
}

pub fn claim_options(options: &WorkOptions) -> ClaimOptions {
    let mut payload = PayloadOptions {
        payload_fields: None,
        payload_view: options.view,
    };
    if !options.fields.is_empty() {
        payload.payload_fields = Some(options.fields.clone());
    }
    ClaimOptions {
        lease_ttl_seconds: options.lease_ttl.map(|span| span.0),
        claimant: Some(options.claimant.clone().unwrap_or_else(host_and_process)),
        delegate: Some(true),
        payload,
        ..ClaimOptions::default()
    }
}

fn host_and_process() -> String {
    let host = whoami::hostname().unwrap_or_else(|_| "localhost".into());
    format!("{host}:{}", std::process::id())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sandbox_needs_linux() {
        for (table, is_refused) in [
            ("command = ['x']", false),
            ("command = ['x']\nsandbox = true", true),
            ("agent = 'claude'", true),
            ("agent = 'claude'\nsandbox = false", false),
        ] {
            let options: WorkOptions = toml::from_str(table).unwrap();
            assert!(check_system(&options, "linux").is_ok(), "{table}");
            let on_macos = check_system(&options, "macos");
            assert_eq!(on_macos.is_err(), is_refused, "{table}");
            if let Err(error) = on_macos {
                assert!(error.message().contains("needs Linux, and this is macos"));
            }
        }
    }
}
