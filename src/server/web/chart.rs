//! Arrivals against completions by the hour, as SVG.

use askama::{Template, filters::HtmlSafe};

use super::format;
use crate::todos::queues::Hour;

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    hours: Vec<Hour>,
    /// The count at the top edge: the peak, rounded up to one significant digit.
    top: i64,
}

impl HtmlSafe for Chart {}

impl Chart {
    pub fn of(hours: Vec<Hour>) -> Self {
        let mut peak = 1;
        for hour in &hours {
            peak = peak.max(hour.created).max(hour.completed);
        }
        let step = 10_i64.pow(peak.ilog10());
        let top = divide_rounding_up(peak, step) * step;
        Self { hours, top }
    }

    fn arrived(&self) -> i64 {
        self.hours.iter().map(|hour| hour.created).sum()
    }

    fn completed(&self) -> i64 {
        self.hours.iter().map(|hour| hour.completed).sum()
    }

    /// A bar's height out of 100. It is rounded up, so that a single todo shows.
    fn height(&self, count: &i64) -> i64 {
        divide_rounding_up(count * 100, self.top)
    }
}

fn divide_rounding_up(dividend: i64, divisor: i64) -> i64 {
    (dividend + divisor - 1) / divisor
}
