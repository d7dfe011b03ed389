//! The fleet as one file: reading it, comparing it with the server, and applying it.
//!
//! One set of types, the *specs*, describes an object in the file's own words. A file is read into
//! specs and *normalized*, and the server's objects are described by the same specs. So a
//! difference is an inequality, and an export is the server's specs, written out.
//!
//! Each part uses only those above it.
//!
//! | Part | Job |
//! |---|---|
//! | `file` | The specs, and the way from TOML to them. It needs no server |
//! | `check` | Compiling a file's rules and running its tests |
//! | `starter` | The file and the prompts that `init` writes |
//! | `store` | What the last apply left |
//! | `managed` | Listing that for the operator |
//! | `inventory` | The server's objects, as specs |
//! | `plan` | Matching the two sides, and saying what would change and what that widens |
//! | `apply` | Making the changes, in one transaction, by the operations that the CLI uses |
//! | `export` | Writing the server's objects as a file |

mod apply;
mod check;
mod export;
mod file;
mod inventory;
mod managed;
mod plan;
pub mod starter;
mod store;

pub use apply::{Applied, ApplyFleet, Installed, NewSecrets, apply, install};
pub use check::{Checked, check};
pub use export::{Exported, export};
pub use file::{FleetFile, Kind, SecretPlace, schema};
pub use managed::{ManagedObjects, list_managed};
pub use plan::{Change, ChangeAction, Listed, Plan, PlanFleet, plan};
pub use store::ManagedObject;
