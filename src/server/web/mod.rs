//! The operator's pages.
//!
//! A handler takes a [`visit::Visit`], which only a signed-in person's request can make. It calls
//! the API's own routes through that, and fills a template. So a page holds no rule of its own, and
//! needs the same authority as the route that it stands for.
//!
//! A page is live if it marks a region `data-live`. The script then fetches the whole page again and
//! patches that region, so everything has one rendering.

mod action;
mod action_list;
mod action_preview;
mod action_words;
mod assets;
mod board;
mod bulk;
mod can;
mod chart;
mod choices;
mod confirm;
mod connections;
mod day_chart;
mod diff;
mod done;
mod endpoint;
mod endpoint_list;
mod events;
mod excerpt;
mod field_label;
mod findings;
mod form;
mod format;
mod history;
mod home;
mod hooks;
mod key;
mod leftovers;
mod links;
mod log;
mod managed;
mod markdown;
mod members;
mod names;
mod page;
mod picture;
mod push;
mod quarantine;
mod repeats;
mod reroute;
mod revelation;
mod router;
mod rules;
mod schedules;
mod story;
mod term_fields;
mod term_merge;
mod terms;
mod todo_forms;
mod todos;
mod tokens;
mod trace;
mod transfer;
mod usage;
mod verbs;
mod visit;
mod webhook_creation;
mod webhook_forms;
mod webhooks;

pub use page::{PageError, render};
pub use repeats::carry_out_once;
pub use router::routes;
pub use verbs::Verbs;
