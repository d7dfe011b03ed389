//! Arrivals against completions by the hour, as SVG.

use askama::{Template, filters::HtmlSafe};

use super::format;
use crate::todos::queues::Hour;

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    hours: Vec<Hour>,
    scale: Scale,
}

impl HtmlSafe for Chart {}

impl Chart {
    pub fn of(hours: Vec<Hour>) -> Self {
        let scale = Scale::of(hours.iter().map(|hour| hour.created.max(hour.completed)));
        Self { hours, scale }
    }

    fn arrived(&self) -> i64 {
        self.hours.iter().map(|hour| hour.created).sum()
    }

    fn completed(&self) -> i64 {
        self.hours.iter().map(|hour| hour.completed).sum()
    }
}

/// The vertical axis of a chart.
pub struct Scale {
    /// The count at the top edge: the peak, rounded up to one significant digit.
    pub top: i64,
}

impl Scale {
    pub fn of(counts: impl Iterator<Item = i64>) -> Self {
        let peak = counts.fold(1, i64::max);
        let step = 10_i64.pow(peak.ilog10());
        Self {
            top: divide_rounding_up(peak, step) * step,
        }
    }

    /// A bar's height out of 100. It is rounded up, so that a count of one shows.
    pub fn height(&self, count: &i64) -> i64 {
        divide_rounding_up(count.saturating_mul(100), self.top)
    }
}

fn divide_rounding_up(dividend: i64, divisor: i64) -> i64 {
    (dividend + divisor - 1) / divisor
}
