//! Managing notify hooks.
