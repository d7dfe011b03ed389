//! What a credential of an endpoint can reach, and what stays live when it ends.
