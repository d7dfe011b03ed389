//! Moving an endpoint's webhooks and unfinished todos to another.
