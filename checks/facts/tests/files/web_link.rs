use crate::support::reply;

/// Each link as its target, relations and media type.
fn links(lines: &[&str]) -> Vec<String> {
    let headers: Vec<_> = lines.iter().map(|line| ("link", *line)).collect();
    let links = reply(200, &headers, "").header_links().into_iter().map(|link| {
        let kind = link.media_type.unwrap_or_default();
        format!("{} {} {kind}", link.url.path(), link.relations.join("+")).trim().to_owned()
    });
    links.collect()
}

#[test]
fn links_are_read_in_every_spelling() {
    for (lines, expected) in [
        (&["<b>; rel=next, </c>;REL = \"Prev  First\""][..], &["/a/b next", "/c prev+first"][..]),
        (&["</a>; rel=item", "</b>; rel=item"], &["/a item", "/b item"]),
        (&["</a,b;c>; rel='up'"], &["/a,b;c up"]),
        (&[r#"</a>; title="x, </b>; rel=no \" y"; rel=yes"#], &["/a yes"]),
        (&["</a>; crossorigin; rel=one; rel=two"], &["/a one"]),
        (&["</a>; rel=x; type=\"Text/Markdown; charset=utf-8\""], &["/a x text/markdown"]),
        (&["</a>; rel=x; anchor=\"/other\", </b>; rel=y; anchor=\"\""], &["/b y"]),
        (&["</a>, junk, </b>; rel=\"open"], &["/b open"]),
        (&["", "<", "</a", "; rel=x"], &[]),
    ] {
        assert_eq!(links(lines), expected, "{lines:?}");
    }
}
