//! Which part of a post an id or a class names, as content management systems and their themes do.

const MAX_LABEL_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    #[default]
    Other,
    /// The author, the date, the tags and the links for sharing.
    Byline,
    /// The container that a theme puts the post's text in.
    Text,
    Warning,
    /// Readers' comments, and the form for them.
    Comments,
}

#[rustfmt::skip]
pub fn named(label: &str) -> Part {
    let mut room = [0; MAX_LABEL_BYTES];
    let Some(name) = room.get_mut(..label.len()) else { return Part::Other };
    name.iter_mut().zip(label.bytes()).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    let mut words = name.split(|byte| matches!(byte, b'-' | b'_')).filter(|it| !it.is_empty());
    let Some(last) = words.next_back() else { return Part::Other };
    let before = words.clone().next_back().unwrap_or_default();
    match (words.next().unwrap_or(last), before, last) {
        (b"has" | b"with" | b"no" | b"is" | b"tag" | b"category" | b"text" | b"bg", ..) => Part::Other,
        (b"comment" | b"comments" | b"commentlist", ..)
        | (.., b"comments" | b"respond" | b"commentform") => Part::Comments,
        (.., b"warning" | b"caution" | b"danger" | b"important" | b"note" | b"admonition"
            | b"callout" | b"disclaimer") => Part::Warning,
        (_, b"entry" | b"post" | b"article" | b"story" | b"node" | b"name" | b"gh" | b"blog"
            | b"markdown" | b"rich" | b"ce", b"content" | b"body" | b"text" | b"bodytext")
        | (.., b"rte" | b"prose" | b"richtext" | b"articlebody" | b"postbody" | b"postcontent") => Part::Text,
        (b"author" | b"byline" | b"posted" | b"sharedaddy", ..)
        | (.., b"meta" | b"byline" | b"author" | b"bio" | b"date" | b"tags" | b"terms"
            | b"submitted" | b"utility" | b"sharing") => Part::Byline,
        _ => Part::Other,
    }
}

/// How surely an empty place is left for an application to fill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum App {
    #[default]
    No,
    /// It has no element of its own: the site's script is all that the text holds.
    Bare,
    /// A part of its name is a framework's, as in `likes-root`.
    Perhaps,
    /// Its whole name is a framework's or says that the text goes there: `app`, `post-root`.
    Sure,
}

pub fn app(label: &str) -> App {
    let is_loader = |it| matches!(it, "loader" | "loading");
    let words = || label.split(['-', '_']);
    let is_whole = || words().all(|it| is_root(it) || is_text(it) || is_loader(it));
    match label {
        "__next" | "__nuxt" | "___gatsby" => App::Sure,
        "fb-root" => App::No,
        _ if is_whole() && words().any(is_root) => App::Sure,
        _ if is_whole() && words().any(is_text) && words().any(is_loader) => App::Sure,
        _ if words().any(is_root) => App::Perhaps,
        _ => App::No,
    }
}

/// Whether a script's file is named for a text or an application. Any other may be a player's.
pub fn writes_text(path: &str) -> bool {
    let file = path.rsplit('/').next().unwrap_or_default();
    file.split(['-', '_', '.']).any(|it| is_root(it) || is_text(it) || it == "bundle")
}

fn is_root(word: &str) -> bool {
    matches!(word, "app" | "root" | "mount" | "react" | "vue" | "svelte")
}

fn is_text(word: &str) -> bool {
    matches!(word, "post" | "article" | "entry" | "content" | "blog" | "story" | "page")
}

/// Whether a name says that a script puts a player, a map, a form or the like there, and no text.
pub fn is_embed(label: &str) -> bool {
    #[rustfmt::skip]
    const EMBEDS: [&str; 21] = [
        "map", "video", "player", "youtube", "vimeo", "audio", "embed", "widget", "form", "chat",
        "gallery", "slider", "chart", "calendar", "booking", "login", "signup", "search", "game",
        "viewer", "portal",
    ];
    // Names run words together, as `contactform` does, so only words that are known are taken whole.
    const OTHERS: [&str; 5] = ["platform", "information", "performance", "research", "roadmap"];
    let label = label.to_ascii_lowercase();
    let mut words = label.split(['-', '_', '/', '.']).filter(|word| !OTHERS.contains(word));
    words.any(|word| EMBEDS.iter().any(|it| word.contains(it)))
}

/// Whether a name is that of a map or a player, which is content even before its script has run.
pub fn is_player(label: &str) -> bool {
    let is_one = |word| matches!(word, "map" | "gmap" | "video" | "player" | "youtube" | "vimeo");
    label.split(['-', '_']).any(is_one)
}
