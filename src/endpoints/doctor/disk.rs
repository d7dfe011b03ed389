//! The database's disk, when it is low or full.

use super::finding::{Finding, Kind};
use crate::node::{DiskState, Node};

pub(super) fn examine(node: Node) -> Option<Finding> {
    let finding = match node.disk().state() {
        DiskState::Ok => return None,
        DiskState::Low {
            free_bytes,
            reserve_bytes,
        } => {
            let summary = format!(
                "The database's disk is nearly full: {} MiB are free, and the reserve is {} MiB",
                free_bytes >> 20,
                reserve_bytes >> 20
            );
            Finding::new(Kind::DiskLow, summary)
                .advise("New deliveries are refused, while work that was accepted goes on")
        }
        DiskState::Full => Finding::new(Kind::DiskFull, "The database's disk is full".into())
            .advise("Nothing can be stored: no delivery, claim or revocation"),
    };
    let mut finding = finding
        .advise("Free some space or enlarge the disk, and the server goes on by itself")
        .advise("A shorter SWITCHBOARD_RETENTION keeps the database smaller");
    finding.fix = "df -h  # on the database's machine".into();
    Some(finding)
}
