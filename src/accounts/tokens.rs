//! Operator tokens, for scripts.
