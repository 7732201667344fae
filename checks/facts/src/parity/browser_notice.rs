//! The notice that a site gives to every User-Agent that it does not know as a recent browser.

use crate::Page;
use crate::page::{Block, Layer, Link, words};
use crate::text::LazyRegex;

const MAX_WORDS: usize = 60;
/// A page with more is about browsers.
const MAX_NOTICES: usize = 3;
#[rustfmt::skip]
const DOWNLOADS: [&str; 14] = [
    "browsehappy.com", "browser-update.org", "outdatedbrowser.com", "whatismybrowser.com",
    "whatbrowser.org", "google.com", "mozilla.org", "firefox.com", "getfirefox.com",
    "microsoft.com", "apple.com", "opera.com", "brave.com", "vivaldi.com",
];

static BROWSER: LazyRegex = LazyRegex::new(
    "[Bb]rowser|BROWSER|[Nn]avigateur|[Nn]avegador|rzeglądar|раузер|arayıcı|ブラウザ|浏览器|瀏覽器|브라우저\
     |ebbläsare|ettleser|[Ss]elai[nm]|rohlížeč|Internet Explorer|Chrome|Firefox|Safari",
);
/// Of text in lower case.
static OUT_OF_DATE: LazyRegex = LazyRegex::new(
    "outdated|out.of.date| old|support|upgrad|updat|modern|compatib|veraltet|aktuali|unterstütz|obsol\
     |à jour|en charge|a[c]?tuali[zc]|aggiorn|verouderd|ondersteun|przestarz|obsług|устарел|обнов|поддерж\
     |güncel|destek|古い|サポート|対応|更新|过旧|过低|升级|支持|支援|오래된|지원|업데이트|föråldr|uppdater|vanhentu|zastaral",
);
/// What a notice goes on to say.
static CONSEQUENCE: LazyRegex = LazyRegex::new(
    "experience|feature|display|correctly|properly|not work|secur|funktion|dargestellt|sicherheit\
     |fonction|affich|expérience|funcion|experiên|experien|funzion|werk|działa|работа|отображ|表示|動作|显示|体验",
);

#[derive(Default)]
pub struct BrowserNotices(Vec<Notice>);

struct Notice {
    block: Block,
    /// Its container is so short that all of it is the notice.
    has_a_box: bool,
}

impl Notice {
    fn of(block: &Block, page: &Page) -> Self {
        let is_beside =
            |it: &&Block| it.zone.layer == Layer::Body && it.zone.container == block.zone.container;
        let words: usize =
            page.blocks.iter().filter(is_beside).map(|it| words::count(&it.text)).sum();
        Self { block: block.clone(), has_a_box: words <= MAX_WORDS }
    }
}

impl BrowserNotices {
    pub fn of(page: &Page) -> Self {
        let is_notice = |Block { text, zone }: &&Block| {
            zone.layer == Layer::Body
                && BROWSER.is_match(text)
                && words::count(text) <= MAX_WORDS
                && OUT_OF_DATE.is_match(&text.to_lowercase())
        };
        let notices: Vec<_> = page.blocks.iter().filter(is_notice).take(MAX_NOTICES + 1).collect();
        match notices.len() {
            ..=MAX_NOTICES => Self(notices.iter().map(|it| Notice::of(it, page)).collect()),
            _ => Self::default(),
        }
    }

    /// A sentence on another subject gains nothing by standing in a notice.
    pub fn hold(&self, sentence: &str, block: &Block) -> bool {
        self.within(block.zone.container).any(|it| it.has_a_box || it.block.text == block.text)
            && is_on_the_subject(sentence)
    }

    /// Whether a notice's link leads to a browser, or to the site's own page on browsers.
    pub fn lead_to(&self, link: &Link, is_own: bool) -> bool {
        let host = link.url.host_str().unwrap_or_default();
        let is_at = |site: &&str| {
            host.strip_suffix(*site).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let holds_it =
            |it: &Notice| it.has_a_box || words::squeeze(&it.block.text).contains(&link.text);
        self.within(link.zone.container).any(holds_it)
            && (DOWNLOADS.iter().any(is_at) || is_own && is_on_the_subject(&link.text))
    }

    fn within(&self, container: u32) -> impl Iterator<Item = &Notice> {
        self.0.iter().filter(move |it| it.block.zone.container == container)
    }
}

fn is_on_the_subject(text: &str) -> bool {
    let lower = text.to_lowercase();
    BROWSER.is_match(text) || OUT_OF_DATE.is_match(&lower) || CONSEQUENCE.is_match(&lower)
}
