//! Summing up samples.

use std::time::{Duration, Instant};

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

pub fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    // These are one sample when the count is odd.
    let lower = sorted[(sorted.len() - 1) / 2];
    let upper = sorted[sorted.len() / 2];
    lower.midpoint(upper)
}

pub fn highest(samples: &[f64]) -> f64 {
    samples.iter().copied().fold(f64::MIN, f64::max)
}

/// The median with the range, as a table shows them.
pub fn median_and_range(samples: &[f64]) -> String {
    let Some(low) = samples.iter().copied().reduce(f64::min) else {
        return "–".to_owned();
    };
    let high = highest(samples);
    let middle = median(samples);
    let digits = if low < 10.0 { 2 } else { 0 };
    format!("{middle:.digits$} ({low:.digits$}–{high:.digits$})")
}

/// Times `action` 21 times.
pub async fn median_ms(mut action: impl AsyncFnMut()) -> f64 {
    let mut samples = Vec::new();
    for _ in 0..21 {
        let began = Instant::now();
        action().await;
        samples.push(milliseconds(began.elapsed()));
    }
    median(&samples)
}

pub fn print_table_head(titles: &[&str]) {
    println!("\n| {} |", titles.join(" | "));
    println!("|{}", "---|".repeat(titles.len()));
}
