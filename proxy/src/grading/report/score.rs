//! A rubric's result, in words.

use crawlsight_catalog::{GroupReport, ItemReport, Mark, Report, RubricReport};

pub struct Score<'a> {
    pub rubric: &'a RubricReport,
    /// "81 of 100 (B)"
    pub standing: String,
    /// "25 of 140 known pages read, 97% measured, capped by indexable"
    pub qualifiers: String,
    pub tone: Tone,
    pub parts: Vec<Part<'a>>,
}

/// A group's sub-score.
pub struct Part<'a> {
    pub name: &'a str,
    pub standing: String,
    pub percent: Option<u32>,
    pub tone: Tone,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Middling,
    Bad,
    Neutral,
}

impl<'a> Score<'a> {
    /// Of the rubric that the report is read by.
    pub fn chosen(rubric: &'a RubricReport, report: &Report) -> Self {
        let pages = match report.sample {
            Some(sample) => format!("{} of {} known", sample.read, sample.known),
            None => report.pages.len().to_string(),
        };
        let count = report.sample.map_or(report.pages.len(), |sample| sample.known);
        let read = format!("{pages} page{} read", if count == 1 { "" } else { "s" });
        // "100% measured" would seem to be of every page and check, and is only of the weight.
        let coverage = (rubric.coverage < 1.0).then(|| coverage(rubric));
        Self::qualified(rubric, [read].into_iter().chain(coverage).collect())
    }

    pub fn other(rubric: &'a RubricReport) -> Self {
        match &rubric.lacks_surface {
            None => Self::qualified(rubric, vec![coverage(rubric)]),
            Some(surface) => Self {
                rubric,
                standing: "not for this site".into(),
                qualifiers: format!("which does not offer this: {surface}"),
                tone: Tone::Neutral,
                parts: Vec::new(),
            },
        }
    }

    fn qualified(rubric: &'a RubricReport, mut qualifiers: Vec<String>) -> Self {
        let name: String = rubric.letter_name.iter().map(|name| format!(", {name}")).collect();
        let letter = rubric.letter.iter().map(|letter| format!(" ({letter}{name})"));
        if !rubric.capped_by.is_empty() {
            qualifiers.push(format!("capped by {}", rubric.capped_by.join(", ")));
        }
        let scalings = rubric.scaled_by.iter();
        qualifiers.extend(
            scalings.map(|it| format!("{:.0}% off for {}", (1.0 - it.factor) * 100.0, it.check)),
        );
        Self {
            rubric,
            standing: standing(rubric.score, rubric.max) + &letter.collect::<String>(),
            qualifiers: qualifiers.join(", "),
            tone: Tone::of_percent(percent(rubric.score, rubric.max)),
            parts: rubric.groups.iter().map(Part::of).collect(),
        }
    }

    pub fn summary(&self) -> String {
        format!("{}: {}, {}", self.rubric.id, self.standing, self.qualifiers)
    }

    /// The parts that have a sub-score.
    pub fn scored_parts(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().filter(|part| part.percent.is_some())
    }

    pub fn items(&self) -> impl Iterator<Item = (&ItemReport, Tone, String)> {
        self.rubric.items.iter().map(|item| (item, Tone::of(item.result), in_words(item.result)))
    }

    /// "Recommended, bonus, +1.5 if fixed". Empty in a rubric that has no tiers.
    pub fn badges(&self, item: &ItemReport) -> String {
        let Some(tier) = &item.tier else { return String::new() };
        let gain = item.gain.map(|gain| format!(", +{gain} if fixed")).unwrap_or_default();
        format!("{tier}{}{gain}", if item.bonus { ", bonus" } else { "" })
    }
}

impl<'a> Part<'a> {
    fn of(group: &'a GroupReport) -> Self {
        let percent = percent(group.score, group.max);
        let standing = standing(group.score, group.max);
        Self { name: &group.name, standing, percent, tone: Tone::of_percent(percent) }
    }
}

impl Tone {
    pub fn of(result: Mark) -> Self {
        match result {
            Mark::Pass => Self::Good,
            Mark::Partial => Self::Middling,
            Mark::Fail => Self::Bad,
            Mark::NotApplicable | Mark::Unmeasured => Self::Neutral,
        }
    }

    pub fn of_percent(percent: Option<u32>) -> Self {
        match percent {
            Some(75..) => Self::Good,
            Some(40..) => Self::Middling,
            Some(_) => Self::Bad,
            None => Self::Neutral,
        }
    }

    /// In the style sheet.
    pub fn class(&self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Middling => "middling",
            Self::Bad => "bad",
            Self::Neutral => "neutral",
        }
    }
}

pub fn in_words(result: Mark) -> String {
    result.label().replace('_', " ")
}

fn coverage(rubric: &RubricReport) -> String {
    format!("{:.0}% measured", rubric.coverage * 100.0)
}

fn standing(score: Option<u32>, max: u32) -> String {
    score.map_or("no score".to_owned(), |score| format!("{score} of {max}"))
}

fn percent(score: Option<u32>, max: u32) -> Option<u32> {
    (score? * 100).checked_div(max).map(|percent| percent.min(100))
}
