use crawlsight_facts::page::directives::{self, Source};
use crawlsight_facts::{Capture, Gap, Reply};

use crate::support::{HTML, html, reply, reply_of};

/// Each as `agent/name`, with `!` if it forbids indexing.
fn listed(reply: &Reply) -> String {
    let directives = directives::of(reply).into_iter().map(|directive| {
        let mark = if directive.forbids_indexing() { "!" } else { "" };
        format!("{}/{}{mark}", directive.agent.as_deref().unwrap_or("*"), directive.name)
    });
    directives.collect::<Vec<_>>().join(" ")
}

#[test]
fn headers_are_read_in_every_spelling() {
    for (lines, expected) in [
        (&["NoIndex"][..], "*/noindex!"),
        (&["noarchive;none noai"], "*/noarchive */none! */noai!"),
        (
            &["GoogleBot: noindex, nofollow", "noai"],
            "googlebot/noindex! googlebot/nofollow */noai!",
        ),
        (&["nofollow, a-bot:noindex, *: noai"], "*/nofollow a-bot/noindex! */noai!"),
        (&["max-image-preview: none, max-snippet:0"], "*/max-image-preview:none */max-snippet:0"),
        (
            &["unavailable_after: Wed, 03 Dec 2025 13:09:53 GMT, gptbot: none"],
            "*/unavailable_after:wed 03 dec 2025 13:09:53 gmt gptbot/none!",
        ),
        (
            &["unavailable_after: 2025-12-03T13:09:53Z, noindex"],
            "*/unavailable_after:2025-12-03t13:09:53z */noindex!",
        ),
        (&["noindexing, whatever"], ""),
    ] {
        let headers: Vec<_> = lines.iter().map(|line| ("x-robots-tag", *line)).collect();
        assert_eq!(listed(&reply(200, &headers, "")), expected);
    }
}

#[test]
fn meta_tags_are_read_in_every_spelling() {
    for (markup, expected) in [
        ("<META NAME=ROBOTS CONTENT=NOINDEX>", "*/noindex!"),
        ("<body><p><meta content=' noai , follow' name=' robots '>", "*/noai! */follow"),
        ("<meta name=GPTBot content=none>", "gptbot/none!"),
        ("<meta name=ChatGPT-User content=no&#105;ndex>", "chatgpt-user/noindex!"),
        ("<meta http-equiv=X-Robots-Tag content='ccbot: noindex'>", "ccbot/noindex!"),
        ("<noscript><meta name=robots content=noindex></noscript>", "*/noindex!"),
        ("<meta name=description content=none><meta name=keywords content='noindex, seo'>", ""),
        ("<meta name=msapplication-config content=none><meta name=chatbot content=none>", ""),
        ("<!-- <meta name=robots content=noindex> -->", ""),
        ("<script>'<meta name=robots content=noindex>'</script>", ""),
        ("<template><meta name=robots content=noindex></template>", ""),
    ] {
        assert_eq!(listed(&html(markup)), expected, "{markup}");
    }
}

#[test]
fn a_directive_says_where_it_stands() {
    let headers = [HTML, ("x-robots-tag", "NoIndex,\tnofollow")];
    let found = directives::of(&reply(200, &headers, "<meta name=robots content='NoAI \u{202e}'>"));
    assert_eq!(
        (found[0].source, &*found[0].text),
        (Source::Header, "X-Robots-Tag: NoIndex, nofollow")
    );
    assert_eq!(found[2].source, Source::Meta);
    assert_eq!(found[2].text, "<meta name=\"robots\" content=\"NoAI \u{fffd}\">");
}

#[test]
fn headers_are_read_when_the_body_has_a_gap() {
    let reply = reply_of(200, &[("x-robots-tag", "noindex")], Capture::partial("<p>", Gap::Cut));
    assert_eq!(listed(&reply), "*/noindex!");
}
