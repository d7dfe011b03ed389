//! What the sandbox and the gateway cost `work`, in time and in memory. It needs bwrap and curl.

use std::{
    process::Stdio,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{Router, http::header, routing::post, serve::ListenerExt};
use serde_json::{Value, json};
use tokio::{net::TcpListener, process::Command, sync::Barrier, time::sleep};

use crate::{
    machine::Process,
    options::Options,
    server::Server,
    statistics::{median, median_and_range, milliseconds, print_table_head},
};

const RUNS_IN_A_ROUND: usize = 20;
const CALLS_IN_A_ROUND: usize = 100;
const RUNS_AT_ONCE: usize = 32;

/// Writes `request`, a conversation of about 100 KB in 100 messages, as an agent's soon is.
const WRITE_REQUEST: &str = r#"
    cd "$HOME"
    message='{"role": "user", "content": [{"type": "text", "text": "'$(printf %01000d 0)'"}]}'
    messages=$message
    for n in $(seq 99); do messages=$messages,$message; done
    echo '{"stream": true, "messages": ['"$messages"']}' > request
"#;
const ANSWER: &str = "data: {\"type\":\"message_start\",\"message\":{\"usage\":{\"input_tokens\":9}}}\n\n\
    data: {\"type\":\"message_delta\",\"usage\":{\"output_tokens\":1}}\n\n";

pub async fn run(options: &Options) {
    for launch in options.launches() {
        let server = launch.start().await;
        let bench = Bench::new(&server).await;
        print_table_head(&[&launch.name, "Without", "With", "Added"]);
        let time_run = async |is_sandboxed| bench.run_ms(is_sandboxed).await;
        compare("A run, ms", options.rounds, time_run).await;
        let time_call = async |is_sandboxed| bench.first_byte_ms(is_sandboxed).await;
        compare("A model's first byte, ms", options.rounds, time_call).await;

        println!();
        bench.many_runs().await;

        // That `work` has just been killed, and its waiting claims could still take the next todo.
        drop(bench);
        server.stop().await;
        let server = launch.start().await;
        Bench::new(&server).await.flood(options.output_mb).await;
    }
}

/// Measures without and with the sandbox and its gateway, in alternating rounds.
async fn compare(label: &str, rounds: usize, measure: impl AsyncFn(bool) -> f64) {
    let mut without = Vec::new();
    let mut with = Vec::new();
    for _ in 0..rounds {
        without.push(measure(false).await);
        with.push(measure(true).await);
    }
    println!(
        "| {label} | {} | {} | {:.2} |",
        median_and_range(&without),
        median_and_range(&with),
        median(&with) - median(&without)
    );
}

/// Starts a model that answers once `together` calls are waiting, and returns its URL.
async fn start_model(together: usize) -> String {
    let barrier = Arc::new(Barrier::new(together));
    let answer = async move |_request: String| {
        barrier.wait().await;
        ([(header::CONTENT_TYPE, "text/event-stream")], ANSWER)
    };
    let router = Router::new().route("/v1/messages", post(answer));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

fn sandbox_flags(model_url: &str) -> String {
    format!("--sandbox --model-api anthropic={model_url}")
}

struct Bench<'a> {
    server: &'a Server,
    endpoint: Value,
    model_url: String,
    home: tempfile::TempDir,
}

impl<'a> Bench<'a> {
    async fn new(server: &'a Server) -> Self {
        let terms = json!({"name": "runs", "webhook": false});
        Self {
            server,
            endpoint: server.api("POST", "/endpoints", terms).await,
            model_url: start_model(1).await,
            home: tempfile::tempdir().unwrap(),
        }
    }

    /// Pushes so many todos, and returns the `work` that will run `script` for them.
    async fn work(&self, todos: usize, flags: &str, script: &str) -> Command {
        for _ in 0..todos {
            let todo = json!({"title": "A run"});
            self.server.api("POST", "/endpoints/runs/todos", todo).await;
        }
        let text = |field: &str| self.endpoint[field].as_str().unwrap();
        let mut work = Command::new(self.server.binary());
        work.arg("work")
            .args(flags.split_whitespace())
            .args(["--", "sh", "-ec", script])
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.home.path())
            .env("SWITCHBOARD_MCP_URL", text("mcp_url"))
            .env("SWITCHBOARD_ENDPOINT_TOKEN", text("token"))
            .env("ANTHROPIC_API_KEY", "the-benchmarks-key")
            .env("ANTHROPIC_BASE_URL", &self.model_url)
            .kill_on_drop(true);
        work
    }

    fn drain_flags(&self, is_sandboxed: bool) -> String {
        match is_sandboxed {
            true => format!("--drain {}", sandbox_flags(&self.model_url)),
            false => "--drain".to_owned(),
        }
    }

    /// Runs `work` to its end, checks that it completed its todos, and returns what it printed.
    async fn finish(&self, mut work: Command) -> String {
        let output = work.output().await.unwrap();
        let notes = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{notes}");
        assert!(self.are_all_done().await, "{notes}");
        String::from_utf8(output.stdout).unwrap()
    }

    async fn are_all_done(&self) -> bool {
        let database = &self.server.database;
        let failed = "SELECT count(*) FROM todos WHERE state IN ('retrying', 'dead')";
        assert_eq!(database.number(failed).await, 0.0, "a run has failed");
        let left = "SELECT count(*) FROM todos WHERE state <> 'done'";
        database.number(left).await == 0.0
    }

    /// From one claim to the next, for a command that prints a line.
    async fn run_ms(&self, is_sandboxed: bool) -> f64 {
        let flags = self.drain_flags(is_sandboxed);
        let work = self.work(RUNS_IN_A_ROUND, &flags, "echo done").await;
        let began = Instant::now();
        self.finish(work).await;
        milliseconds(began.elapsed()) / RUNS_IN_A_ROUND as f64
    }

    /// As curl measures it, on one connection. The answer comes in one piece, so its total time is
    /// taken: for an upload, what curl calls the first byte can be the request's.
    async fn first_byte_ms(&self, is_sandboxed: bool) -> f64 {
        let script = format!(
            r#"{WRITE_REQUEST}
            curl -sf --data-binary @request -w 'took %{{time_total}}\n' \
                "$ANTHROPIC_BASE_URL/v1/messages?[1-{CALLS_IN_A_ROUND}]" > times
            grep took times"#
        );
        let work = self.work(1, &self.drain_flags(is_sandboxed), &script).await;
        let mut samples = Vec::new();
        for line in self.finish(work).await.lines() {
            let seconds: f64 = line.rsplit(' ').next().unwrap().parse().unwrap();
            samples.push(seconds * 1e3);
        }
        assert_eq!(samples.len(), CALLS_IN_A_ROUND);
        median(&samples)
    }

    /// Lets a `work` that is a service do its todos, and returns its peak memory.
    async fn peak_memory_mb(&self, mut work: Command) -> f64 {
        work.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = work.spawn().unwrap();
        while !self.are_all_done().await {
            assert!(child.try_wait().unwrap().is_none(), "work has stopped");
            sleep(Duration::from_millis(100)).await;
        }
        let id = child.id().unwrap();
        Process { id }.peak_memory_mb()
    }

    async fn many_runs(&self) {
        // This model answers only when every run is waiting for it.
        let model_url = start_model(RUNS_AT_ONCE).await;
        let flags = format!("--concurrency {RUNS_AT_ONCE} {}", sandbox_flags(&model_url));
        let script = format!(
            r#"{WRITE_REQUEST}
            curl -sf --data-binary @request "$ANTHROPIC_BASE_URL/v1/messages?[1-10]"
            seq 10000"#
        );
        let work = self.work(RUNS_AT_ONCE, &flags, &script).await;
        let peak = self.peak_memory_mb(work).await;
        println!("{RUNS_AT_ONCE} runs at once: `work` peaks at {peak:.0} MB");
    }

    async fn flood(&self, megabytes: usize) {
        let stored = "SELECT COALESCE(sum(length(content)), 0) FROM log_pieces";
        let stored_before = self.server.database.number(stored).await;
        let script =
            format!("yes 'a line of a build that says too much' | head -c {megabytes}000000");
        let work = self.work(1, &sandbox_flags(&self.model_url), &script).await;
        let began = Instant::now();
        let peak = self.peak_memory_mb(work).await;
        println!(
            "{megabytes} MB of output, in {:.1} s: `work` peaks at {peak:.0} MB, and {:.0} bytes are stored",
            began.elapsed().as_secs_f64(),
            self.server.database.number(stored).await - stored_before
        );
    }
}
