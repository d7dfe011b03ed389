//! The fleet as a picture: webhooks and schedules, their rules, the endpoints that those feed, and
//! the repositories in which the endpoints act.
//!
//! The server sorts boxes into columns, and each box names the boxes that it leads to. The browser
//! lays them out, and `assets/wires.js` joins them. A box also says in words where it leads, so the
//! page can be read without the wires.
//!
//! Choosing an endpoint lights up its exposure, as the API reports it.

mod boxes;
mod choice;
mod islands;
mod page;

pub use page::show;
