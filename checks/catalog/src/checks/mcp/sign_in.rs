//! How a server asks for sign-in. Nothing is registered, and no token is asked for.

use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::mcp::Server;
use crawlsight_survey::topics::protocols::{self, McpSignIn};

use super::verdicts::{UNUSABLE, each_server, handshake};
use crate::checks::protocols::verdicts::{by_review, subject};
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip, Verdict};

const SPEC: &str = "https://modelcontextprotocol.io/specification/2025-11-25/basic/authorization";

pub const CHALLENGE: Check = Check {
    id: "mcp-sign-in",
    revision: 1,
    title: "An MCP server that needs sign-in says how",
    why: "A client starts its sign-in from what the refusal tells it.",
    fails: "The server redirects a request with no token to an HTML login page.",
    passes: r#"It answers 401 with `WWW-Authenticate: Bearer resource_metadata="..."`, and that metadata is there."#,
    fix: "Refuse with 401 and `WWW-Authenticate: Bearer resource_metadata=\"...\"`, and serve the metadata at that address.",
    spec: SPEC,
    draft: false,
    run: Run::Site(|survey, context| each(survey, context, challenge)),
};

pub const METADATA: Check = Check {
    id: "mcp-oauth-metadata",
    revision: 2,
    title: "The MCP server's OAuth metadata leads to an authorization server",
    why: "A client finds where to get a token only through these two documents.",
    fails: "The resource metadata names an authorization server that publishes no metadata.",
    passes: "The resource metadata names the endpoint and an issuer, and that issuer's metadata is valid.",
    fix: "Serve RFC 9728 metadata whose `resource` is the endpoint and whose `authorization_servers` names an issuer, and RFC 8414 metadata at that issuer. Its `issuer` must repeat that name to the letter, closing slash included.",
    spec: SPEC,
    draft: false,
    run: Run::Site(|survey, context| {
        each(survey, context, |server, sign_in, context| {
            let judgement = metadata(server, sign_in, context)?;
            let locks_out = judgement.verdict == Verdict::Fail && server.refusal.is_some();
            Ok(judgement.measuring(UNUSABLE, locks_out))
        })
    }),
};

pub const PKCE: Check = Check {
    id: "mcp-pkce",
    revision: 1,
    title: "The MCP server's authorization server offers PKCE with S256",
    why: "MCP clients must refuse to sign in where PKCE with S256 is not offered.",
    fails: r#"`"code_challenge_methods_supported": ["plain"]`"#,
    passes: r#"`"code_challenge_methods_supported": ["S256"]`"#,
    fix: "List `S256` in `code_challenge_methods_supported`. MCP clients must refuse to sign in without it.",
    spec: SPEC,
    draft: false,
    run: Run::Site(|survey, context| each(survey, context, pkce)),
};

fn each(
    survey: &Survey,
    context: &Context,
    judge: fn(&Server, &McpSignIn, &Context) -> Judged,
) -> Judged {
    let lookup = Lookup::of(survey);
    each_server(survey, context, |server| match protocols::mcp_sign_in(&lookup, server) {
        Some(sign_in) => judge(server, &sign_in, context),
        None => {
            handshake(server)?;
            Err(Skip::NotApplicable("the server asked for no sign-in".into()))
        }
    })
}

