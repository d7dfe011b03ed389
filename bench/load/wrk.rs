//! The workload as `wrk` sends it, through the scripts in `bench/wrk`.

use std::{ffi::OsString, os::unix::ffi::OsStringExt};

use tokio::process::Command;

use crate::{
    statistics::median,
    workload::{Batch, CLIENTS, Endpoint, LATENCY_SAMPLES},
};

pub async fn fill(endpoint: &Endpoint, jobs: usize) -> Batch {
    let script = Script {
        name: "fill",
        jobs,
        connections: CLIENTS,
        wait_seconds: 0,
    };
    Batch::measure(script.run(endpoint)).await
}

pub async fn drain(endpoint: &Endpoint, delivered: &Batch) -> Batch {
    let script = Script {
        name: "drain",
        jobs: delivered.todo_ids.len(),
        connections: CLIENTS,
        wait_seconds: 0,
    };
    let done = Batch::measure(script.run(endpoint)).await;
    endpoint.check_drained(delivered, &done).await;
    done
}

pub async fn latency_ms(endpoint: &Endpoint) -> f64 {
    let script = Script {
        name: "latency",
        jobs: LATENCY_SAMPLES,
        connections: 2,
        wait_seconds: 10,
    };
    let lines = script.run(endpoint).await;
    let samples: Vec<f64> = lines.iter().map(|line| line.parse().unwrap()).collect();
    median(&samples)
}

struct Script {
    name: &'static str,
    jobs: usize,
    connections: usize,
    /// How long its claims wait for a todo.
    wait_seconds: u32,
}

impl Script {
    /// Returns what the script printed of each job.
    async fn run(&self, endpoint: &Endpoint) -> Vec<String> {
        let output = self.command(endpoint).output().await;
        let output = output.expect("install wrk, or pass `--generator own`");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "wrk: {complaint}");

        let printed = String::from_utf8(output.stdout).unwrap();
        let results = printed.lines().filter_map(|line| line.strip_prefix("job "));
        let results: Vec<String> = results.map(str::to_owned).collect();
        assert_eq!(results.len(), self.jobs, "wrk stopped early: {complaint}");
        results
    }

    fn command(&self, endpoint: &Endpoint) -> Command {
        let first_number = endpoint.take_delivery_numbers(self.jobs);
        let claim = format!(r#"{{"wait_seconds":{}}}"#, self.wait_seconds);
        let completion = r#"{"id":"TODO_ID","lease_token":"LEASE_TOKEN"}"#;
        let requests = [
            endpoint.delivery_request("NUMBER"),
            endpoint.call_request("claim_next", &claim),
            endpoint.call_request("complete", completion),
        ];

        let mut command = Command::new("wrk");
        command
            .args(["--threads", "1"])
            .args(["--connections", &self.connections.to_string()])
            // The script ends `wrk` itself, so these only bound a run that is stuck.
            .args(["--duration", "10m", "--timeout", "30s"])
            .args(["--script", &format!("bench/wrk/{}.lua", self.name)])
            .arg(format!("http://{}/healthz", endpoint.addr))
            .args(["--", &self.jobs.to_string(), &first_number.to_string()])
            .args(requests.map(OsString::from_vec));
        command
    }
}
