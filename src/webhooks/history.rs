//! Listing and reading stored deliveries.
