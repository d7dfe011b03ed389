//! The rules of the OAuth server.

mod connected;

pub use connected::{ConnectedClient, DisconnectClient, connected_clients, disconnect_client};
