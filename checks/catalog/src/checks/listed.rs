//! What can be wrong with a listed page for everyone. To list a page is to want it read, so each of
//! these goes against the owner's own word.

use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::{Gap, Treatment};
use crawlsight_survey::crawl::survey::Visit;
use url::Url;

use super::access::content_without_js;
use super::robots::indexable;
use crate::check::judgement::shown;
use crate::{Context, Departure, EVERYONE, Evidence, Judgement};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageFault {
    /// It is gone, fails, or is closed to browsers too.
    Status,
    Noindex,
    Shell,
    /// Its canonical URL has left the site.
    Canonical,
}

impl PageFault {
    pub const ALL: [Self; 4] = [Self::Status, Self::Noindex, Self::Shell, Self::Canonical];

    pub fn check(self) -> &'static str {
        match self {
            Self::Status => "page-status",
            Self::Noindex => indexable::CHECK.id,
            Self::Shell => content_without_js::CHECK.id,
            // Crawlers ignore one that is no web address.
            Self::Canonical => "canonical-link",
        }
    }

    /// None for a page without the fault, and a gap for one that cannot say.
    pub fn find(
        self,
        visit: &Visit,
        is_own: impl Fn(&Url) -> bool,
        context: &Context,
    ) -> Result<Option<Departure>, Gap> {
        let (path, page) = (shown(&visit.path), || visit.answer.served()?.page());
        let reason = match self {
            Self::Noindex => return Ok(indexable::departures(visit, context)?.into_iter().next()),
            Self::Status => match &visit.answer.treatment {
                Treatment::Admitted(_) => None,
                Treatment::Unknown(Gap::Withheld(why)) if visit.redirects > 1 => {
                    Some(format!("at {path} {why}"))
                }
                Treatment::Unknown(gap) => return Err(gap.clone()),
                // These are about who asks, or how often.
                Treatment::Refused(refusal)
                    if visit.answer.asks_to_wait()
                        || matches!(
                            refusal.outcome,
                            Outcome::Challenged | Outcome::PaymentRequired
                        ) =>
                {
                    return Err(Gap::Withheld(format!("the site gave {refusal}")));
                }
                Treatment::Refused(refusal) => Some(format!("{path} gives everyone {refusal}")),
            },
            Self::Shell => page()?
                .is_empty_shell()
                .then(|| format!("{path} is an empty shell, and most agents run no scripts")),
            Self::Canonical => (page()?
                .canonical
                .as_ref()
                .filter(|url| url.scheme().starts_with("http") && !is_own(url)))
            .map(|url| format!("{path} names {} as canonical", shown(url.as_str()))),
        };
        Ok(reason.map(|reason| Departure {
            agent: EVERYONE.into(),
            path: visit.path.clone(),
            judgement: Judgement::fail(reason).with(Evidence::of_visit(visit, context)),
        }))
    }
}
