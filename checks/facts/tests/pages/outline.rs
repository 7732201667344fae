use crawlsight_facts::Page;
use crawlsight_facts::text::language::is_well_formed;

use crate::support::html;

fn page(markup: &str) -> Page {
    html(markup).page().expect("a page").clone()
}

#[test]
fn headings_are_those_with_something_to_read() {
    let page = page(
        "<H1><img alt=Acme></H1><h2>Two<br><b>lines</b></h2><h3> </h3><h4>Open<h5>Next</h5>\
         <template><h2>Unused</h2></template><script>'<h2>Code</h2>'</script>",
    );
    let headings: Vec<_> = page.headings.iter().map(|it| (it.level, &*it.text)).collect();
    assert_eq!(headings, [(1, "Acme"), (2, "Two lines"), (4, "Open"), (5, "Next")]);
}

#[test]
fn code_blocks_are_named_as_highlighters_name_them() {
    let page = page(
        "<pre><code class='hljs language-rust'>a</code></pre><pre class=lang-js>b</pre>\
         <pre data-language=sh><code>c</code></pre>\
         <div class=language-ruby><div><pre><code>d</code></pre></div></div>\
         <pre><code class=language->e</code></pre><pre>A poem</pre><code class=language-c>f</code>",
    );
    let blocks: Vec<_> =
        page.code_blocks.iter().map(|it| (it.language.as_deref(), it.by_class)).collect();
    let named = [("rust", true), ("js", true), ("sh", false), ("ruby", false)];
    assert_eq!(blocks[..4], named.map(|(name, by_class)| (Some(name), by_class)));
    assert_eq!(blocks[4..], [(None, false)]);
}

#[test]
fn a_bare_pre_is_code_by_its_class_its_wrapper_or_its_punctuation() {
    let languages = |markup: &str| -> Vec<Option<String>> {
        page(markup).code_blocks.into_iter().map(|it| it.language).collect()
    };
    for markup in [
        "<div class=highlight-source-go><pre>a</pre></div>",
        "<pre class='sourceCode go'>a</pre>",
        "<pre class='brush: go; gutter: false'>a</pre>",
        "<pre class='src src-go'>a</pre>",
    ] {
        assert_eq!(languages(markup), [Some("go".into())], "{markup}");
    }
    for markup in
        ["<div class=codeblock><pre>a</pre></div>", "<pre>ls -l</pre>", "<pre>a = b;</pre>"]
    {
        assert_eq!(languages(markup), [None], "{markup}");
    }
    assert_eq!(languages("<pre>See [<a href=/1>1</a>].</pre><pre> </pre>"), []);
}

#[test]
fn link_elements_resolve_against_the_base() {
    let page = page(
        "<link rel='Alternate x' type='text/markdown' hreflang=de href=a.md>\
         <link rel=stylesheet href=a.css><base href=/docs/>",
    );
    let [link] = &page.web_links[..] else { panic!("{:?}", page.web_links) };
    assert!(link.is("alternate"));
    assert_eq!((link.url.path(), link.hreflang.as_deref()), ("/docs/a.md", Some("de")));
}

#[test]
fn scripts_roots_and_text_are_counted() {
    let shell = page(
        "<p>Té <b>o</b>k</p>\n<p>ja</p><div id=root><div></div><noscript>JS</noscript></div>\
         <script src=a.js></script><script type=module src=b.js></script><script>c</script>\
         <script type=text/template src=d></script>",
    );
    assert_eq!((shell.external_scripts, shell.has_empty_root), (2, true));
    assert_eq!(shell.characters(), "Té ok ja JS".chars().count());
    for markup in ["<div id=root>Hi</div>", "<div id=modal-root></div><my-icon></my-icon>"] {
        assert!(!page(markup).has_empty_root, "{markup}");
    }
    assert!(page("<app-root></app-root>").has_empty_root);
}

#[test]
fn language_tags_have_a_shape() {
    for tag in ["en", "PT-br", "zh-Hant-TW", "es-419", "de-CH-1996", "en-u-ca-gregory", "x-default"]
    {
        assert!(is_well_formed(tag), "{tag}");
    }
    for tag in ["", "e", "english", "en_US", "en-", "en US", "en,de", "{{lang}}", "en-US-a"] {
        assert!(!is_well_formed(tag), "{tag}");
    }
}
