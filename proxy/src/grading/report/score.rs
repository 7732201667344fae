//! A rubric's result, in words.

use crawlsight_catalog::{GroupReport, ItemReport, Mark, Report, RubricReport};

pub struct Score<'a> {
    pub rubric: &'a RubricReport,
    /// "81 of 100 (B)"
    pub standing: String,
    /// "based on 25 of the 140 pages found, 97% measured, capped by indexable"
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
        let (read, known) = report.sample.map_or((report.pages.len(), 0), |it| (it.read, it.known));
        let pages = match read {
            _ if known > read => format!("based on {read} of the {known} pages found"),
            1 if known == 1 => "based on the only page found".to_owned(),
            _ if known == read => format!("based on all {read} pages found"),
            _ => format!("based on {read} page{}", if read == 1 { "" } else { "s" }),
        };
        let (all, run) =
            (report.checks.len(), report.checks.iter().filter(|it| !it.left_out).count());
        let checks = (run < all).then(|| format!("by only {run} of the {all} checks"));
        // "100% measured" would seem to be of every page and check, and is only of the weight.
        let coverage = (rubric.coverage < 1.0).then(|| coverage(rubric));
        Self::qualified(rubric, checks.into_iter().chain([pages]).chain(coverage).collect())
    }

    pub fn other(rubric: &'a RubricReport) -> Self {
        match &rubric.lacks_surface {
            None => Self::qualified(rubric, vec![coverage(rubric)]),
            Some(surface) => Self {
                rubric,
                standing: "not for this site".into(),
                qualifiers: match surface.as_str() {
                    "sells" => "which sells nothing".into(),
                    _ => format!("which does not offer `{surface}`"),
                },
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
        qualifiers.extend(scalings.map(|it| {
            format!(
                "lowered by {:.0}% for the pages that fail {}",
                (1.0 - it.factor) * 100.0,
                it.check
            )
        }));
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
