//! How a site asks agents to pay.

use crawlsight_facts::Reply;
use crawlsight_facts::http::scope::path_of;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::payment_demands::PaymentDemands;
use crawlsight_survey::topics::protocols::{self, Demand, Payments, Review};
use url::Url;

use super::verdicts::{by_review, citing, skip, sound, subject};
use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

const X402: &str = "x402 challenge";
const MPP: &str = "MPP challenge";

/// The checks that one reply is enough for.
pub const DEMAND_CHECKS: [&Check; 4] =
    [&X402_CHALLENGE, &X402_TERMS, &MPP_CHALLENGE, &MPP_PARAMETERS];

pub const X402_CHALLENGE: Check = Check {
    id: "x402-challenge",
    revision: 2,
    title: "Paid resources answer 402 with x402 terms",
    why: "An agent can pay only if the refusal tells it how.",
    fails: "`/.well-known/x402` lists `/report` as paid, and `/report` answers 200 with no terms.",
    passes: "`/report` answers 402, with `x402Version`, `resource` and `accepts` in the `PAYMENT-REQUIRED` header.",
    fix: "Answer an unpaid request with 402, and put `x402Version`, `resource` and `accepts` in the PAYMENT-REQUIRED header as JSON in base64 (v2), or the terms in the body (v1).",
    spec: "https://github.com/coinbase/x402/tree/main/specs",
    draft: false,
    run: Run::Site(|survey, context| {
        challenge(X402, &survey.derived::<PaymentDemands>().x402, context)
    }),
};

pub const X402_TERMS: Check = Check {
    id: "x402-terms",
    revision: 2,
    title: "Each way to pay by x402 is complete",
    why: "An agent cannot build a payment from terms that leave out the amount or the payee.",
    fails: "The only entry of `accepts` has no `payTo`.",
    passes: "Each entry has `scheme`, `network`, `asset`, `payTo`, `maxTimeoutSeconds` and `amount`.",
    fix: "Give each entry of `accepts` a `scheme`, `network`, `asset`, `payTo`, `maxTimeoutSeconds` and a string `amount` (v2), or `maxAmountRequired`, `resource` and `description` in place of `amount` (v1). On a chain, `asset` and `payTo` are addresses.",
    spec: "https://github.com/coinbase/x402/tree/main/specs",
    draft: false,
    run: Run::Site(|survey, context| {
        terms(X402, &survey.derived::<PaymentDemands>().x402, context)
    }),
};

pub const X402_DISCOVERY: Check = Check {
    id: "x402-discovery",
    revision: 1,
    title: "The resources paid by x402 are listed",
    why: "The list tells an agent what it can buy, without trying every URL.",
    fails: "`/.well-known/x402` is JSON with no `resources`.",
    passes: r#"It has `"version": 1`, and the paid URLs under `resources`."#,
    fix: "Serve JSON with `version` 1 and the URLs of the paid `resources` at /.well-known/x402.",
    spec: "https://github.com/Merit-Systems/x402scan",
    draft: true,
    run: Run::Site(|survey, context| {
        sound("x402 list", protocols::x402_list(&Lookup::of(survey)), survey, context)
    }),
};

pub const MPP_CHALLENGE: Check = Check {
    id: "mpp-challenge",
    revision: 2,
    title: "Paid resources answer 402 with a Payment challenge",
    why: "An agent can pay only if the refusal tells it how.",
    fails: "A resource that the site lists as paid by MPP answers 200 with no challenge.",
    passes: "It answers 402, with `WWW-Authenticate: Payment` and `Cache-Control: no-store`.",
    fix: "Answer an unpaid request with 402, `WWW-Authenticate: Payment` and `Cache-Control: no-store`.",
    spec: "https://github.com/tempoxyz/mpp-specs",
    draft: true,
    run: Run::Site(|survey, context| {
        challenge(MPP, &survey.derived::<PaymentDemands>().mpp, context)
    }),
};

pub const MPP_PARAMETERS: Check = Check {
    id: "mpp-parameters",
    revision: 2,
    title: "The Payment challenge has its required parameters",
    why: "An agent builds its payment from these parameters.",
    fails: r#"The challenge is only `Payment realm="shop"`."#,
    passes: "It has `id`, `realm`, `method`, `intent`, and a `request` with an `amount` and a `currency`.",
    fix: "Give the challenge an `id`, `realm`, lower-case `method`, `intent`, and a `request` of JSON in base64url without padding, which for a charge has an `amount` and a `currency`. Any `expires` must lie ahead.",
    spec: "https://github.com/tempoxyz/mpp-specs",
    draft: true,
    run: Run::Site(|survey, context| terms(MPP, &survey.derived::<PaymentDemands>().mpp, context)),
};

/// What each of [`DEMAND_CHECKS`] that applies makes of a reply, which is cited as `shown`.
pub fn judge_demand(
    reply: &Reply,
    shown: &Url,
    context: &Context,
) -> Vec<(&'static Check, Judgement)> {
    let PaymentDemands { mut x402, mut mpp, .. } = PaymentDemands::of_reply(reply);
    for charge in [&mut x402, &mut mpp] {
        if let Payments::Demanded(demand) = charge {
            demand.url.clone_from(shown);
        }
    }
    let results = [
        challenge(X402, &x402, context),
        terms(X402, &x402, context),
        challenge(MPP, &mpp, context),
        terms(MPP, &mpp, context),
    ];
    DEMAND_CHECKS
        .into_iter()
        .zip(results)
        .filter_map(|(check, judged)| Some((check, judged.ok()?)))
        .collect()
}

fn challenge(name: &str, charge: &Payments, context: &Context) -> Judged {
    match charge {
        Payments::Demanded(demand) => Ok(reviewed(name, demand, &demand.envelope, context)),
        Payments::Unkept(resource, how) => {
            let path = shown(path_of(&resource.asked));
            let judgement = Judgement::fail(format!("{path} is listed as paid, but {how}"));
            Ok(judgement.with(Evidence::of(resource, context)))
        }
        Payments::Unseen(problem) => Err(skip(name, problem.clone())),
    }
}

fn terms(name: &str, charge: &Payments, context: &Context) -> Judged {
    match charge {
        Payments::Demanded(demand) => Ok(reviewed(name, demand, &demand.terms, context)),
        Payments::Unkept(..) => Err(Skip::NotApplicable(format!("there is no {name} to read"))),
        Payments::Unseen(problem) => Err(skip(name, problem.clone())),
    }
}

fn reviewed(name: &str, demand: &Demand, review: &Review, context: &Context) -> Judgement {
    let url = &demand.url;
    let evidence = Evidence { browser_status: Some(demand.status), ..Evidence::at(url, context) };
    by_review(&subject(name, url, review), review).with(citing(evidence, review))
}
