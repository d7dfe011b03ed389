//! What every transport needs of HTTP: the request's id, the client's address, bounded bodies,
//! bearer tokens, and errors as responses.

mod client_ip;
mod context;
mod headers;
mod response;
mod share;
mod upload;

pub use client_ip::ClientIp;
pub use context::{Context, name_request, request_id};
pub use headers::{bearer, header_text};
pub use response::{challenge, json_response, refusal, status_of};
pub use share::Share;
pub use upload::{LARGEST_CALL, Upload, too_large};
