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

/// Whether a name says that a script puts a player, a map, a form or the like there, and no text.
pub fn is_embed(label: &str) -> bool {
    #[rustfmt::skip]
    const EMBEDS: [&str; 21] = [
        "map", "video", "player", "youtube", "vimeo", "audio", "embed", "widget", "form", "chat",
        "gallery", "slider", "chart", "calendar", "booking", "login", "signup", "search", "game",
        "viewer", "portal",
    ];
    let label = label.to_ascii_lowercase();
    EMBEDS.iter().any(|it| label.contains(it))
}

/// Whether a name is that of a map or a player, which is content even before its script has run.
pub fn is_player(label: &str) -> bool {
    let is_one = |word| matches!(word, "map" | "gmap" | "video" | "player" | "youtube" | "vimeo");
    label.split(['-', '_']).any(is_one)
}
