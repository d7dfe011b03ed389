//! The reserve of disk space.
//!
//! On a full disk nothing can be written, not even a completion or a revocation. So new work is
//! refused while some space is still free, and the rest is left for finishing what was accepted.

use crate::{
    base::{Code, Result},
    db::Db,
};

const LARGEST_DEFAULT_RESERVE: u64 = 512 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiskState {
    /// Also the state of a PostgreSQL server's disk, which a node cannot see, until a write fails.
    Ok,
    /// Only the reserve is left, so deliveries are refused.
    Low { free_bytes: u64, reserve_bytes: u64 },
    /// Writes are failing.
    Full,
}

pub struct Space {
    pub free_bytes: u64,
    reserve_bytes: u64,
}

pub struct Disk<'a> {
    pub(super) db: &'a Db,
    /// The operator's choice of reserve, in MiB.
    pub(super) reserve_mib: Option<u64>,
}

impl Disk<'_> {
    pub fn state(&self) -> DiskState {
        if self.db.is_disk_full() {
            return DiskState::Full;
        }
        self.state_after_writing(0)
    }

    /// Refuses new work of this size unless it leaves the reserve untouched.
    pub fn require_room_for(&self, bytes: usize) -> Result<()> {
        // A value is written twice: to the write-ahead log, and then to the database file.
        if self.state_after_writing(2 * bytes as u64) == DiskState::Ok {
            return Ok(());
        }
        Err(Code::Unavailable.because("the server's disk is nearly full; send this again later"))
    }

    /// `None` if the database is not on this machine.
    pub fn space(&self) -> Option<Space> {
        let disk = rustix::fs::statvfs(self.db.file()?).ok()?;
        let capacity = disk.f_blocks.saturating_mul(disk.f_frsize);
        let reserve_bytes = match self.reserve_mib {
            Some(mib) => mib.saturating_mul(1 << 20),
            None => LARGEST_DEFAULT_RESERVE.min(capacity / 5),
        };
        Some(Space {
            free_bytes: disk.f_bavail.saturating_mul(disk.f_frsize),
            reserve_bytes,
        })
    }

    fn state_after_writing(&self, bytes: u64) -> DiskState {
        match self.space() {
            Some(space) if space.free_bytes.saturating_sub(bytes) < space.reserve_bytes => {
                DiskState::Low {
                    free_bytes: space.free_bytes,
                    reserve_bytes: space.reserve_bytes,
                }
            }
            _ => DiskState::Ok,
        }
    }
}
