//! Polling a forge for what has happened, and asking it to deliver again what failed.

mod happenings;
mod kills;
mod redelivery;
mod scene;
mod strangers;
mod test_forges;
mod trouble;
