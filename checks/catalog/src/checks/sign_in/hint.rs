use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::{Capability, Presence};
use crawlsight_survey::topics::api::Api;

use super::asks_for_credentials;
use crate::check::judgement::shown;
use crate::checks::api::require_own;
use crate::checks::api::share::Share;
use crate::{Check, Context, Evidence, Judged, Run, Skip};

pub const CHECK: Check = Check {
    id: "sign-in-hint",
    revision: 1,
    title: "A refused request says where the sign-in metadata is",
    why: "The refusal is where an agent learns how to sign in.",
    fails: "The API answers 401 with no `WWW-Authenticate` header.",
    passes: r#"It answers 401 with `WWW-Authenticate: Bearer resource_metadata="..."`, and that metadata is there."#,
    fix: "Answer a request without credentials with 401 and `WWW-Authenticate: Bearer resource_metadata=\"URL\"`, and serve the metadata at that URL.",
    spec: "https://www.rfc-editor.org/rfc/rfc9728#section-5.1",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let sign_in = &survey.derived::<Api>().sign_in;
    if !Capability::McpServer.on(survey).is_present() && sign_in.resource.is_err() {
        require_own(survey, context)?;
    }
    let (mut share, mut telling, mut gap) = (Share::default(), None, None);
    for refusal in &sign_in.refusals {
        let exchange = &refusal.exchange;
        let reply = exchange.answer.reply.as_ref();
        let fault = match &refusal.hint {
            Some((_, Ok(()))) => None,
            Some((_, Err(Problem::Unknown(why)))) => {
                gap = Some(why.clone());
                continue;
            }
            Some((url, Err(why))) => Some(format!("points to {}, but {why}", shown(url.path()))),
            None if reply.is_ok_and(|it| it.headers.contains_key("www-authenticate")) => {
                Some("has a challenge without `resource_metadata`".into())
            }
            None => Some("has no WWW-Authenticate header".into()),
        };
        if telling.is_none() || fault.is_some() && share.met == share.total {
            telling = Some(exchange);
        }
        share
            .add(fault.map(|it| format!("the 401 of {} {it}", shown(exchange.request.url.path()))));
    }
    let Some(exchange) = telling else {
        let is_unread = Capability::Rest.on(survey).is_present()
            && survey.derived::<Api>().rest.description().is_none();
        return Err(match (gap, Capability::Api.on(survey)) {
            (Some(gap), _) => gap.into(),
            _ if asks_for_credentials(survey) || is_unread || sign_in.resource.is_ok() => {
                Gap::Withheld("no request that a grade may send was answered with 401".into())
                    .into()
            }
            (None, Presence::Unknown(gap)) => gap.clone().into(),
            _ => Skip::NotApplicable("nothing asks for credentials".into()),
        });
    };
    let evidence = Evidence::of_exchange(exchange, context);
    Ok(share.judge("refusals that lead to the metadata", [0.0, 1.0], evidence))
}
