//! What the commerce checks share: the site's type, and its pages.

use std::ops::Deref;

use crawlsight_config::SiteType;
use crawlsight_facts::Gap;
use crawlsight_facts::page::commerce::{CommerceFacts, urls};
use crawlsight_facts::page::language;
use crawlsight_facts::text::language::Vocabulary;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::topics::commerce::{Business, CommercePage, Trade};

use crate::check::judgement::shown;
use crate::check::rollup::MAX_EVIDENCE;
use crate::{Context, Evidence, Judged, Judgement, Skip, Verdict};

pub(super) struct CommerceSite<'a> {
    business: Business<'a>,
    pub context: &'a Context<'a>,
    pub kind: SiteType,
}

impl<'a> Deref for CommerceSite<'a> {
    type Target = Business<'a>;

    fn deref(&self) -> &Business<'a> {
        &self.business
    }
}

impl<'a> CommerceSite<'a> {
    pub fn of(survey: &'a Survey, context: &'a Context<'a>) -> Result<Self, Skip> {
        let business = Business::of(survey).map_err(skip)?;
        let kind = context.options.site_type.unwrap_or_else(|| match business.trade() {
            Some(Trade::Vehicles) => SiteType::Dealer,
            Some(Trade::Goods) => SiteType::Shop,
            None => SiteType::Other,
        });
        Ok(Self { business, context, kind })
    }

    /// For a check that only a shop or a dealer has any use for.
    pub fn selling(survey: &'a Survey, context: &'a Context<'a>) -> Result<Self, Skip> {
        let site = Self::of(survey, context)?;
        if site.sells() {
            return Ok(site);
        }
        if context.options.site_type.is_none() {
            site.read_all(urls::names_product)?;
        }
        Err(site.needless("it has no stock"))
    }

    pub fn sells(&self) -> bool {
        self.kind != SiteType::Other
    }

    /// Says what the site is taken for, as every result that turns on it does.
    pub fn typed(&self, reason: &str) -> String {
        let how = if self.context.options.site_type.is_some() { "set" } else { "detected" };
        format!("{reason} (site type: {}, {how})", self.kind.label())
    }

    pub fn needless(&self, why: &str) -> Skip {
        Skip::NotApplicable(self.typed(why))
    }

    /// Nothing counts as missing while a page where it would stand could not be read.
    pub fn read_all(&self, is_likely: fn(&str) -> bool) -> Result<(), Gap> {
        let unread = self.unread.iter().find(|(path, _)| is_likely(path));
        unread.map_or(Ok(()), |(_, gap)| Err(gap.clone()))
    }

    /// Nor while the site is in a language in which `what` would not be recognised.
    pub fn knows(&self, vocabulary: Vocabulary, what: &str) -> Result<(), Gap> {
        self.pages.first().map_or(Ok(()), |home| language::require(vocabulary, home.page, what))
    }

    /// A failure for something that no page has, with the first page as evidence.
    pub fn lacks(&self, reason: &str) -> Judged {
        self.read_all(|path| path == "/")?;
        let failure = Judgement::fail(self.typed(reason));
        Ok(self.pages.iter().take(1).fold(failure, |it, seen| it.with(self.evidence(*seen))))
    }

    /// [`CommerceSite::lacks`] if the thing is `wanted` of such a site.
    pub fn lacks_if(&self, wanted: bool, reason: &str) -> Judged {
        if wanted { self.lacks(reason) } else { Err(self.needless(reason)) }
    }

    pub fn evidence(&self, seen: CommercePage) -> Evidence {
        Evidence::at(seen.url, self.context).answered(seen.answer)
    }

    /// Passes or fails when all product pages do, and is partial otherwise.
    pub fn each_product(&self, judge: impl Fn(CommercePage, &str) -> Judged) -> Judged {
        let on = |seen| {
            Ok(judge(seen, &shown(CommercePage::path(seen)))?.or_evidence(|| self.evidence(seen)))
        };
        let results: Vec<Judged> = self.product_pages().map(on).collect();
        let Some(first) = results.first() else {
            self.read_all(urls::names_product)?;
            self.knows(Vocabulary::Common, "the words of a product page without markup")?;
            return self.lacks("no product page was found");
        };
        let judged = results.iter().flatten().cloned().collect();
        let overall = overall(judged, "product pages").map_or_else(|| first.clone(), Ok)?;
        Ok(Judgement { reason: self.typed(&overall.reason), ..overall })
    }
}

/// The worst of several results, which is partial if some other does better than fail.
pub(super) fn overall(mut all: Vec<Judgement>, plural: &str) -> Option<Judgement> {
    all.sort_by_key(|judgement| judgement.verdict);
    let (total, best) = (all.len(), all.last()?.verdict);
    let mut all = all.into_iter();
    let mut worst = all.next()?;
    let alike: Vec<_> = all.take_while(|other| other.verdict == worst.verdict).collect();
    if total > 1 {
        worst.reason += &format!("; so for {} of {total} {plural}", alike.len() + 1);
    }
    worst
        .evidence
        .extend(alike.into_iter().flat_map(|other| other.evidence).take(MAX_EVIDENCE - 1));
    worst.verdict = worst.verdict.max(best.min(Verdict::Partial));
    Some(worst)
}

pub(super) fn storefront(visit: &Visit) -> Result<&CommerceFacts, Skip> {
    super::pages::served(visit)?.commerce().map_err(skip)
}

fn skip(gap: Gap) -> Skip {
    match gap {
        Gap::NotAPage(_) => Skip::NotApplicable("no page is HTML".into()),
        gap => gap.into(),
    }
}

/// The names of the things that are not there, for a sentence.
pub(super) fn missing<'a>(parts: impl IntoIterator<Item = (&'a str, bool)>) -> Vec<&'a str> {
    parts.into_iter().filter(|(_, is_there)| !is_there).map(|(name, _)| name).collect()
}
