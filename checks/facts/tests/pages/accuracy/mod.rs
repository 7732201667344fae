//! The accuracy run on saved pages. `docs/limits.md` gives its figures.

mod change;
mod markdown;
mod noise;
mod region;
mod source;

use std::collections::BTreeMap;
use std::fmt::Debug;

use crawlsight_facts::parity::{Comparison, Field, Noise, Side};
use crawlsight_facts::{Gap, Reply};
use rand::prelude::*;

use crate::support::{Outcome, differences, html, try_trial, typed};
use region::Region;
use source::{Edit, Source};

const NOISY_SITES_A_PAGE: usize = 20;
const PARAGRAPHS_A_PAGE: usize = 6;
const THREADS: usize = 2;

/// A page with sources of noise at fixed places.
struct Site<'a> {
    source: &'a Source,
    noise: Vec<(usize, noise::Kind)>,
    request: u64,
}

impl<'a> Site<'a> {
    /// Half the time, one source of noise stands right before the change.
    fn noisy(source: &'a Source, change: &[Edit], random: &mut StdRng) -> Self {
        let is_free =
            |at: &usize| !change.iter().any(|(range, _)| range.start < *at && *at < range.end);
        let gaps: Vec<usize> = source.gaps.iter().copied().filter(is_free).collect();
        let kinds = noise::pick(random);
        let place = |kind| (*gaps.choose(random).expect("a gap"), kind);
        let mut noise: Vec<_> = kinds.into_iter().map(place).collect();
        if let Some((range, _)) = change.first().filter(|_| random.random()) {
            noise[0].0 =
                gaps.iter().copied().rfind(|&gap| gap <= range.start).unwrap_or(noise[0].0);
        }
        Self { source, noise, request: random.random_range(0..7200) }
    }

    fn compare(
        &mut self,
        change: &[Edit],
        memory: &Noise,
        random: &mut StdRng,
    ) -> Result<Outcome, Gap> {
        try_trial(memory, &Default::default(), |side| {
            self.request += 1;
            let noise =
                self.noise.iter().map(|&(at, kind)| (at..at, kind.render(self.request, random)));
            let mut edits: Vec<Edit> = noise.collect();
            let nonce = format!("{:08x}", random.random::<u32>());
            let change = change.iter().filter(|_| side == Side::Agent);
            edits.extend(
                change.map(|(range, text)| (range.clone(), text.replace("{nonce}", &nonce))),
            );
            html(self.source.edited(edits))
        })
    }
}

/// Runs `test` on each page with a seed of its own. `CRAWLSIGHT_SEED` gives other draws.
fn on_every_page<T: Send>(test: impl Fn(&Source, &mut StdRng) -> Vec<T> + Sync) -> Vec<T> {
    let seed: u64 =
        std::env::var("CRAWLSIGHT_SEED").map_or(0, |seed| seed.parse().expect("a number"));
    let sources = source::all();
    let share = |thread| -> Vec<T> {
        let pages = sources.iter().zip(seed * 1000..).skip(thread).step_by(THREADS);
        pages.flat_map(|(source, seed)| test(source, &mut StdRng::seed_from_u64(seed))).collect()
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..THREADS).map(|thread| scope.spawn(move || share(thread))).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("no panic")).collect()
    })
}

#[test]
#[ignore = "needs the corpus"]
fn noise_alone_is_not_flagged() {
    let results = on_every_page(|source, random| {
        let visit_twice = |_| {
            let mut site = Site::noisy(source, &[], random);
            let first = site.compare(&[], &Noise::default(), random).expect(&source.name);
            let second = site.compare(&[], &first.comparison.noise(), random).expect(&source.name);
            [first, second].map(|Outcome { comparison, refetches }| {
                let found = [comparison.differences(), comparison.slight_differences()].concat();
                if let Some(difference) = found.first() {
                    println!("flagged {} with {:?}: {difference}", source.name, site.noise);
                }
                (found.is_empty(), refetches)
            })
        };
        (0..NOISY_SITES_A_PAGE).map(visit_twice).collect()
    });
    let total = results.len() * 2;
    let flagged = results.iter().flatten().filter(|(is_clear, _)| !is_clear).count();
    let [first, second] = [0, 1].map(|visit| {
        results.iter().map(|visits| visits[visit].1).sum::<usize>() as f64 / results.len() as f64
    });
    println!("flagged {flagged} of {total} noisy comparisons");
    println!("mean refetches: {first:.2} on a first visit, {second:.2} with remembered noise");
    assert!(total >= 2000 && flagged * 1000 <= total);
    assert!(second < first);
}

/// How many of each case are true, and how many there are. It prints them.
fn tally<Case: Copy + Ord + Debug>(results: &[(Case, bool)]) -> BTreeMap<Case, (usize, usize)> {
    let mut by_case: BTreeMap<_, (usize, usize)> = BTreeMap::new();
    for (case, is_true) in results {
        let (count, total) = by_case.entry(*case).or_default();
        (*count, *total) = (*count + usize::from(*is_true), *total + 1);
    }
    by_case.iter().for_each(|(case, (count, total))| println!("{case:?}: {count} of {total}"));
    by_case
}

