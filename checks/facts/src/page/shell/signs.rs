//! Reads what the markup of a post says beyond its text.

use url::Url;

use super::{is_placeholder, is_script_notice};
use crate::page::elements::{Called, StartTag};
use crate::page::parts::{self, App};
use crate::page::{Layer, Part, Zone, resolve, words};

/// A text with more is not one that a script writes.
const MAX_SCRIPTS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PostSigns {
    /// The containers that are named as a post's text.
    pub texts: usize,
    /// The surest mount point that stayed empty in a `<main>` or an `<article>`.
    pub app: App,
    pub app_in_text: App,
    pub has_script_in_text: bool,
    pub images: usize,
    pub images_in_text: usize,
    /// Players, frames and fields.
    pub other_media: usize,
    /// Search boxes and buttons, which an application's frame has too.
    pub controls: usize,
}

impl PostSigns {
    /// A cover picture is the theme's.
    pub fn has_media_of_its_own(&self) -> bool {
        self.other_media + self.images_in_text > 0
    }

    /// Whether the only mount points beside a post's text have names that a widget may have.
    pub fn may_hold_a_widget(&self) -> bool {
        self.texts > 0 && self.app.max(self.app_in_text) == App::Perhaps
    }

    /// Whether a picture may be all that the post is, and the mount point some widget's.
    pub fn may_be_a_picture(&self) -> bool {
        self.images > 0 && matches!(self.app.max(self.app_in_text), App::Bare | App::Perhaps)
    }
}

#[derive(Default)]
pub struct PostReader {
    signs: PostSigns,
    /// The innermost open mount point, while it holds no more than a placeholder.
    waiting: Option<Waiting>,
    /// The sources of the scripts in the text.
    scripts: Vec<String>,
    /// The text holds an element that is neither a script nor a paragraph around one.
    has_markup: bool,
}

struct Waiting {
    serial: u32,
    app: App,
    is_in_text: bool,
}

impl PostReader {
    /// `outer` is the zone of the element's parent.
    pub fn open(&mut self, tag: &StartTag, called: Called, serial: u32, zone: Zone, outer: Zone) {
        let is_in_text = zone.part == Part::Text;
        if zone.layer != Layer::Body || !(is_in_text || zone.main || zone.article > 0) {
            return;
        }
        let is_drawing = matches!(&*tag.name, "svg" | "canvas");
        if (is_drawing || tag.is_media()) && !zone.furniture {
            self.waiting = None;
        }
        let is_aside = zone.chrome || zone.hidden || outer.furniture;
        if is_aside || !matches!(zone.part, Part::Text | Part::Other) {
            return;
        }
        // A spinner is furniture, unless it stands for the text.
        let app = tag.app();
        if app != App::No && (!zone.furniture || is_in_text && app == App::Sure) {
            self.waiting = Some(Waiting { serial, app, is_in_text });
        }
        if is_in_text {
            self.read_text_markup(tag);
        }
        if zone.furniture {
            return;
        }
        let signs = &mut self.signs;
        signs.texts += usize::from(is_in_text && outer.part != Part::Text);
        let count = match &*tag.name {
            _ if tag.is_spinner(called) => return,
            // An icon.
            "svg" if zone.linked => return,
            "img" | "svg" if is_in_text => &mut signs.images_in_text,
            "img" | "svg" => &mut signs.images,
            "input" if tag.is_search_or_button() => &mut signs.controls,
            _ if is_drawing || tag.is_media() || tag.is_player() => &mut signs.other_media,
            _ => return,
        };
        *count += 1;
    }

    fn read_text_markup(&mut self, tag: &StartTag) {
        match (&*tag.name, tag.get("src")) {
            ("script", Some(source)) if tag.runs() && self.scripts.len() < MAX_SCRIPTS => {
                self.scripts.push(source.to_owned());
            }
            ("script" | "p" | "br", None) => {}
            _ => self.has_markup |= tag.part() != Part::Text,
        }
    }

    pub fn text(&mut self, text: &str) {
        if self.waiting.is_some() && text.contains(char::is_alphanumeric) {
            let text = words::squeeze(text);
            self.waiting.take_if(|_| !is_placeholder(&text) && !is_script_notice(&text));
        }
    }

    pub fn close(&mut self, serial: u32) {
        if let Some(Waiting { app, is_in_text, .. }) =
            self.waiting.take_if(|it| it.serial == serial)
        {
            let surest = if is_in_text { &mut self.signs.app_in_text } else { &mut self.signs.app };
            *surest = app.max(*surest);
        }
    }

    /// Another site's script in the text is an embed, such as a gist or a video.
    pub fn finish(self, url: &Url, base: &Url) -> PostSigns {
        let is_own = |source: &String| {
            resolve(base, source)
                .is_some_and(|it| it.host() == url.host() && !parts::is_embed(it.path()))
        };
        let (has_embed, mut signs) = (!self.scripts.iter().all(is_own), self.signs);
        let mut sources = self.scripts.iter().filter_map(|source| resolve(base, source));
        let writes_text = sources.any(|it| parts::writes_text(it.path()));
        signs.has_script_in_text = !self.scripts.is_empty();
        signs.app_in_text = match signs.app_in_text {
            App::Perhaps if has_embed => App::No,
            App::No if writes_text && !(has_embed || self.has_markup) => App::Bare,
            app => app,
        };
        signs
    }
}
