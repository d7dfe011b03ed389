//! The SQL of signing in and of OAuth, with one file for each table. Statements that change
//! `credentials` or `owners` are in `access::store`.
//!
//! Statements that forget expired rows skip those that another job has locked, so that they never
//! wait and cannot deadlock.

pub mod clients;
pub mod consents;
pub mod device_requests;
pub mod fleets;
pub mod login_links;
pub mod members;
pub mod people;
pub mod refresh_tokens;
pub mod sent_forms;
pub mod sessions;
pub mod sign_ins;
