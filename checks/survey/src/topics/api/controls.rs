//! Tells an API's own answer from what its host answers at any path.

use crawlsight_facts::Reply;
use crawlsight_facts::http::scope::under;
use crawlsight_facts::outcome::exchange::{Exchange, Method, Request};
use url::Url;

use crate::crawl::lookup::Lookup;

pub(super) const NO_SUCH_PATH: &str = "crawlsight-no-such-endpoint";

/// A GET as an API's client sends it.
pub(super) fn call(lookup: &Lookup, url: &Url) -> Exchange {
    lookup.send(Request::new(Method::Get, url).header("accept", "application/json"))
}

/// Whether the host of `asked` gives the like of `reply` at a path that it cannot have.
pub(super) fn is_as_anywhere(lookup: &Lookup, asked: &Url, reply: &Reply) -> bool {
    call(lookup, &control(asked)).answer.reply.is_ok_and(|any| is_alike(&any, reply))
}

/// The same, within the folder of `asked`: a guard often refuses all that is below `/api`.
pub(super) fn is_as_its_siblings(lookup: &Lookup, asked: &Url, reply: &Reply) -> bool {
    call(lookup, &sibling(asked)).answer.reply.is_ok_and(|any| is_alike(&any, reply))
}

/// Whether either of those has had to answer without its control.
pub(super) fn awaits_control(lookup: &Lookup, asked: &Url) -> bool {
    let controls = [control(asked), sibling(asked)];
    controls.iter().any(|url| lookup.is_unsent(url))
}

fn control(asked: &Url) -> Url {
    under(asked, &format!("/{NO_SUCH_PATH}"))
}

fn sibling(asked: &Url) -> Url {
    let folder = asked.path().trim_end_matches('/').rsplit_once('/').unwrap_or_default().0;
    under(asked, &format!("{folder}/{NO_SUCH_PATH}"))
}

/// A catch-all may echo the path or a nonce, so equal bytes are not asked for.
pub(super) fn is_alike(one: &Reply, other: &Reply) -> bool {
    let title = |reply: &Reply| reply.page().ok().map(|page| page.title.clone());
    let has_same_body = || match (json_of(one), json_of(other)) {
        (Some(one), Some(other)) => crate::topics::protocols::has_same_keys(&one, &other),
        _ => one.status >= 400 || title(one).flatten().is_some() && title(one) == title(other),
    };
    one.status == other.status
        && one.media_type() == other.media_type()
        && (one.digest() == other.digest() || has_same_body())
}

/// For errors and other short bodies. A long one would take many times its size to hold.
pub(super) fn json_of(reply: &Reply) -> Option<serde_json::Value> {
    reply.body().ok().filter(|body| body.len() <= 256 * 1024)?;
    serde_json::from_str(reply.captured_text()).ok()
}
