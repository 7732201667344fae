//! What the checks of a description share.

use std::cell::RefCell;

use crawlsight_facts::Gap;
use crawlsight_facts::formats::openapi::description::{Description, Operation, Unresolved};
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::topics::api::{Api, Described};

use crate::check::applicability::require;
use crate::check::judgement::shown;
use crate::checks::wording::counted;
use crate::{Context, Evidence, Judged, Judgement, Skip};

/// One check's pass over the description.
pub struct DescriptionReview<'a> {
    pub description: &'a Description,
    evidence: Evidence,
    /// The references that kept something from being judged.
    unread: RefCell<Vec<&'a Unresolved>>,
}

impl<'a> DescriptionReview<'a> {
    /// Without a description the check is unmeasured: the API may well do what it asks.
    pub fn of(survey: &'a Survey, context: &Context) -> Result<Self, Skip> {
        Self::read(survey, context, |why| Gap::Withheld(why).into())
    }

    /// For a check that is about the description itself.
    pub fn if_described(survey: &'a Survey, context: &Context) -> Result<Self, Skip> {
        Self::read(survey, context, Skip::NotApplicable)
    }

    fn read(
        survey: &'a Survey,
        context: &Context,
        absent: fn(String) -> Skip,
    ) -> Result<Self, Skip> {
        // An API that is only known from the settings may be of either kind.
        let is_only_stated = survey.hints().says(Capability::Api) == Some(true)
            && !survey.hints().rules_out(Capability::Rest)
            && !Capability::Graphql.on(survey).is_present();
        if !is_only_stated {
            require(Capability::Rest, survey, context)?;
        }
        if survey.derived::<Api>().rest.is_built_in {
            return Err(Skip::NotApplicable(super::BUILT_IN.into()));
        }
        let found = survey.derived::<Api>().rest.described.as_ref().map_err(Gap::clone)?;
        let place = shown(found.resource.asked.path());
        readable(found)?;
        let none = |_| absent("the API has no OpenAPI description to read".into());
        let description = found.file.as_deref().map_err(none)?;
        let unread = RefCell::new(description.lost_paths.iter().collect());
        let review = Self { description, evidence: Evidence::of(&found.resource, context), unread };
        match description.operations.is_empty() {
            true => Err(review.nothing(&format!("{place} describes no operation"))),
            false => Ok(review),
        }
    }

    /// Those that are not deprecated, unless all are. A GraphQL endpoint has checks of its own.
    pub fn operations(&self) -> impl Iterator<Item = &'a Operation> + use<'a> {
        let is_rest = |it: &&Operation| !it.path.trim_end_matches('/').ends_with("/graphql");
        let all = self.description.operations.iter().filter(is_rest);
        let has_current = all.clone().any(|operation| !operation.is_deprecated);
        all.filter(move |operation| !(has_current && operation.is_deprecated))
    }

    pub fn evidence(&self) -> Evidence {
        self.evidence.clone()
    }

    /// Whether a part must be left out, because a reference hides what the check would read.
    pub fn hides(&self, unresolved: Option<&'a Unresolved>) -> bool {
        self.unread.borrow_mut().extend(unresolved);
        unresolved.is_some()
    }

    /// For a check that found nothing to judge.
    pub fn nothing(&self, why: &str) -> Skip {
        self.gap().map_or_else(|| Skip::NotApplicable(why.into()), Skip::from)
    }

    /// For a check that looked for one example in vain, which an unread part may hold.
    pub fn lacks(&self, reason: impl Into<String>) -> Judged {
        match self.gap() {
            Some(gap) => Err(gap.into()),
            None => Ok(Judgement::fail(reason).with(self.evidence())),
        }
    }

    /// Adds to the reason what was left out.
    pub fn conclude(&self, mut judgement: Judgement) -> Judged {
        let unread = self.unread.borrow();
        if let Some(first) = unread.first() {
            judgement.reason +=
                &format!(". Left out: {}, as for {first}", counted(unread.len(), "part"));
        }
        if !self.description.is_whole {
            let count = counted(self.description.operations.len(), "operation");
            judgement.reason += &format!(". Only the first {count} were read");
        }
        Ok(judgement.or_evidence(|| self.evidence()))
    }

    fn gap(&self) -> Option<Gap> {
        let hidden = self.unread.borrow().first().map(|it| format!("what it reads is behind {it}"));
        let cut = || "the description is larger or more intricate than is read".to_owned();
        hidden.or((!self.description.is_whole).then(cut)).map(Gap::Withheld)
    }
}

/// Why a description that is there could not be read.
pub fn too_much(place: &str, gap: &Gap) -> Gap {
    let advice =
        if matches!(gap, Gap::Oversized(_)) { ". Raise `max_body` to read it" } else { "" };
    Gap::Withheld(format!("{place}: {gap}{advice}"))
}

/// Passes unless a description is there and cannot be read.
pub fn readable(found: &Described) -> Result<(), Gap> {
    let place = shown(found.resource.asked.path());
    match &found.file {
        Err(Problem::Unknown(gap)) => Err(too_much(&place, gap)),
        Err(Problem::Malformed(why)) => {
            Err(Gap::Withheld(format!("{place} cannot be used: {why}")))
        }
        _ => Ok(()),
    }
}
