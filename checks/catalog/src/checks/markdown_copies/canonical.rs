use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;
use url::Url;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "markdown-canonical",
    revision: 2,
    title: "Mirrors name their page as canonical",
    why: "Without it, an agent cites the raw Markdown file and not the page.",
    fails: "`/guide.md` is sent with no `Link` header.",
    passes: r#"It is sent with `Link: <https://shop.example/guide>; rel="canonical"`."#,
    fix: "Send `Link: <the page's URL>; rel=\"canonical\"` with each mirror, so that agents cite the page.",
    spec: "https://www.rfc-editor.org/rfc/rfc6596",
    draft: false,
    run: Run::PageWith(judge),
};

fn judge(visit: &Visit, resources: &Resources, context: &Context) -> Judged {
    let (resource, _) = super::read(visit, resources)?;
    let path = shown(resource.asked.path());

    let judgement = match resource.answer.served()?.canonical_header() {
        Some(url) if !is_its_page(&url, visit) => Judgement::fail(format!(
            "{path} names {} as canonical, and not its page, {}",
            shown(url.path()),
            shown(visit.url.path())
        )),
        Some(url) => Judgement::pass(format!("{path} names {} as canonical", shown(url.path()))),
        None => Judgement::fail(format!("{path} has no Link header with rel=canonical")),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}

/// By path alone, as a copy of a site names the production host.
fn is_its_page(url: &Url, visit: &Visit) -> bool {
    fn bare(path: &str) -> &str {
        path.trim_end_matches(".html").trim_end_matches("/index").trim_end_matches('/')
    }
    let canonical = html(visit).ok().and_then(|page| page.canonical.as_ref());
    let mut names = [&visit.url].into_iter().chain(canonical).map(Url::path);
    names.any(|name| bare(name) == bare(url.path()))
}
