//! Vend a narrow endpoint, deliver, ring, claim, complete.

mod bad_input;
mod batches;
mod clients;
mod doorbell;
mod durability;
mod intake;
mod leases;
mod mcp;
mod model;
mod payloads;
mod row_locks;
mod serve;
mod subject_model;
mod subjects;
mod vend;
