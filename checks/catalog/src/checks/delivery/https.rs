use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Variant;
use crawlsight_survey::crawl::well_known;
use url::Url;

use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip, Vantage};

pub const CHECK: Check = Check {
    id: "https",
    revision: 1,
    title: "The site is served over HTTPS",
    why: "Many agents refuse plain http, and anyone on the path can alter what they read over it.",
    fails: "The public site answers only at `http://shop.example`.",
    passes: "`http://shop.example` redirects to `https://shop.example`.",
    fix: "Serve the site over HTTPS, and redirect plain http to it with status 301 or 308.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#name-https-uri-scheme",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let home = survey.home()?;
    let is_secure = |url: &Url| url.scheme() == "https";
    if context.vantage == Vantage::Origin
        && !is_secure(survey.scope.origin.as_ref().unwrap_or(&home.url))
    {
        return Err(Skip::NotApplicable(
            "HTTPS is not checked at an origin or a private address, since a server in front usually provides it".into(),
        ));
    }
    let other = || {
        let twin = well_known::other_scheme(&survey.scope.root)?;
        survey.resources.get(&twin, Variant::Glance).ok()
    };
    let served = other().filter(|twin| twin.answer.served().is_ok());
    let (judgement, has_https) = match (is_secure(&home.url), served) {
        (true, _) if !is_secure(&survey.scope.root) => {
            (Judgement::pass("plain http redirects to HTTPS"), true)
        }
        (true, Some(twin)) if is_secure(&twin.url) => {
            (Judgement::pass("plain http redirects to HTTPS"), true)
        }
        (true, Some(_)) => {
            (Judgement::partial("HTTPS works, but plain http does not redirect to it"), true)
        }
        (true, None) => (Judgement::pass("the site is served over HTTPS"), true),
        (false, Some(twin)) if is_secure(&twin.url) => {
            (Judgement::partial("HTTPS works, but plain http does not redirect to it"), true)
        }
        (false, _) => (Judgement::fail("the site is served over plain http"), false),
    };
    let judgement =
        judgement.with(Evidence::of_visit(home, context)).measuring("secure", has_https);
    Ok(other().map(|twin| Evidence::of(twin, context)).into_iter().fold(judgement, Judgement::with))
}
