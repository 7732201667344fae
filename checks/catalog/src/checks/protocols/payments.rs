//! How a site asks agents to pay.

use crawlsight_facts::Reply;
use crawlsight_facts::protocols::{Finder, Payments, Review};
use crawlsight_facts::survey::path_of;

use super::verdicts::{by_review, citing, skip, sound, subject};
use crate::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const X402_CHALLENGE: Check = Check {
    id: "x402-challenge",
    revision: 1,
    title: "Paid resources answer 402 with x402 terms",
    fix: "Answer an unpaid request with 402, and put `x402Version`, `resource` and `accepts` in the PAYMENT-REQUIRED header as JSON in base64 (v2), or the terms in the body (v1).",
    spec: "https://github.com/coinbase/x402/tree/main/specs",
    draft: false,
    run: Run::Site(|survey, context| {
        challenge("x402 challenge", Finder::of(survey).x402(&survey.pages), context)
    }),
};

pub const X402_TERMS: Check = Check {
    id: "x402-terms",
    revision: 1,
    title: "Each way to pay by x402 is complete",
    fix: "Give each entry of `accepts` a `scheme`, `network`, `asset`, `payTo`, `maxTimeoutSeconds` and a string `amount` (v2), or `maxAmountRequired`, `resource` and `description` in place of `amount` (v1).",
    spec: "https://github.com/coinbase/x402/tree/main/specs",
    draft: false,
    run: Run::Site(|survey, context| {
        terms("x402 challenge", Finder::of(survey).x402(&survey.pages), context)
    }),
};

pub const X402_DISCOVERY: Check = Check {
    id: "x402-discovery",
    revision: 1,
    title: "The resources paid by x402 are listed",
    fix: "Serve JSON with `version` 1 and the URLs of the paid `resources` at /.well-known/x402.",
    spec: "https://github.com/Merit-Systems/x402scan",
    draft: true,
    run: Run::Site(|survey, context| {
        let finder = Finder::of(survey);
        sound("x402 list", finder.x402_list(), &finder, context)
    }),
};

pub const MPP_CHALLENGE: Check = Check {
    id: "mpp-challenge",
    revision: 1,
    title: "Paid resources answer 402 with a Payment challenge",
    fix: "Answer an unpaid request with 402, `WWW-Authenticate: Payment` and `Cache-Control: no-store`.",
    spec: "https://github.com/tempoxyz/mpp-specs",
    draft: true,
    run: Run::Site(|survey, context| {
        challenge("MPP challenge", Finder::of(survey).mpp(&survey.pages), context)
    }),
};

pub const MPP_PARAMETERS: Check = Check {
    id: "mpp-parameters",
    revision: 1,
    title: "The Payment challenge has its required parameters",
    fix: "Give the challenge an `id`, `realm`, lower-case `method`, `intent`, and a `request` of JSON in base64url without padding.",
    spec: "https://github.com/tempoxyz/mpp-specs",
    draft: true,
    run: Run::Site(|survey, context| {
        terms("MPP challenge", Finder::of(survey).mpp(&survey.pages), context)
    }),
};

fn challenge(name: &str, payments: Payments, context: &Context) -> Judged {
    match payments {
        Payments::Demanded(demand) => Ok(reviewed(name, demand.reply, &demand.envelope, context)),
        Payments::Unkept(resource, how) => {
            let path = shown(path_of(&resource.asked));
            let judgement = Judgement::fail(format!("{path} is listed as paid, but {how}"));
            Ok(judgement.with(Evidence::of(resource, context)))
        }
        Payments::Unseen(problem) => Err(skip(name, problem)),
    }
}

fn terms(name: &str, payments: Payments, context: &Context) -> Judged {
    match payments {
        Payments::Demanded(demand) => Ok(reviewed(name, demand.reply, &demand.terms, context)),
        Payments::Unkept(..) => Err(Skip::NotApplicable(format!("there is no {name} to read"))),
        Payments::Unseen(problem) => Err(skip(name, problem)),
    }
}

fn reviewed(name: &str, reply: &Reply, review: &Review, context: &Context) -> Judgement {
    let evidence =
        Evidence { browser_status: Some(reply.status), ..Evidence::at(&reply.url, context) };
    by_review(&subject(name, &reply.url, review), review).with(citing(evidence, review))
}
