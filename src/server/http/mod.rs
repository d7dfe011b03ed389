//! What every transport needs of HTTP: bounded connections and bodies, the request's id, the
//! client's address, bearer tokens, and errors as responses.

mod client_ip;
mod connections;
mod context;
mod headers;
mod listener;
mod response;
mod share;
mod socket;
mod upload;

pub use client_ip::ClientIp;
pub use context::{in_this_request, name_request, request_id};
pub use headers::{bearer, header_text};
pub use listener::listen;
pub use response::{challenge, json_response, refusal, status_of};
pub use share::Share;
pub use upload::{LARGEST_CALL, LARGEST_PROPOSAL, Upload, too_large};
