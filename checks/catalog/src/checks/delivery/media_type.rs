use crawlsight_facts::Gap;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::checks::pages::served;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "page-media-type",
    revision: 1,
    title: "Pages are served as text/html in UTF-8",
    why: "An agent chooses its parser and its character set from this header.",
    fails: "An HTML page is sent with no `Content-Type`.",
    passes: "It is sent with `Content-Type: text/html; charset=utf-8`.",
    fix: "Send `Content-Type: text/html; charset=utf-8`.",
    spec: "https://html.spec.whatwg.org/multipage/semantics.html#charset",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let reply = served(visit)?;
    if !matches!(reply.page(), Err(Gap::Mislabelled(_))) {
        html(visit)?;
    }
    let (path, kind) = (shown(&visit.path), reply.media_type());
    let is_utf8 =
        |name: &str| ["utf-8", "utf8"].iter().any(|known| name.eq_ignore_ascii_case(known));
    Ok(match (kind.as_str(), reply.charset(), reply.page()) {
        (.., Err(gap)) => Judgement::fail(format!("at {path} {gap}")),
        ("", ..) => Judgement::fail(format!("{path} has no Content-Type")),
        ("text/html", Some(name), _) if is_utf8(name) => {
            Judgement::pass(format!("{path} is text/html in UTF-8"))
        }
        ("text/html", Some(name), _) => {
            Judgement::partial(format!("{path} is in {}, not UTF-8", excerpt(name, 40)))
        }
        ("text/html", None, _) => {
            Judgement::partial(format!("the Content-Type of {path} names no charset"))
        }
        (other, ..) => Judgement::partial(format!("{path} is {}", excerpt(other, 60))),
    })
}
