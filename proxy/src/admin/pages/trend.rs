//! The scores of past grades, as points on a chart.

use crate::model::history::Grade;

/// Around the points, in percent of the chart.
const MARGIN: f64 = 6.0;

pub struct Point {
    pub grade: u64,
    pub score: Option<u32>,
    pub x: String,
    pub y: String,
    pub label: String,
    pub is_deploy: bool,
    pub method: u32,
}

/// Oldest first, and evenly spaced. `grades` are newest first.
pub fn points(grades: &[Grade]) -> Vec<Point> {
    let within = |share: f64| format!("{:.2}%", MARGIN + share * (100.0 - 2.0 * MARGIN));
    let point = |(nth, grade): (usize, &Grade)| {
        let score = grade.score.unwrap_or_default();
        let deploy = grade.deploy.iter().map(|deploy| format!(", after {}", deploy.version));
        Point {
            grade: grade.id,
            score: grade.score,
            x: within(if grades.len() > 1 { nth as f64 / (grades.len() - 1) as f64 } else { 0.5 }),
            y: within(1.0 - f64::from(score) / 100.0),
            label: format!("{score} on {}{}", grade.started_at.dated(), deploy.collect::<String>()),
            is_deploy: grade.deploy.is_some(),
            method: grade.score_method,
        }
    };
    grades.iter().rev().enumerate().map(point).collect()
}
