//! A grade on a terminal.

use console::Style;

use super::entry::{Entry, Kind};
use super::score::{Score, Tone};
use super::terminal::Screen;
use super::view::{FIXES_IN_FULL, Group, View};

const INDENT: &str = "    ";
const METER_CELLS: usize = 20;
/// Of the checks that share a reason.
const MOST_NAMED: usize = 6;
const MOST_FIXES: usize = 15;

pub fn render(view: &View, verbose: bool, screen: Screen) -> String {
    let mut page = Page { screen, verbose };
    page.screen.heading(&view.url);
    page.screen.gap();
    page.scores(view);
    for note in &view.notes {
        page.screen.gap();
        page.screen.hang(&page.screen.paint(Style::new().yellow(), "Note: "), note);
    }
    if view.is_outage {
        return page.screen.finish();
    }
    page.fixes(view);
    page.entries("Waived", &view.waived);
    page.surfaces(view);
    page.groups("Unmeasured", &view.unmeasured);
    if verbose {
        page.entries("Passed", &view.passed);
        page.groups("Not applicable", &view.not_applicable);
        view.scores.first().into_iter().for_each(|score| page.items(score));
    }
    page.screen.gap();
    page.screen.hang("", &view.tally());
    if !verbose {
        let hint = "--verbose adds what is optional or not scored, and the other rubrics. `crawlsight explain ID` describes a check.";
        page.screen.hang("", &page.screen.dim(hint));
    }
    page.screen.finish()
}

struct Page {
    screen: Screen,
    verbose: bool,
}

impl Page {
    fn scores(&mut self, view: &View) {
        let Some((chosen, others)) = view.scores.split_first() else { return };
        let screen = &mut self.screen;
        let headline = format!("{}: {}", chosen.rubric.id, chosen.standing);
        let headline = screen.paint(style(chosen.tone).bold(), &headline);
        screen.line(format!("{headline}, {}", chosen.qualifiers));
        let widest = chosen.scored_parts().map(|part| part.name.chars().count()).max().unwrap_or(0);
        for part in chosen.scored_parts() {
            let filled = part.percent.unwrap_or(0) as usize * METER_CELLS / 100;
            let full = screen.paint(style(part.tone), &"█".repeat(filled));
            let empty = screen.dim(&"░".repeat(METER_CELLS.saturating_sub(filled)));
            screen.line(format!("  {:widest$}  {full}{empty}  {}", part.name, part.standing));
        }
        screen.hang("  ", &screen.dim(&chosen.rubric.note));
        if !self.verbose {
            return;
        }
        screen.gap();
        let widest = others.iter().map(|score| score.rubric.id.len() + 1).max().unwrap_or(0);
        for score in others {
            let standing = screen.paint(style(score.tone), &score.standing);
            screen.line(format!(
                "{:widest$} {standing}, {}",
                format!("{}:", score.rubric.id),
                score.qualifiers
            ));
        }
        if let Some(caveat) = view.caveat() {
            screen.hang("", &screen.dim(caveat));
        }
    }

    fn fixes(&mut self, view: &View) {
        let in_full = if self.verbose { view.fixes.len() } else { FIXES_IN_FULL };
        if !view.fixes.is_empty() {
            self.screen.heading(View::FIXES);
        }
        let (listed, rest) = view.fixes.split_at(view.fixes.len().min(in_full.max(MOST_FIXES)));
        for (nth, fix) in listed.iter().enumerate() {
            let lead = format!("{:>2}. ", nth + 1);
            if nth <= in_full {
                self.screen.gap();
            }
            if nth < in_full {
                self.entry(&lead, fix);
            } else {
                self.in_a_line(&lead, fix);
            }
        }
        if !rest.is_empty() {
            self.screen.hang(&format!("{INDENT}Then: "), &ids(rest));
        }
        if self.verbose {
            self.entries(&view.warnings_title(), &view.warnings);
            self.entries(View::OPTIONAL, &view.optional);
            self.entries(&view.extras_title(), &view.extras);
        } else if !view.warnings.is_empty() {
            self.screen.heading(&view.warnings_title());
            view.warnings.iter().for_each(|entry| self.in_a_line(INDENT, entry));
        }
    }

