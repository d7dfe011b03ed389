//! Model tokens by the day, as SVG.

use askama::{Template, filters::HtmlSafe};

use super::{chart::Scale, format};
use crate::{
    base::{Span, Time},
    todos::runs::UsageGroup,
};

#[derive(Template)]
#[template(path = "day_chart.html")]
pub struct DayChart {
    first_day: Time,
    /// One for each day, even if nothing was used.
    bars: Vec<Bar>,
    /// The tokens that one day may use, drawn as a line.
    budget: Option<i64>,
    scale: Scale,
}

struct Bar {
    date: String,
    tokens: i64,
}

impl HtmlSafe for DayChart {}

impl DayChart {
    pub fn of(first_day: Time, days: i64, by_day: &[UsageGroup], budget: Option<i64>) -> Self {
        let mut bars = Vec::new();
        for day in 0..days {
            let date = format::clock(&(first_day + Span::days(day)), "%F");
            let group = by_day.iter().find(|group| group.name() == Some(&date));
            let tokens = group.map_or(0, |group| group.counts.charged_tokens());
            bars.push(Bar { date, tokens });
        }
        let scale = Scale::of(bars.iter().map(|bar| bar.tokens).chain(budget));
        Self {
            first_day,
            bars,
            budget,
            scale,
        }
    }
}
