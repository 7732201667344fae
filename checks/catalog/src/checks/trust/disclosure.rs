//! What an agent endpoint discloses. Whether that satisfies any law is not judged.

use crawlsight_facts::Gap;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs::{self, State, TrustPage};
use crawlsight_survey::topics::trust::{AgentCards, endpoint_page};

use super::a2a::card;
use crate::check::applicability::require;
use crate::checks::commerce_util::CommerceSite;
use crate::checks::developer_docs::{evidence, place};
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

const METADATA: &str = "https://www.rfc-editor.org/rfc/rfc9728#name-protected-resource-metadata";

pub const OPERATOR: Check = Check {
    id: "agent-operator",
    revision: 1,
    title: "The agent endpoint's operator is disclosed",
    why: "An agent's user needs to know who receives the data that is sent to the endpoint.",
    fails: "The site has an MCP server, and no card, structured data, about page or contact page names its operator.",
    passes: "The A2A card's `provider` names the company.",
    fix: "Name the operator in the card's `provider`, or as an Organization in the site's JSON-LD. An about or contact page counts too, and is found by the heuristic of `trust-pages`.",
    spec: "https://a2a-protocol.org/latest/specification/",
    draft: false,
    run: Run::Site(operator),
};

pub const AI: Check = Check {
    id: "agent-ai-disclosure",
    revision: 1,
    title: "The A2A agent says that it is an AI",
    why: "A caller may pass the answers on to a person, who should know that an AI wrote them.",
    fails: r#"The card is named "Support", and described as "Answers questions about your orders"."#,
    passes: r#"It is described as "An AI assistant that answers questions about your orders"."#,
    fix: "Say in the card's name or description that an AI or a program answers. This is a heuristic, mostly in English, to which \"agent\" alone is not enough. It is no legal verdict.",
    spec: "https://eur-lex.europa.eu/eli/reg/2024/1689/oj",
    draft: false,
    run: Run::Site(|survey, context| {
        let card = card(survey)?;
        let evidence = Evidence::of(card.resource, context);
        Ok(match AgentCards::says_it_is_ai(&card)? {
            Some(words) => Judgement::pass("the card says so").with(evidence.saying(&words)),
            None => Judgement::fail("neither the card's name nor its description says so")
                .with(evidence),
        })
    }),
};

pub const TERMS: Check = Check {
    id: "agent-terms",
    revision: 1,
    title: "The agent endpoint's terms can be read",
    why: "An agent, or its user, needs to see on what terms the endpoint may be used.",
    fails: "The site has an MCP server, and nothing links to any terms.",
    passes: "The home page links to `/terms`, which opens.",
    fix: "Link to the terms from the home page, the card or `resource_tos_uri`. A link is found by a heuristic: its whole text, or the end of its path. What the terms say is not judged.",
    spec: METADATA,
    draft: false,
    run: Run::Site(|survey, context| page(TrustPage::Terms, survey, context)),
};

pub const PRIVACY: Check = Check {
    id: "agent-privacy",
    revision: 1,
    title: "The agent endpoint's privacy notice can be read",
    why: "An agent's user needs to see what happens to the data that is sent to the endpoint.",
    fails: "The site has an MCP server, and its privacy link answers 404.",
    passes: "The home page links to `/privacy`, which opens.",
    fix: "Link to the notice from the home page, the card or `resource_policy_uri`. A link is found by a heuristic: its whole text, or the end of its path. What the notice says is not judged.",
    spec: METADATA,
    draft: false,
    run: Run::Site(|survey, context| page(TrustPage::Privacy, survey, context)),
};

/// Ends a check, by `?`, unless the site has an MCP server or an A2A agent.
pub(super) fn require_endpoint(survey: &Survey, context: &Context) -> Result<Evidence, Skip> {
    match (card(survey), require(Capability::McpServer, survey, context)) {
        (Ok(card), _) => Ok(Evidence::of(card.resource, context)),
        (_, Ok(evidence)) => Ok(evidence),
        (Err(Skip::Unmeasured(gap)), _) | (_, Err(Skip::Unmeasured(gap))) => Err(gap.into()),
        _ => Err(Skip::NotApplicable("the site has no MCP server and no A2A agent".into())),
    }
}

fn operator(survey: &Survey, context: &Context) -> Judged {
    let endpoint = require_endpoint(survey, context)?;
    if let Some(named) = AgentCards::of(&Lookup::of(survey)).operator() {
        let reason = format!("the endpoint's card names \"{}\"", named.text);
        return Ok(Judgement::pass(reason).with(Evidence::of(named.resource, context)));
    }
    if let Ok(site) = CommerceSite::of(survey, context)
        && let Some((seen, name)) =
            site.organizations().into_iter().find_map(|(seen, it)| Some((seen, it.text("name")?)))
    {
        let reason = format!("the site's structured data names \"{}\"", excerpt(name, 80));
        return Ok(Judgement::pass(reason).with(site.evidence(seen)));
    }
    let lookup = Lookup::of(survey);
    for kind in [TrustPage::About, TrustPage::Contact] {
        let Some(followed) = linked_docs::trust_page(&lookup, kind)? else { continue };
        match &followed.state {
            State::Open(_) | State::Unknown(Gap::NotFetched(_)) => {
                let reason = format!(
                    "the site links its {} page, {}",
                    kind.name(),
                    place(&followed, survey)
                );
                return Ok(Judgement::pass(reason).with(evidence(&followed, context)));
            }
            State::Unknown(gap) => return Err(gap.clone().into()),
            State::Dead(_) | State::SignIn(_) => {}
        }
    }
    Ok(Judgement::fail("no card, structured data, about page or contact page names the operator")
        .with(endpoint))
}

fn page(kind: TrustPage, survey: &Survey, context: &Context) -> Judged {
    let (endpoint, name) = (require_endpoint(survey, context)?, kind.name());
    let Some(followed) = endpoint_page(&Lookup::of(survey), kind)? else {
        let reason = format!("neither the endpoint's documents nor the site link a {name} page");
        return Ok(Judgement::fail(reason).with(endpoint));
    };
    let subject = format!("the {name} page, {},", place(&followed, survey));
    let judgement = match &followed.state {
        State::Open(_) => Judgement::pass(format!("{subject} opens")),
        State::Unknown(Gap::NotFetched(_)) => {
            Judgement::pass(format!("{subject} is linked, and was not fetched"))
        }
        State::Unknown(gap) => return Err(gap.clone().into()),
        State::Dead(how) | State::SignIn(how) => Judgement::fail(format!("{subject} {how}")),
    };
    Ok(judgement.with(evidence(&followed, context)))
}
