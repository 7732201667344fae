//! Colour and line breaks, where standard output is a terminal that wants them.

use console::{Style, Term, measure_text_width};

/// Wider lines are hard to read.
const WIDEST: usize = 120;
const NARROWEST: usize = 40;

/// The lines of a page of text.
pub struct Screen {
    has_colour: bool,
    /// None for a pipe, where a reader such as grep wants each fact on one line.
    width: Option<usize>,
    lines: Vec<String>,
}

impl Screen {
    pub fn for_stdout() -> Self {
        let columns = Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
        Self {
            has_colour: console::colors_enabled()
                && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
            width: columns.map(|columns| columns.clamp(NARROWEST, WIDEST)),
            lines: Vec::new(),
        }
    }

    pub fn paint(&self, style: Style, text: &str) -> String {
        style.force_styling(self.has_colour).apply_to(text).to_string()
    }

    pub fn bold(&self, text: &str) -> String {
        self.paint(Style::new().bold(), text)
    }

    pub fn dim(&self, text: &str) -> String {
        self.paint(Style::new().dim(), text)
    }

    /// Leads a fact, so that the facts of one thing line up.
    pub fn label(&self, label: &str) -> String {
        format!("    {} ", self.dim(&format!("{label:>8}:")))
    }

    /// A line that is never broken, so that it can be copied.
    pub fn line(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|last| !last.is_empty()) {
            self.lines.push(String::new());
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.line(self.bold(text));
    }

    /// `text` after `lead`, broken at spaces and indented to hang under its own start.
    pub fn hang(&mut self, lead: &str, text: &str) {
        let indent = measure_text_width(lead);
        let (mut line, mut used) = (lead.to_owned(), indent);
        for (nth, word) in text.split(' ').enumerate() {
            let length = measure_text_width(word);
            if nth > 0 && self.width.is_some_and(|width| used + 1 + length > width) {
                self.lines.push(std::mem::replace(&mut line, " ".repeat(indent)));
                used = indent;
            } else if nth > 0 {
                line.push(' ');
                used += 1;
            }
            line += word;
            used += length;
        }
        self.lines.push(line);
    }

    pub fn finish(self) -> String {
        self.lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_hangs_under_itself_and_colour_takes_no_room() {
        let mut screen = Screen { has_colour: true, width: Some(14), lines: Vec::new() };
        screen.hang(&screen.dim("fix: "), "one three two unbreakable-word");
        assert_eq!(
            screen.finish(),
            "\u{1b}[2mfix: \u{1b}[0mone three\n     two\n     unbreakable-word"
        );
    }
}