fn challenge(server: &Server, sign_in: &McpSignIn, context: &Context) -> Judged {
    let Some(refusal) = &server.refusal else {
        return Ok(Judgement::pass(
            "the server is open to look at, and has OAuth metadata for what needs sign-in",
        ));
    };
    let status = refusal.answer.status().unwrap_or_default();
    let judgement = match &sign_in.resource {
        _ if (300..400).contains(&status) => Judgement::fail(
            "the server redirects to a sign-in page, which an MCP client cannot use",
        ),
        Err(Problem::Absent(why)) if sign_in.names_metadata => Judgement::fail(format!(
            "the server's challenge names metadata that is not there: {why}"
        )),
        _ if sign_in.names_metadata => Judgement::pass(format!(
            "the server answers {status} with a Bearer challenge that names its metadata"
        )),
        Ok(_) if sign_in.asks_for_bearer => Judgement::pass(format!(
            "the server answers {status} with a Bearer challenge, and its metadata is at the well-known address"
        )),
        Ok(_) => Judgement::partial(format!(
            "the server has OAuth metadata, but its {status} has no Bearer challenge"
        )),
        Err(_) if sign_in.card_names_key => Judgement::partial(
            "the server wants a key, as its card says, and a person must fetch that",
        ),
        Err(Problem::Unknown(gap)) => return Err(gap.clone().into()),
        Err(_) if sign_in.asks_for_bearer || sign_in.authorization.is_ok() => Judgement::partial(
            "the server wants a token, and has no resource metadata to say where to get one",
        ),
        Err(_) => {
            Judgement::fail(format!("the server answers {status}, and nothing says how to sign in"))
        }
    };
    Ok(judgement.with(Evidence::of_exchange(refusal, context)))
}

fn metadata(_: &Server, sign_in: &McpSignIn, context: &Context) -> Judged {
    let resource = match (&sign_in.resource, &sign_in.authorization) {
        (Ok(resource), _) => resource,
        (Err(Problem::Unknown(gap)), _) => return Err(gap.clone().into()),
        (Err(_), Ok(found)) if found.review.faults.is_empty() && !sign_in.names_metadata => {
            let reason = "there is no resource metadata, so only clients of the 2025-03-26 revision find the authorization server";
            return Ok(Judgement::partial(reason).with(Evidence::of(found.resource, context)));
        }
        (Err(_), _) if sign_in.card_names_key && !sign_in.names_metadata => {
            return Err(Skip::NotApplicable("the server takes a key, not OAuth".into()));
        }
        (Err(why), _) => {
            return Ok(Judgement::fail(format!(
                "the server asks for sign-in, and has no resource metadata: {why}"
            )));
        }
    };
    let first = by_review(
        &subject("resource metadata", &resource.resource.asked, &resource.review),
        &resource.review,
    );
    let evidence = Evidence::of(resource.resource, context);
    Ok(match &sign_in.authorization {
        _ if first.verdict == Verdict::Fail => first.with(evidence),
        Err(Problem::Unknown(gap)) => return Err(gap.clone().into()),
        Err(why) => Judgement::fail(format!(
            "the authorization server that the resource metadata names has no metadata: {why}"
        ))
        .with(evidence),
        Ok(found) => {
            let second = by_review(
                &subject("authorization server metadata", &found.resource.asked, &found.review),
                &found.review,
            );
            let mut reason = format!("{}, and {}", first.reason, second.reason);
            if let Some(how) = sign_in.registration().filter(|_| second.verdict != Verdict::Fail) {
                reason += &format!("; new clients get in by {how}");
            }
            Judgement { reason, verdict: first.verdict.min(second.verdict), ..first }
                .with(evidence)
                .with(Evidence::of(found.resource, context))
        }
    })
}

fn pkce(_: &Server, sign_in: &McpSignIn, context: &Context) -> Judged {
    let found = match (&sign_in.authorization, &sign_in.resource) {
        (Ok(found), _) if found.is_readable => found,
        (Err(Problem::Unknown(gap)), _) | (_, Err(Problem::Unknown(gap))) => {
            return Err(gap.clone().into());
        }
        _ => {
            return Err(Skip::NotApplicable(
                "the server has no authorization server metadata to read".into(),
            ));
        }
    };
    let judgement = match sign_in.pkce_methods().as_slice() {
        methods if methods.contains(&"S256") => {
            Judgement::pass("the authorization server offers PKCE with S256")
        }
        [] => {
            Judgement::fail("the authorization server lists no `code_challenge_methods_supported`")
        }
        _ => Judgement::fail("`code_challenge_methods_supported` lacks `S256`"),
    };
    Ok(judgement.with(Evidence::of(found.resource, context)))
}
