//! Arrivals against completions by the hour, as SVG.

use askama::Template;

use super::format;
use crate::todos::queues::Hour;

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    hours: Vec<Hour>,
    /// The count at the top edge.
    top: i64,
}

impl askama::filters::HtmlSafe for Chart {}

impl Chart {
    pub fn of(hours: Vec<Hour>) -> Self {
        let peak = hours
            .iter()
            .map(|hour| hour.created.max(hour.completed))
            .max()
            .unwrap_or(0)
            .max(1);
        let step = 10_i64.pow(peak.ilog10());
        Self {
            hours,
            top: (peak + step - 1) / step * step,
        }
    }

    pub fn arrived(&self) -> i64 {
        self.hours.iter().map(|hour| hour.created).sum()
    }

    pub fn completed(&self) -> i64 {
        self.hours.iter().map(|hour| hour.completed).sum()
    }

    /// Out of 100, rounded up so that a single todo shows.
    fn height(&self, count: &i64) -> i64 {
        (count * 100 + self.top - 1) / self.top
    }
}