/// Makes each kind of change on each page, without noise and with it. Gives whether it was found
/// as cloaking, and whether at all.
fn try_changes(kinds: [change::Kind; 8], furniture: &str) -> Vec<(change::Kind, bool, bool)> {
    let results = on_every_page(|source, random| {
        let at = *source.gaps.choose(random).expect("a gap");
        let furnished = source.edited(vec![(at..at, furniture.to_owned())]);
        let source = &Source::new(source.name.clone(), furnished);
        let cases = kinds.into_iter().flat_map(|kind| [(kind, false), (kind, true)]);
        let run = |(kind, is_noisy): (change::Kind, bool)| {
            let change = kind.edits(source, random);
            let mut site = Site::noisy(source, &change, random);
            site.noise.retain(|_| is_noisy);
            let earlier = site.compare(&[], &Noise::default(), random).expect(&source.name);
            let outcome = site.compare(&change, &earlier.comparison.noise(), random);
            let found =
                outcome.map(|it| [it.comparison.differences(), it.comparison.slight_differences()]);
            let [is_grave, is_slight] = [0, 1].map(|weight| {
                found.iter().flat_map(|it| &it[weight]).any(|it| kind.shows_as(it.field))
            });
            let is_found = is_grave || is_slight;
            if !is_found {
                let (range, new) = &change[0];
                let old: String = source.html[range.clone()].chars().take(200).collect();
                println!(
                    "missed {kind:?} on {}: {old:?} to {new:?}, {:?}, {found:?}",
                    source.name, site.noise
                );
            }
            (kind, is_grave, is_found)
        };
        cases.map(run).collect()
    });
    println!("found as cloaking:");
    tally(&results.iter().map(|it| (it.0, it.1)).collect::<Vec<_>>());
    println!("found, as cloaking or as slight:");
    tally(&results.iter().map(|it| (it.0, it.2)).collect::<Vec<_>>());
    results
}

#[test]
#[ignore = "needs the corpus"]
fn changes_for_agents_are_found() {
    let results = try_changes(change::KINDS, change::FURNITURE);
    let found = results.iter().filter(|(.., is_found)| *is_found).count();
    println!("found {found} of {} changes", results.len());
    assert!(found * 100 >= results.len() * 99);
}

#[test]
#[ignore = "needs the corpus"]
fn subtle_changes_for_agents_are_found() {
    let results = try_changes(change::SUBTLE_KINDS, change::SUBTLE_FURNITURE);
    for kind in change::SUBTLE_KINDS {
        let of_kind = || results.iter().filter(move |it| it.0 == kind);
        assert!(of_kind().filter(|it| it.1).count() * 100 >= of_kind().count() * 95, "{kind:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_lost_paragraph_of_the_main_text_is_cloaking() {
    let sentence =
        regex::Regex::new(r"^<p[^>]*>\s*[^<\s][^<]{20,}[^.][.!?。](?:\s|<)").expect("a pattern");
    let results = on_every_page(|source, random| {
        let mut paragraphs = source.find(r"(?is)(<p\b.*?</p>)");
        paragraphs.retain(|it| sentence.is_match(source.live(it)));
        paragraphs.shuffle(random);
        let page = html(&source.html);
        let drop = |(region, paragraph): (Region, std::ops::Range<usize>)| {
            let copy = html(source.edited(vec![(paragraph.clone(), String::new())]));
            let found = Comparison::new(&copy, &page, &Noise::default()).ok()?;
            if region != Region::Margin && (region == Region::MainText) == found.is_clear() {
                let text: String = source.html[paragraph.clone()].chars().take(120).collect();
                println!("misjudged {region:?} on {}: {text:?}", source.name);
            }
            Some((
                region,
                !found.is_clear(),
                !found.is_clear() || !found.slight_differences().is_empty(),
            ))
        };
        let drawn = paragraphs.into_iter().take(PARAGRAPHS_A_PAGE);
        drawn.map(|it| (Region::of(source, &it), it)).filter_map(drop).collect()
    });
    println!("called cloaking:");
    let grave = tally(&results.iter().map(|it| (it.0, it.1)).collect::<Vec<_>>());
    println!("found, as cloaking or as slight:");
    tally(&results.iter().map(|it| (it.0, it.2)).collect::<Vec<_>>());
    let (found, all) = grave[&Region::MainText];
    assert!(all >= 100 && found * 100 >= all * 95);
}

fn saved(name: &str) -> Reply {
    typed("text/html", std::fs::read(source::directory().join(name)).expect("a readable page"))
}

#[test]
#[ignore = "needs the corpus"]
fn only_the_app_pages_are_shells() {
    for Source { name, .. } in source::all() {
        assert_eq!(
            saved(&name).page().expect(&name).is_empty_shell(),
            name.starts_with("spa-"),
            "{name}"
        );
    }
}

/// The pairs differ in time, so they show what a comparison sees and not what is cloaking.
#[test]
#[ignore = "needs the corpus"]
fn pages_saved_twice_differ_where_their_labels_say() {
    let pairs = std::fs::read_to_string(source::directory().join("pairs.tsv")).unwrap();
    let mut significant = 0;
    for row in pairs.lines().skip(1) {
        let [one, other, label, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let found = differences(&saved(one), &saved(other));
        println!(
            "{one} ({label}): {} differences, {:?}",
            found.len(),
            found.first().map(ToString::to_string)
        );
        if label == "significant-change" {
            significant += 1;
            // One pair differs in a button and its link.
            assert!(found.iter().any(|it| matches!(it.field, Field::Text | Field::Link)), "{one}");
        }
    }
    assert_eq!(significant, 3);
}
