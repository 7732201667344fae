use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::api::Api;
use crawlsight_survey::topics::linked_docs::{self, Portal, PortalPart, State};

use super::{evidence, place};
use crate::check::applicability::require;
use crate::checks::commerce_util::missing;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "developer-portal",
    revision: 3,
    title: "A developer portal has a reference, guides and a way to get keys",
    why: "From one page, an agent can find everything that it needs to start an integration.",
    fails: "The site has an API, and no page leads to developer docs.",
    passes: r#"`/developers` links to "API reference", "Quickstart" and "Authentication"."#,
    fix: "Give developers one page that leads to the API reference, to a quickstart or guides, and, for an API, to sign-up or authentication. This is a heuristic: it reads the English words of that page's headings and links, and follows the links.",
    spec: "https://www.rfc-editor.org/rfc/rfc8631#section-4.1",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let sign = require(Capability::Developers, survey, context)?;
    let lookup = Lookup::of(survey);
    let Some(Portal { entrance, parts, .. }) = linked_docs::portal(&lookup) else {
        return match linked_docs::docs(&lookup)
            .into_iter()
            .find(|followed| !matches!(followed.state, State::Dead(_)))
        {
            Some(followed) => {
                let (place, evidence) = (place(&followed, survey), evidence(&followed, context));
                match followed.state {
                    State::Unknown(gap) => Err(gap.into()),
                    State::SignIn(how) => {
                        Ok(Judgement::fail(format!("{place} {how}")).with(evidence))
                    }
                    _ if followed.is_shell() => Err(Gap::Withheld(format!(
                        "{place} is an empty shell, which only scripts fill"
                    ))
                    .into()),
                    _ => Ok(Judgement::fail(format!("{place} has nothing for developers"))
                        .with(evidence)),
                }
            }
            None => {
                linked_docs::docs_on_home(&lookup)?;
                Ok(Judgement::fail("no page leads to developer docs").with(sign))
            }
        };
    };
    // A library or a program has no keys to give out.
    let has_keys =
        Capability::Api.on(survey).is_present() && !survey.derived::<Api>().is_built_in();
    let wanted = PortalPart::ALL.into_iter().zip(&parts);
    let wanted: Vec<_> = wanted.filter(|(part, _)| has_keys || *part != PortalPart::Keys).collect();
    let lacking = missing(wanted.iter().map(|(part, followed)| {
        (name(*part), followed.as_ref().is_some_and(|it| !matches!(it.state, State::Dead(_))))
    }));
    if !lacking.is_empty() {
        entrance.require_english("the names of a portal's parts")?;
    }
    let place = place(&entrance, survey);
    let lacks = format!("{place} leads to no {}", lacking.join(" and no "));
    let judgement = match lacking.len() {
        0 if has_keys => {
            Judgement::pass(format!("{place} leads to a reference, guides and a way to get keys"))
        }
        0 => Judgement::pass(format!("{place} leads to a reference and guides")),
        count if count == wanted.len() => Judgement::fail(lacks),
        _ => Judgement::partial(lacks),
    };
    let dead = parts.iter().flatten().filter(|followed| matches!(followed.state, State::Dead(_)));
    Ok([&entrance]
        .into_iter()
        .chain(dead)
        .fold(judgement, |it, followed| it.with(evidence(followed, context))))
}

fn name(part: PortalPart) -> &'static str {
    match part {
        PortalPart::Reference => "reference",
        PortalPart::Guides => "guide",
        PortalPart::Keys => "way to get keys",
    }
}
