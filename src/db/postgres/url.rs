//! Reading a PostgreSQL URL.
//!
//! The driver knows only some of libpq's parameters, and hosts and other tools add their own. Each
//! parameter is taken out for the TLS set-up, translated, dropped as harmless, refused with a
//! reason, or left for the driver. The `url` crate is of no use here, as it refuses a list of hosts.

use tokio_postgres::{Config, config::Host};

use super::{errors::describe, tls::SslMode};
use crate::base::{Error, Result, Secret};

pub struct ParsedUrl {
    pub config: Config,
    pub ssl_mode: Option<SslMode>,
    pub ssl_root_cert: Option<String>,
}

impl ParsedUrl {
    pub fn parse(url: &Secret) -> Result<Self> {
        let (address, query) = split_query(url.expose());
        if address.matches('@').count() > 1 {
            return Err(wrong("write an @ in the user name or password as %40"));
        }

        let mut ssl_mode = None;
        let mut ssl_root_cert = None;
        let mut for_driver = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = decode(pair);
            match (name.as_str(), value.as_str()) {
                ("sslmode", _) => ssl_mode = Some(SslMode::parse(&value)?),
                ("sslrootcert", _) => ssl_root_cert = Some(value),
                // A primary that takes no writes would be of no use.
                ("target_session_attrs", "primary") | ("targetServerType", "primary") => {
                    for_driver.push("target_session_attrs=read-write".to_owned());
                }
                _ if is_harmless(&name, &value) => {}
                _ => {
                    refuse_unsupported(&name, &value)?;
                    for_driver.push(pair.replace('@', "%40"));
                }
            }
        }

        let config = format!("{address}?{}", for_driver.join("&"))
            .parse()
            .map_err(|error| wrong(&format!("{}; correct or remove it", describe(&error))))?;
        Ok(Self {
            config,
            ssl_mode,
            ssl_root_cert,
        })
    }

    pub fn is_unix_socket(&self) -> bool {
        let is_socket = |host: &Host| matches!(host, Host::Unix(_));
        self.config.get_hostaddrs().is_empty() && self.config.get_hosts().iter().all(is_socket)
    }
}

fn wrong(why: &str) -> Error {
    Error::invalid(format!("the database URL is wrong: {why}"))
}

/// Splits off the query. A password may hold a `?`, and a parameter an `@`.
fn split_query(url: &str) -> (&str, &str) {
    let Some((address, query)) = url.split_once('?') else {
        return (url, "");
    };
    let has_path = address.matches('/').count() > 2;
    let is_in_password = !has_path && !address.contains('@') && query.contains('@');
    if !is_in_password {
        return (address, query);
    }
    let host_start = url.find('@').unwrap_or_default();
    match url[host_start..].find('?') {
        Some(mark) => (&url[..host_start + mark], &url[host_start + mark + 1..]),
        None => (url, ""),
    }
}

/// Unlike in a form, a plus sign stands for itself.
fn decode(pair: &str) -> (String, String) {
    let pair = pair.replace('+', "%2B");
    let mut pairs = url::form_urlencoded::parse(pair.as_bytes()).into_owned();
    pairs.next().unwrap_or_default()
}

/// Whether a parameter asks for what is done anyway, or concerns only another tool's own pool.
fn is_harmless(name: &str, value: &str) -> bool {
    match name {
        "schema" | "currentSchema" => value == "public",
        "gssencmode" => matches!(value, "disable" | "prefer"),
        "client_encoding" => value.replace('-', "").eq_ignore_ascii_case("utf8"),
        "sslsni" => value == "1",
        "sslcompression" => value == "0",
        "connection_limit" | "fallback_application_name" | "supa" | "uselibpqcompat" => true,
        _ => name == "pool" || name.starts_with("pool_"),
    }
}

fn refuse_unsupported(name: &str, value: &str) -> Result<()> {
    let why = match (name, value) {
        ("target_session_attrs", "standby" | "prefer-standby" | "read-only") => {
            "Switchboard must write; use target_session_attrs=primary"
        }
        ("ssl" | "sslaccept", _) => {
            "tools disagree on what ssl= means; use sslmode=verify-full, require or disable"
        }
        ("sslcert" | "sslkey" | "sslpassword" | "sslidentity", _) => {
            "client certificates are not supported; use a password"
        }
        ("schema" | "currentSchema" | "search_path", _) => {
            "to choose a schema, use options=-csearch_path%3DNAME"
        }
        ("pgbouncer", _) => {
            "pgbouncer=true marks a pooler in transaction mode; use the direct or session-mode URL"
        }
        _ => return Ok(()),
    };
    Err(wrong(why))
}

#[cfg(test)]
mod tests {
    use tokio_postgres::config::TargetSessionAttrs;

    use super::*;

    fn parse(url: &str) -> Result<ParsedUrl> {
        ParsedUrl::parse(&url.to_owned().into())
    }

    #[test]
    fn primary_is_a_session_that_can_write() {
        let url = parse("postgres://ada@one,two:5433/app?target_session_attrs=primary").unwrap();
        assert_eq!(
            url.config.get_target_session_attrs(),
            TargetSessionAttrs::ReadWrite
        );
        assert_eq!(url.config.get_ports(), [5432, 5433]);
    }

    #[test]
    fn the_parameters_of_hosts_and_other_tools_are_taken() {
        for query in [
            "sslmode=require&channel_binding=require&options=endpoint%3Dep-1",
            "schema=public&connection_limit=5&pool_timeout=10",
            "sslmode=require&supa=base-pooler.x",
            "sslmode=no-verify",
            "gssencmode=disable&client_encoding=UTF-8&",
        ] {
            let url = parse(&format!("postgres://ada:secret@db/app?{query}"));
            assert_eq!(url.unwrap().config.get_dbname(), Some("app"), "{query}");
        }
    }

    #[test]
    fn a_question_mark_may_be_in_a_password_and_an_at_sign_in_a_parameter() {
        let url = parse("postgres://ada:who?me@db/app?sslmode=disable").unwrap();
        assert_eq!(url.config.get_password(), Some(&b"who?me"[..]));
        assert_eq!(url.ssl_mode, Some(SslMode::Disable));

        let url = parse("postgres://db/app?user=ada@server&password=x").unwrap();
        assert_eq!(url.config.get_user(), Some("ada@server"));
    }

    #[test]
    fn what_cannot_work_is_refused_with_the_fix_and_without_the_password() {
        for (rest, fix) in [
            ("@db/app?target_session_attrs=standby", "=primary"),
            ("@db/app?ssl=true", "use sslmode="),
            ("@db/app?sslcert=me.crt", "use a password"),
            ("@db/app?schema=other", "search_path"),
            ("@db/app?pgbouncer=true", "direct"),
            ("@db/app?colour=red", "colour"),
            ("@more@db/app", "%40"),
        ] {
            let error = parse(&format!("postgres://ada:hunter2{rest}"))
                .err()
                .unwrap();
            assert!(error.cause.contains(fix), "{rest}: {error}");
            assert!(!error.cause.contains("hunter2"));
        }
    }
}
