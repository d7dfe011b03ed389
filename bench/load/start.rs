//! How long a server takes to become healthy, and the CLI to vend an endpoint.

use crate::{
    options::Options,
    statistics::{median, median_ms, milliseconds},
};

pub async fn run(options: &Options) {
    for launch in options.launches() {
        let mut first_starts = Vec::new();
        let mut later_starts = Vec::new();
        for _ in 0..11 {
            let server = launch.start().await;
            first_starts.push(milliseconds(server.healthy_after));
            let server = server.restart().await;
            later_starts.push(milliseconds(server.healthy_after));
        }
        let server = launch.start().await;
        let vend = async || server.cli(&["endpoint", "vend", "timed"]).await;
        let vend_ms = median_ms(vend).await;
        println!(
            "{}: healthy in {:.0} ms at first and {:.0} ms later; \
             `endpoint vend` takes {vend_ms:.0} ms",
            launch.name,
            median(&first_starts),
            median(&later_starts)
        );
    }
}
