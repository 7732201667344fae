//! Bounds the memory that a grade's replies take, inflated and with their facts.

use std::sync::{Arc, Weak};

use crawlsight_facts::http::reply::START_BYTES;
use crawlsight_facts::page::footprint::Footprint;
use crawlsight_facts::{Answer, Gap, Reply};
use parking_lot::Mutex;
use url::Url;

/// The `max_body` that the limits below are for. They grow with a larger one.
const USUAL_MAX_BODY: usize = 4 << 20;
/// For the largest `max_body` that can be set.
const MAX_SCALE: usize = 64;
/// Of the pages that stay for the checks of the whole site.
const KEPT_PAGES_BYTES: usize = 20 << 20;
/// Of all else that stays.
const RESOURCES_BYTES: usize = 20 << 20;
/// Of all replies. The rest is for the pages and copies that are judged and let go.
const TOTAL_BYTES: usize = 80 << 20;
/// From this size, a body that several URLs have is parsed once.
const SHARED_FACTS_FROM: usize = 256 * 1024;
/// A larger page gets its element tree only when a check needs it, as its facts may not be kept.
const READ_AHEAD_BYTES: usize = 1 << 20;
const FILE_ENDINGS: [&str; 9] = ["md", "mdx", "txt", "json", "yaml", "yml", "xml", "gz", "js"];

pub(crate) struct ByteBudget {
    scale: usize,
    /// The large replies that something still holds. The number of fetches bounds the small ones.
    held: Mutex<Vec<(Weak<Reply>, Use)>>,
}

/// What a reply is fetched for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// A page of the sample, on which every page check will run.
    Sample,
    /// A copy of such a page.
    Page,
    /// Something beside the pages, which may itself be a page.
    Resource,
    /// A file or Markdown. Of HTML in its place, only that it is HTML matters.
    File,
}

impl Use {
    fn is_page(self) -> bool {
        matches!(self, Self::Sample | Self::Page)
    }
}

impl ByteBudget {
    pub fn new(max_body: usize) -> Self {
        Self { scale: scale_for(max_body), held: Mutex::default() }
    }

    pub fn for_kept_pages(&self) -> usize {
        self.scale * KEPT_PAGES_BYTES
    }

    /// Gives the answer with as much of its reply as is needed and fits.
    pub fn admit(&self, answer: Answer, wanted_as: Use) -> Answer {
        let reply = answer.reply.map(|reply| match is_large(&reply) {
            true => self.hold(reply, wanted_as),
            false => reply,
        });
        reply.iter().for_each(|reply| read_ahead(reply, wanted_as));
        Answer { reply, ..answer }
    }

    fn hold(&self, reply: Arc<Reply>, wanted_as: Use) -> Arc<Reply> {
        let mut held = self.held.lock();
        held.retain(|(reply, _)| reply.strong_count() > 0);
        let upgrade = |(reply, used_as): &(Weak<Reply>, Use)| Some((reply.upgrade()?, *used_as));
        let others: Vec<(Arc<Reply>, Use)> = held.iter().filter_map(upgrade).collect();
        let find = |is_same: &dyn Fn(&Reply) -> bool| {
            let same = others.iter().map(|(other, _)| other).find(|other| is_same(other))?;
            Some(Arc::new(reply.with_body_of(same)))
        };
        let may_share = reply.captured().bytes.len() >= SHARED_FACTS_FROM;
        let is_file = wanted_as == Use::File || (!wanted_as.is_page() && names_file(&reply.url));
        let mut kept =
            find(&|other| (may_share || other.url == reply.url) && other.reads_like(&reply));
        if kept.is_none() && reply.is_html() {
            // An error page or a catch-all page may come for a hundred URLs.
            if is_file || !reply.is_success() {
                return Arc::new(reply.start(None));
            }
            read_ahead(&reply, wanted_as);
            // A page's facts can outweigh it, so they are weighed too.
            if reply.page().is_ok() && may_share && !wanted_as.is_page() {
                kept = find(&|other| reply.says_the_same(other));
            }
        }
        let kept = kept.unwrap_or(reply);
        if let Err(gap) = self.check_room(&others, &kept, wanted_as) {
            return Arc::new(kept.start(Some(gap)));
        }
        held.push((Arc::downgrade(&kept), wanted_as));
        kept
    }