    fn in_a_line(&mut self, lead: &str, entry: &Entry) {
        let line = format!("{} {}", self.name(entry), entry.reason);
        self.screen.hang(lead, &line);
    }

    fn surfaces(&mut self, view: &View) {
        // One that the owner has ruled out is shown too, as it takes checks out of the score.
        let is_news =
            |(_, answer, why): &&(_, &str, String)| *answer == "yes" || why.contains("settings");
        let shown: Vec<_> = view.surfaces.iter().filter(|it| self.verbose || is_news(it)).collect();
        if !shown.is_empty() {
            self.screen.heading("What the site offers");
        }
        for (id, answer, why) in shown {
            self.screen.hang(INDENT, &format!("{}: {answer} ({why})", self.screen.bold(id)));
        }
    }

    fn entries(&mut self, title: &str, entries: &[Entry]) {
        if !entries.is_empty() {
            self.screen.heading(title);
        }
        for entry in entries {
            self.screen.gap();
            self.entry(INDENT, entry);
        }
    }

    fn name(&self, entry: &Entry) -> String {
        let screen = &self.screen;
        let gain =
            entry.gain().into_iter().map(|gain| screen.paint(Style::new().green().bold(), &gain));
        let labels = screen.paint(style(entry.tone()), &format!("[{}]", entry.labels.join(", ")));
        gain.chain([screen.bold(entry.id), labels]).collect::<Vec<_>>().join(" ")
    }

    fn entry(&mut self, lead: &str, entry: &Entry) {
        let name = self.name(entry);
        self.screen.hang(lead, &format!("{name} {}", entry.title));
        let shown = if self.verbose && entry.is_fault() { usize::MAX } else { 1 };
        for fact in entry.facts(shown) {
            let lead = self.screen.label(fact.label);
            if fact.kind == Kind::Literal {
                self.screen.line(lead + &fact.text);
            } else {
                self.screen.hang(&lead, &fact.text);
            }
        }
    }

    fn groups(&mut self, title: &str, groups: &[Group]) {
        let names = if self.verbose { Group::names } else { Group::scored_names };
        let groups = groups.iter().map(|group| (group, names(group)));
        let groups: Vec<_> = groups.filter(|(_, names)| !names.is_empty()).collect();
        if !groups.is_empty() {
            self.screen.heading(title);
        }
        for (group, names) in groups {
            let ids = match names.split_at_checked(MOST_NAMED).filter(|_| !self.verbose) {
                Some((first, rest @ [_, _, ..])) => {
                    format!("{} and {} more", first.join(", "), rest.len())
                }
                _ => names.join(", "),
            };
            self.screen.hang(INDENT, &format!("{}: {}", self.screen.bold(&ids), group.reason));
        }
    }

    fn items(&mut self, score: &Score) {
        self.screen.heading(&format!("Everything that {} scores", score.rubric.id));
        for why in &score.rubric.assumed {
            self.screen.hang(&self.screen.label("assumed"), why);
        }
        for (item, tone, result) in score.items() {
            let result = self.screen.paint(style(tone), &format!("{result:15}"));
            let assumed = item.assumed.iter().map(|why| format!(" (assumed: {why})"));
            let badges = match score.badges(item) {
                none if none.is_empty() => none,
                badges if item.scored => format!(" [{badges}]"),
                badges => format!(" [{badges}, not scored]"),
            };
            let text = format!("{}{badges}{}", item.name, assumed.collect::<String>());
            self.screen.hang(&format!("{INDENT}{result}"), &text);
        }
    }
}

fn ids(entries: &[Entry]) -> String {
    entries.iter().map(|entry| entry.id).collect::<Vec<_>>().join(", ")
}

pub(super) fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => Style::new().green(),
        Tone::Middling => Style::new().yellow(),
        Tone::Bad => Style::new().red(),
        Tone::Neutral => Style::new(),
    }
}
