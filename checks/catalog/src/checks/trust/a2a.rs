//! The site's A2A agent, by its card. No message is sent to it.

use crawlsight_facts::Gap;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::providers::Domain;
use crawlsight_survey::topics::protocols::{self, Document, is_local};
use crawlsight_survey::topics::trust::{
    self, AgentCards, Scheme, Security, Signed, flag_in_description, is_wildcard_scope, texts_in,
};
use url::Url;

use super::{Concerns, is_in_the_clear};
use crate::checks::mcp::verdicts::quoted;
use crate::checks::protocols::verdicts::skip;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

const SPEC: &str = "https://a2a-protocol.org/latest/specification/";

/// Starts the clause about a poisoned description.
pub(super) const POISONED: &str = "a description ";

pub const AUTHENTICATION: Check = Check {
    id: "a2a-authentication",
    revision: 1,
    title: "The A2A card declares a sound way to sign in",
    why: "A calling agent sends its credentials in the way that the card says, even if that way is unsafe.",
    fails: "The card demands the scheme `oauth`, and `securitySchemes` does not declare it.",
    passes: "The card declares and demands a bearer token, and all its addresses are HTTPS.",
    fix: "Declare OAuth, OpenID Connect, mutual TLS or a token in a header under `securitySchemes`, demand only what is declared there, and give every address as HTTPS.",
    spec: SPEC,
    draft: false,
    run: Run::Site(authentication),
};

pub const SIGNATURE: Check = Check {
    id: "a2a-signature",
    revision: 1,
    title: "The A2A card has a signature that verifies",
    why: "A signature lets a caller see that nobody has altered the card.",
    fails: "The card was edited after it was signed, so its signature does not verify.",
    passes: "Its signature verifies with the key that `jku` and `kid` name, served over HTTPS.",
    fix: "Sign the card's canonical form as a JWS after its last change, name the key in `kid`, and publish it in the key set that `jku` names.",
    spec: SPEC,
    draft: false,
    run: Run::Site(signature),
};

pub const DELEGATION: Check = Check {
    id: "a2a-delegation",
    revision: 1,
    title: "A caller can limit the authority that it hands the A2A agent",
    why: "A caller should be able to grant one task, and not everything that its user can do.",
    fails: "The card's only OAuth scope is `*`.",
    passes: "It offers the authorization code flow, with the scopes `orders:read` and `orders:write`.",
    fix: "Offer an OAuth flow other than implicit or password, with a named scope for each kind of task. Orders to the caller in the card's descriptions are found by the heuristic of `mcp-tool-poisoning`.",
    spec: SPEC,
    draft: false,
    run: Run::Site(delegation),
};

pub const IDENTITY: Check = Check {
    id: "a2a-identity",
    revision: 1,
    title: "The A2A card names a provider that its domain bears out",
    why: "A caller needs to know who runs an agent before it sends that agent a user's data.",
    fails: "The card has no `provider`.",
    passes: "The card is served from the domain of its `provider.url`, and names the `organization`.",
    fix: "Give `provider` your `organization` and `url`, and serve the card, or the key that signs it, from that domain.",
    spec: SPEC,
    draft: false,
    run: Run::Site(identity),
};

pub(super) fn card(survey: &Survey) -> Result<Document<'_>, Skip> {
    let card = protocols::a2a_card(&Lookup::of(survey))
        .map_err(|problem| skip("A2A agent card", problem))?;
    match card.json().is_object() {
        true => Ok(card),
        false => Err(Gap::Unreadable("the A2A agent card is not a JSON object".into()).into()),
    }
}

fn authentication(survey: &Survey, context: &Context) -> Judged {
    let card = card(survey)?;
    let (security, mut concerns) = (Security::of(card.json()), Concerns::default());
    let evidence = || Evidence::of(card.resource, context);
    let addresses = security.interfaces.iter().chain(&security.sign_in_urls);
    let mut urls = addresses.filter_map(|url| Url::parse(url).ok());
    if let Some(url) = urls.find(|url| is_in_the_clear(url, survey, context)) {
        let host = excerpt(url.host_str().unwrap_or_default(), 100);
        concerns.grave(format!("it sends callers to {host} over plain http"), evidence());
    }
    let is_declared = |name: &&&str| security.schemes.iter().any(|(known, _)| known == *name);
    if let Some(name) = security.demanded.iter().find(|name| !is_declared(name)) {
        concerns
            .grave(format!("it demands {}, which it does not declare", quoted(name)), evidence());
    } else if security.schemes.is_empty() && security.has_extended_card {
        concerns.grave("it offers an extended card, and no way to sign in for it", evidence());
    } else if security.schemes.is_empty() {
        concerns.mild("it declares no sign-in, which suits only a public agent", evidence());
    }
    for (name, scheme) in &security.schemes {
        let how = match scheme {
            Scheme::KeyInQuery => "puts a key in the URL",
            Scheme::Basic => "sends a password with each request",
            _ => continue,
        };
        concerns.mild(format!("{} {how}", quoted(name)), evidence());
    }
    let declared = counted(security.schemes.len(), "sound scheme");
    let sound = || Judgement::pass(format!("the card declares {declared}")).with(evidence());
    Ok(concerns.judgement().unwrap_or_else(sound))
}

