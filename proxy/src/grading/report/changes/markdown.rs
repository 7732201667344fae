//! A comparison as a pull request's comment.

use super::{Changes, CheckChanges};
use crate::grading::report::escape::{code, markdown};
use crate::grading::report::markdown::{folded, marked};

/// GitHub takes a comment of 65,536 characters.
const MAX_BRIEF_BYTES: usize = 60_000;

pub fn render(changes: &Changes, rows: usize) -> String {
    let mut blocks = vec![
        format!("## crawlsight: {}", markdown(&changes.headline)),
        format!("{}, {}. {}", code(&changes.url), markdown(&changes.scores), changes.tally()),
    ];
    for (lead, texts) in [("Warning", &changes.warnings), ("Unmeasured", &changes.unmeasured)] {
        blocks.extend(texts.iter().map(|text| format!("> **{lead}:** {}", markdown(text))));
    }
    for check in &changes.regressions {
        let request = check.curl.iter().map(|curl| format!("\n- **request:** {}", code(curl)));
        blocks.push(format!(
            "### {}: {}\n\n{}{}\n- **fix:** {}",
            code(&check.id),
            marked(check.title),
            list(check, rows, ""),
            request.collect::<String>(),
            marked(check.fix)
        ));
    }
    let (edits, more) = changes.edits_within(rows);
    let edits = edits.iter().map(|edit| {
        let texts = edit.texts.iter().map(|(label, text)| format!("\n  - {label}: {}", code(text)));
        format!("- **{}:** {}{}", edit.step, code(&edit.subject), texts.collect::<String>())
    });
    blocks.extend(folded(
        Changes::EDITS,
        edits.chain((more > 0).then(|| format!("- and {more} more"))),
    ));
    for section in &changes.sections {
        let checks = section.checks.iter();
        let checks =
            checks.map(|check| format!("- {}\n{}", code(&check.id), list(check, rows, "  ")));
        let summary = section.summary.iter().map(|sentence| format!("- {}", markdown(sentence)));
        blocks.extend(folded(&section.heading(), checks.chain(summary)));
    }
    let (mut length, all) = (0, blocks.len());
    blocks.retain(|block| {
        length += block.len() + 2;
        length <= MAX_BRIEF_BYTES || rows == usize::MAX
    });
    if blocks.len() < all {
        blocks.push("The rest does not fit in a comment. `--verbose` gives it all.".to_owned());
    }
    blocks.join("\n\n")
}

fn list(check: &CheckChanges, rows: usize, indent: &str) -> String {
    let listed = check.rows.iter().take(rows).map(|row| {
        let note = row.note.as_ref().map(|note| format!(" ({})", markdown(note)));
        format!("{indent}- **{}:** {}{}", row.step, markdown(&row.reason), note.unwrap_or_default())
    });
    let more = check.rows.len().checked_sub(rows).filter(|more| *more > 0);
    let more = more.map(|more| format!("{indent}- and {more} more"));
    listed.chain(more).collect::<Vec<_>>().join("\n")
}
