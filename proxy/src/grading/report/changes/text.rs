//! A comparison on a terminal.

use console::Style;

use super::{Changes, CheckChanges};
use crate::grading::report::Screen;
use crate::grading::report::text::style;

pub fn render(changes: &Changes, rows: usize, mut screen: Screen) -> String {
    screen.hang("", &screen.paint(style(changes.tone).bold(), &changes.headline));
    screen.line(&changes.url);
    screen.line(&changes.scores);
    for (lead, texts) in [("Warning: ", &changes.warnings), ("Unmeasured: ", &changes.unmeasured)] {
        for text in texts {
            screen.hang(&screen.paint(Style::new().yellow(), lead), text);
        }
    }
    for check in &changes.regressions {
        screen.gap();
        screen
            .hang(&format!("{} ", screen.paint(Style::new().red().bold(), &check.id)), check.title);
        list(&mut screen, check, rows);
        if let Some(curl) = &check.curl {
            screen.line(format!("{}{curl}", screen.label("request")));
        }
        screen.hang(&screen.label("fix"), check.fix);
    }
    for section in changes.sections.iter().filter(|section| !section.is_empty()) {
        screen.heading(&section.heading());
        for check in &section.checks {
            screen.line(format!("  {}", check.id));
            list(&mut screen, check, rows);
        }
        section.summary.iter().for_each(|sentence| screen.hang("  ", sentence));
    }
    let (edits, more) = changes.edits_within(rows);
    if !edits.is_empty() {
        screen.heading(Changes::EDITS);
    }
    for edit in edits {
        screen.hang(&format!("  {}  ", edit.step), &edit.subject);
        for (label, text) in &edit.texts {
            screen.hang(&screen.dim(&format!("    {label}: ")), text);
        }
    }
    if more > 0 {
        screen.line(screen.dim(&format!("  and {more} more")));
    }
    screen.gap();
    screen.line(changes.tally());
    screen.finish()
}

fn list(screen: &mut Screen, check: &CheckChanges, rows: usize) {
    for row in check.rows.iter().take(rows) {
        let note = row.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        let lead = format!("    {}  ", screen.paint(style(row.tone), &row.step));
        screen.hang(&lead, &format!("{}{note}", row.reason));
    }
    if check.rows.len() > rows {
        screen.line(screen.dim(&format!("    and {} more", check.rows.len() - rows)));
    }
}
