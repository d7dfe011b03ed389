//! The server's log.

use std::io::{self, IsTerminal};

use tracing_subscriber::{
    Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt,
};

use crate::node::{LogFormat, Settings};

pub fn start(settings: &Settings) {
    let lines = fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let lines = match settings.log_format {
        LogFormat::Text => lines.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines
            .json()
            .flatten_event(true)
            .with_span_list(false)
            .boxed(),
    };
    // At debug level the libraries would log whole queries and requests.
    let only_our_own = Targets::new().with_target("switchboard", settings.log_level);
    tracing_subscriber::registry()
        .with(lines)
        .with(only_our_own)
        .init();
}
