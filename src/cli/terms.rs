//! The flags that `endpoint vend` and `endpoint edit` share.

use clap::ValueEnum;

use super::{Failure, Outcome};
use crate::{
    access::{Budget, Grant, View},
    base::{Span, text::entries},
    endpoints::Changes,
};

/// A flag's value, or the word that resets the setting.
#[derive(Debug, Clone)]
struct Setting<T>(Option<T>);

fn setting<T>(text: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Setting<T>, String> {
    let text = text.trim();
    match ["none", "default", "never"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word))
    {
        true => Ok(Setting(None)),
        false => parse(text).map(|value| Setting(Some(value))),
    }
}

pub fn span(text: &str) -> Result<Span, String> {
    Span::try_from(text.to_owned())
}

fn duration(text: &str) -> Result<Setting<Span>, String> {
    setting(text, span)
}

fn number(text: &str) -> Result<Setting<i64>, String> {
    setting(text, |text| {
        text.parse()
            .map_err(|_| "write a whole number, or none".into())
    })
}

fn budget(text: &str) -> Result<Setting<Budget>, String> {
    setting(text, |text| {
        let parts = text
            .split_once('/')
            .and_then(|(claims, window)| Some((claims.trim().parse().ok()?, window.trim())));
        let (claims, window) = parts.ok_or("write claims/duration, such as 100/1d, or none")?;
        Ok(Budget {
            claims,
            window_seconds: span(window)
                .or_else(|e| span(&format!("1{window}")).map_err(|_| e))?
                .0,
        })
    })
}

fn view(text: &str) -> Result<Setting<View>, String> {
    View::from_str(text.trim(), true)
        .map(|view| Setting(Some(view)))
        .or_else(|_| setting(text, |_| Err("write full, brief or none".into())))
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Terms")]
pub struct TermFlags {
    /// Length of a claim that names none: 1m to 1d, or `default` (5m)
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    lease_ttl: Option<Setting<Span>>,
    /// Lifetime from now, or `never`
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    ttl: Option<Setting<Span>>,
    /// Webhooks that the endpoint may create itself; needs create_webhook
    #[arg(long, value_name = "N")]
    webhook_max: Option<i64>,
    /// Sources that those webhooks may have
    #[arg(long, value_name = "LIST")]
    source_types: Vec<String>,
    /// The only URLs that the endpoint may replay to, or `none`
    #[arg(long, value_name = "URL")]
    replay_target: Vec<String>,
    /// The endpoints that this one may hand work to, or `none`
    #[arg(long, value_name = "REF")]
    handoff_to: Vec<String>,
    /// Most todos claimed at once, or `none`
    #[arg(long, value_name = "N", value_parser = number)]
    max_in_flight: Option<Setting<i64>>,
    /// Most claims in a rolling window, such as 100/1d, or `none`
    #[arg(long, value_name = "N/DURATION", value_parser = budget)]
    budget: Option<Setting<Budget>>,
    /// View of a call that names none: full, brief or none
    #[arg(long, value_name = "VIEW", value_parser = view)]
    payload_view: Option<Setting<View>>,
    /// Attempts before a dead letter, or `default` (5)
    #[arg(long, value_name = "N", value_parser = number)]
    max_attempts: Option<Setting<i64>>,
    /// Time without a completion after which a queue is stalled, or `default` (2h)
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    stall_after: Option<Setting<Span>>,
}

impl TermFlags {
    pub fn changes(self) -> Changes {
        let seconds =
            |flag: Option<Setting<Span>>| flag.map(|Setting(span)| span.map(|span| span.0));
        let whole_list = |list: Vec<String>| {
            given(list).map(|list| {
                list.into_iter()
                    .filter(|entry| !entry.eq_ignore_ascii_case("none"))
                    .collect()
            })
        };
        Changes {
            default_lease_ttl_seconds: seconds(self.lease_ttl),
            ttl: self.ttl.map(|Setting(span)| span.map(String::from)),
            webhook_max: self.webhook_max,
            source_types: given(self.source_types),
            replay_targets: whole_list(self.replay_target),
            handoff_to: whole_list(split(&self.handoff_to)),
            max_in_flight: self.max_in_flight.map(|flag| flag.0),
            claim_budget: self.budget.map(|flag| flag.0),
            payload_view: self.payload_view.map(|flag| flag.0),
            max_attempts: self.max_attempts.map(|flag| flag.0),
            stall_after_seconds: seconds(self.stall_after),
        }
    }
}

/// A repeatable flag's values, if it was used.
pub fn given(list: Vec<String>) -> Option<Vec<String>> {
    Some(list).filter(|list| !list.is_empty())
}

/// Repeated and comma-separated values as one list. A value with no entry stays, for the server to refuse.
pub fn split(lists: &[String]) -> Vec<String> {
    let each = |list: &String| {
        given(entries(&[list]).map(Into::into).collect()).unwrap_or_else(|| vec![list.clone()])
    };
    lists.iter().flat_map(each).collect()
}

/// The grant that a verb flag names, if it was used.
pub fn grant(lists: &[String]) -> Outcome<Option<Grant>> {
    (!lists.is_empty())
        .then(|| Grant::resolve(lists))
        .transpose()
        .map_err(Failure::usage)
}
