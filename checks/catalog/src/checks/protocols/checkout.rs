//! Checking out and paying on a shopper's behalf. Nothing is created or paid.

use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols::{self, AcpService, Document, Liveness};

use super::verdicts::{skip, sound};
use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip, Verdict};

const ACP_SPEC: &str = "https://github.com/agentic-commerce-protocol/agentic-commerce-protocol";
const ACP: &str = "ACP discovery document";

pub const ACP_CHECKOUT: Check = Check {
    id: "acp-checkout",
    revision: 1,
    title: "The ACP discovery document is valid, and its checkout endpoint answers",
    why: "A shopping agent can buy only if the document leads it to a working checkout.",
    fails: "`/.well-known/acp.json` has no `api_base_url`.",
    passes: "The document is complete, and a GET of `/checkout_sessions` under its base answers 405.",
    fix: "Serve /.well-known/acp.json with `protocol`, `api_base_url`, `transports` and `capabilities.services`, and answer a GET of /checkout_sessions under that base with 401 or 405.",
    spec: ACP_SPEC,
    draft: true,
    run: Run::Site(checkout),
};

pub const ACP_DELEGATE: Check = Check {
    id: "acp-delegate-payment",
    revision: 1,
    title: "The ACP delegate-payment endpoint answers",
    why: "An agent's purchase fails at the last step if the payment endpoint is not there.",
    fails: "The document lists `delegate_payment`, and that endpoint answers 404.",
    passes: "A GET of that endpoint answers 405.",
    fix: "If the discovery document lists `delegate_payment`, answer a GET of /agentic_commerce/delegate_payment under its base with 401 or 405.",
    spec: ACP_SPEC,
    draft: true,
    run: Run::Site(|survey, context| {
        let lookup = Lookup::of(survey);
        let discovery = protocols::acp(&lookup).map_err(|problem| skip(ACP, problem))?;
        endpoint(&lookup, &discovery, AcpService::DelegatePayment, context)
    }),
};

pub const AP2: Check = Check {
    id: "ap2",
    revision: 1,
    title: "Support for the Agent Payments Protocol is declared rightly",
    why: "A paying agent needs to know which role the site plays in a payment.",
    fails: "The A2A card declares the AP2 extension with an empty `params.roles`.",
    passes: r#"It declares the extension with `"roles": ["merchant"]`."#,
    fix: "Declare AP2 as an extension in the A2A card, with `params.roles` from merchant, shopper, credentials-provider and payment-processor, or as the UCP capability `dev.ucp.shopping.ap2_mandate`.",
    spec: "https://github.com/google-agentic-commerce/AP2",
    draft: true,
    run: Run::Site(|survey, context| {
        sound("AP2 declaration", protocols::ap2(&Lookup::of(survey)), survey, context)
    }),
};

fn checkout(survey: &Survey, context: &Context) -> Judged {
    let lookup = Lookup::of(survey);
    let discovery = protocols::acp(&lookup).map_err(|problem| skip(ACP, problem))?;
    let mut judgement = sound(ACP, Ok(discovery.clone()), survey, context)?;
    if judgement.verdict == Verdict::Fail {
        return Ok(judgement);
    }
    let endpoint = endpoint(&lookup, &discovery, AcpService::Checkout, context)?;
    judgement.verdict = judgement.verdict.min(endpoint.verdict);
    judgement.reason += &format!(", and {}", endpoint.reason);
    judgement.evidence.extend(endpoint.evidence);
    judgement.measures.clear();
    Ok(judgement)
}

fn endpoint(
    lookup: &Lookup,
    discovery: &Document,
    service: AcpService,
    context: &Context,
) -> Judged {
    let unlisted =
        || Skip::NotApplicable(format!("the {ACP} offers no `{}` service", service.name()));
    let ping = protocols::acp_endpoint(lookup, discovery, service).ok_or_else(unlisted)?;
    let path = shown(ping.url.path());
    let status = ping.resource.and_then(|resource| resource.answer.status());
    let judgement = match ping.liveness {
        Liveness::Live(how) => Judgement::pass(format!("{path} {how}")),
        // Some frameworks say this of a route that takes only POST, which a grade cannot try.
        Liveness::Dead(how) if status == Some(404) => {
            Judgement::fail(format!("{path} {how}, and OPTIONS shows no route for POST"))
                .suspected_if(true)
        }
        Liveness::Dead(how) | Liveness::Failing(how) => Judgement::fail(format!("{path} {how}")),
        Liveness::Unknown(gap) => return Err(gap.into()),
    };
    Ok(ping
        .resource
        .map(|resource| Evidence::of(resource, context))
        .into_iter()
        .fold(judgement, Judgement::with))
}
