//! The quarantine, where a delivery waits for the operator.
//!
//! No agent can claim a quarantined delivery, and no verb acts on one. It leaves only when it has a
//! todo or is discarded, so a release that would make no todo is refused. The one exception is a
//! stranger's delivery, which expires: anyone can cause one, and that must not fill the disk.

mod add;
mod alerts;
mod discard;
mod list;
mod quarantined;
mod release;
mod trust;

pub use add::add;
pub use discard::{DiscardDelivery, Discarded, discard_delivery};
pub use list::{ListQuarantined, QuarantinePage, QuarantinedDelivery, list_quarantined};
pub use release::{ReleaseDelivery, Released, release_delivery};
pub use trust::{TrustDelivery, trust_delivery};
