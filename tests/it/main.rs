//! Every test here runs the real binary: on SQLite, or on PostgreSQL when `TEST_DATABASE_URL` is set.

mod harness;

mod accounts;
mod fleet;
mod fleet_file;
mod forges;
mod hooks;
mod least_privilege;
mod main_job;
mod operations;
mod polling;
mod runner;
mod story;
mod surface;
mod teams;
mod web;
mod webhooks;
mod workers;