fn signature(survey: &Survey, context: &Context) -> Judged {
    let card = card(survey)?;
    let judgement = match trust::card_signature(&Lookup::of(survey), &card) {
        Signed::Verified(_, keys) if is_in_the_clear(&keys.url, survey, context) => {
            Judgement::partial("the card's signature verifies, with a key served over plain http")
                .with(Evidence::of(keys, context))
        }
        Signed::Verified(algorithm, keys) => {
            Judgement::pass(format!("the card's {algorithm} signature verifies"))
                .with(Evidence::of(keys, context))
        }
        Signed::ByOwnKey => Judgement::partial(
            "the card's signature verifies only with a key that it carries, which anyone could replace",
        ),
        Signed::Unsigned => Judgement::partial("the card is not signed, which A2A allows"),
        Signed::Invalid(why) => {
            Judgement::fail(format!("the card's signature is not valid: {why}"))
        }
        Signed::Unknown(gap) => return Err(gap.into()),
    };
    Ok(judgement.with(Evidence::of(card.resource, context)))
}

fn delegation(survey: &Survey, context: &Context) -> Judged {
    let card = card(survey)?;
    let (security, mut concerns) = (Security::of(card.json()), Concerns::default());
    let evidence = || Evidence::of(card.resource, context);
    // A calling model reads all of these, a skill's examples and tags too.
    let read = ["name", "description", "skills", "capabilities"].map(|key| &card.json()[key]);
    if let Some(flag) = read.into_iter().flat_map(texts_in).find_map(flag_in_description) {
        concerns.grave(format!("{POISONED}{}", flag.what), evidence().saying(&flag.text));
    }
    let mut is_scoped = false;
    for (name, scheme) in &security.schemes {
        is_scoped |= *scheme == Scheme::OpenId;
        let Scheme::OAuth(flows, scopes) = scheme else { continue };
        is_scoped |= !scopes.is_empty();
        let name = quoted(name);
        if !flows.is_empty() && flows.iter().all(|flow| matches!(*flow, "implicit" | "password")) {
            concerns.grave(format!("{name} has only the implicit or password flow"), evidence());
        }
        if !scopes.is_empty() && scopes.iter().all(|scope| is_wildcard_scope(scope)) {
            concerns.grave(format!("each scope of {name} grants everything"), evidence());
        }
    }
    if !is_scoped && !security.schemes.is_empty() {
        concerns.mild("it names no scopes, so a caller cannot tell what it grants", evidence());
    }
    match concerns.judgement() {
        Some(judgement) => Ok(judgement),
        None if is_scoped => Ok(Judgement::pass("callers grant it scopes").with(evidence())),
        None => Err(Skip::NotApplicable("the agent asks for no authority".into())),
    }
}

fn identity(survey: &Survey, context: &Context) -> Judged {
    let card = card(survey)?;
    let home = card.json()["provider"]["url"].as_str().and_then(|url| Url::parse(url).ok());
    let domain = home.as_ref().and_then(|url| Domain::of(url.host_str()?));
    let is_tied = |domain: &Domain| {
        let is_signed = || {
            let signed = trust::card_signature(&Lookup::of(survey), &card);
            matches!(signed, Signed::Verified(_, keys) if domain.holds(&keys.url))
        };
        let mut aliases = survey.scope.aliases.iter().filter_map(|host| Domain::of(host));
        [&card.resource.asked, &card.resource.url].into_iter().any(|url| domain.holds(url))
            || aliases.any(|alias| alias.name == domain.name)
            || is_signed()
    };
    let is_public = !is_local(&card.resource.asked)
        && card.resource.asked.host_str().and_then(Domain::of).is_some();
    let judgement = match (AgentCards::operator_in(&card).map(|it| it.text), domain) {
        (None, _) => Judgement::fail("the card names no provider, or only a sample's"),
        (Some(name), Some(domain)) if is_tied(&domain) => {
            Judgement::pass(format!("the card names \"{name}\", and {} bears it out", domain.name))
        }
        (Some(name), _) if home.is_none() => {
            Judgement::partial(format!("the card names \"{name}\", with no `provider.url`"))
        }
        (Some(name), _) if !is_public => Judgement::pass(format!(
            "the card names \"{name}\"; its domain is not compared with a private address"
        )),
        (Some(name), _) => Judgement::partial(format!(
            "the card names \"{name}\", but neither it nor its key is served from that provider's domain"
        )),
    };
    Ok(judgement.with(Evidence::of(card.resource, context)))
}
