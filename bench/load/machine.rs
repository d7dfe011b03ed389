//! What Linux says of the machine and of a process.

use std::fs;

use rustix::process::{Resource, getrlimit, setrlimit};

use crate::http::between;

const TICKS_PER_SECOND: f64 = 100.0;

pub fn raise_open_file_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    setrlimit(Resource::Nofile, limit).unwrap();
}

/// Names the processor. Checking a signature is several times faster with SHA instructions.
pub fn processor() -> String {
    let facts = fs::read_to_string("/proc/cpuinfo").unwrap();
    let model = between(&facts, "model name\t: ", '\n').unwrap_or("unknown");
    let has_sha = facts.contains(" sha_ni") || facts.contains(" sha2");
    let with = if has_sha { "with" } else { "without" };
    format!("{model}, {with} SHA instructions")
}

/// The machine's processor time since it started, in ticks.
pub struct MachineTime {
    /// What a hypervisor gave to others.
    stolen: f64,
    total: f64,
}

impl MachineTime {
    pub fn now() -> Self {
        let stat = fs::read_to_string("/proc/stat").unwrap();
        let columns = stat.split_whitespace().skip(1).take(8);
        let ticks: Vec<f64> = columns.map(|column| column.parse().unwrap()).collect();
        Self {
            stolen: ticks[7],
            total: ticks.iter().sum(),
        }
    }

    pub fn percent_stolen_since(&self) -> f64 {
        let now = Self::now();
        100.0 * (now.stolen - self.stolen) / (now.total - self.total)
    }
}

pub struct Process {
    pub id: u32,
}

impl Process {
    pub fn this() -> Self {
        Self {
            id: std::process::id(),
        }
    }

    pub fn memory_mb(&self) -> f64 {
        megabytes(&self.read("status"), "VmRSS:")
    }

    pub fn peak_memory_mb(&self) -> f64 {
        megabytes(&self.read("status"), "VmHWM:")
    }

    /// What its children hold of their own. They share their code with it.
    pub fn children_mb(&self) -> f64 {
        let parent_line = format!("\nPPid:\t{}\n", self.id);
        let mut total = 0.0;
        for entry in fs::read_dir("/proc").unwrap().flatten() {
            let status = fs::read_to_string(entry.path().join("status")).unwrap_or_default();
            if status.contains(&parent_line) {
                total += megabytes(&status, "RssAnon:");
            }
        }
        total
    }

    /// The processor time of this process, and of the children that it has waited for.
    pub fn cpu_seconds(&self) -> f64 {
        let stat = self.read("stat");
        let user_and_system = stat.split(' ').skip(13).take(4);
        let ticks = user_and_system.map(|ticks| ticks.parse::<f64>().unwrap());
        ticks.sum::<f64>() / TICKS_PER_SECOND
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.id)).unwrap()
    }
}

/// Reads a line such as `VmRSS:  1234 kB`.
fn megabytes(status: &str, label: &str) -> f64 {
    let (_, rest) = status.split_once(label).unwrap();
    let kib: f64 = rest.split_whitespace().next().unwrap().parse().unwrap();
    kib * 1024.0 / 1e6
}