    fn check_room(
        &self,
        others: &[(Arc<Reply>, Use)],
        new: &Reply,
        used_as: Use,
    ) -> Result<(), Gap> {
        let (pages, resources): (Vec<_>, Vec<_>) = others.iter().partition(|it| it.1.is_page());
        let mut footprint = Footprint::default();
        pages.iter().for_each(|(page, _)| footprint.add(page));
        let of_pages = footprint.bytes();
        resources.iter().for_each(|(resource, _)| footprint.add(resource));
        let before = footprint.bytes();
        footprint.add(new);
        let (limit, what) = match footprint.bytes() {
            bytes if bytes == before => return Ok(()),
            bytes if bytes > self.scale * TOTAL_BYTES => (TOTAL_BYTES, "in all"),
            bytes if !used_as.is_page() && bytes - of_pages > self.scale * RESOURCES_BYTES => {
                (RESOURCES_BYTES, "beside its sample")
            }
            _ => return Ok(()),
        };
        let mebibytes = (self.scale * limit) >> 20;
        Err(Gap::Unreadable(format!(
            "it does not fit in the {mebibytes} MiB that a grade may hold {what}"
        )))
    }
}

/// Takes all that the page checks need from one pass over the HTML.
fn read_ahead(reply: &Reply, wanted_as: Use) {
    let is_small = reply.captured().bytes.len() <= READ_AHEAD_BYTES;
    if wanted_as == Use::Sample && reply.is_success() && is_small {
        reply.accessibility().ok();
    }
}

/// How many times the usual memory a grade may take under this `max_body`.
pub fn scale_for(max_body: usize) -> usize {
    max_body.div_ceil(USUAL_MAX_BODY).clamp(1, MAX_SCALE)
}

pub(crate) fn is_large(reply: &Reply) -> bool {
    reply.captured().bytes.len() > START_BYTES
}

/// The answer with the start of its reply, for one whose facts have been taken.
pub fn let_go(answer: &Answer) -> Answer {
    let gap = Gap::Unreadable("it was already read, and is no longer in memory".into());
    let reply = answer.reply.clone().map(|reply| match is_large(&reply) {
        true => Arc::new(reply.start(Some(gap))),
        false => reply,
    });
    Answer { reply, ..answer.clone() }
}

/// Whether a URL is that of a document for programs, and so neither a page nor an action.
pub(crate) fn names_file(url: &Url) -> bool {
    let ending = url.path().rsplit_once('.').map_or("", |(_, ending)| ending);
    url.path().starts_with("/.well-known/")
        || FILE_ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending))
}

#[cfg(test)]
mod tests {
    use crawlsight_facts::Capture;
    use http::header::CONTENT_TYPE;

    use super::*;

    fn page(path: &str, status: u16, nonce: usize) -> Answer {
        let body = format!("<html><p>{nonce}</p><script>{}</script></html>", "x".repeat(3 << 20));
        let headers = [(CONTENT_TYPE, "text/html".parse().unwrap())].into_iter().collect();
        let url = format!("https://shop.example{path}").parse().unwrap();
        Answer::new(Ok(Reply::new(url, status, headers, Capture::whole(body))))
    }

    fn bytes_of(answers: &[Answer]) -> usize {
        let mut footprint = Footprint::default();
        answers.iter().for_each(|answer| footprint.add(answer.reply.as_ref().unwrap()));
        footprint.bytes()
    }

    fn is_whole(answer: &Answer) -> bool {
        answer.reply.as_ref().unwrap().body().is_ok()
    }

    #[test]
    fn the_same_page_on_every_path_is_held_once() {
        let budget = ByteBudget::new(USUAL_MAX_BODY);
        let admit = |nth| budget.admit(page(&format!("/{nth}"), 200, 0), Use::Resource);
        let answers: Vec<_> = (0..30).map(admit).collect();
        assert!(answers.iter().all(is_whole) && bytes_of(&answers) < 4 << 20);
    }

    #[test]
    fn error_pages_and_pages_in_place_of_files_keep_their_start() {
        let budget = ByteBudget::new(USUAL_MAX_BODY);
        let answers = [page("/docs", 404, 1), page("/llms.txt", 200, 2)];
        let answers = answers.map(|answer| budget.admit(answer, Use::Resource));
        assert!(answers.iter().all(is_whole) && bytes_of(&answers) <= 2 * START_BYTES);
    }

    #[test]
    fn what_does_not_fit_says_so_until_something_is_let_go() {
        let budget = ByteBudget::new(USUAL_MAX_BODY);
        let admit = |nth| budget.admit(page("/", 200, nth), Use::Page);
        let mut answers: Vec<_> = (0..30).map(admit).collect();
        assert!(bytes_of(&answers) <= TOTAL_BYTES + 30 * START_BYTES);
        let refused = answers[29].reply.as_ref().unwrap().body().unwrap_err();
        assert!(refused.to_string().contains("does not fit in the 80 MiB"), "{refused}");
        answers.remove(0);
        assert!(is_whole(&admit(30)));
    }
}
