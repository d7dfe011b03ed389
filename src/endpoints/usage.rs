//! Verbs held against verbs used.
