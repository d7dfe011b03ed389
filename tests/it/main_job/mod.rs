//! Vend a narrow lane, deliver, ring, claim, complete.

mod clients;
