use crawlsight_facts::parity::{Comparison, Difference, Field, Noise, Side};
use crawlsight_facts::{Capture, Gap, Persona, Reply};
use http::HeaderName;

pub const HTML: (&str, &str) = ("content-type", "text/html; charset=utf-8");

pub const SHOP: &str = r#"<!doctype html><html lang="en"><head><title>Kettles | Acme</title>
<link rel="canonical" href="/kettles"><meta name="description" content="Kettles that last.">
<script type="application/ld+json">{"@context": "https://schema.org", "@type": "Product",
"name": "Basic", "sku": "K-1", "offers": {"@type": "Offer", "price": "10.00"}}</script></head><body>
<nav><a href="/">Home</a> <a href="/about">About us</a> <a href="/help?topic=returns">Help</a></nav>
<main><h1>Kettles</h1>
<p>Our kettles boil a litre of water in two minutes. They’re made of <b>steel</b> &amp; glass.</p>
<section><h2>Basic</h2><p>Price:</p><p>$10</p><p>Free delivery on all orders.</p></section>
<section><h2>Pro</h2><p>Price:</p><p>$20</p><p>Free delivery on all orders.</p></section>
<p>Every kettle is tested by hand before it leaves our café-sized workshop in the hills.</p>
<p>If yours fails within 30 days, send it back and we will mend it or replace it at no cost.</p>
</main><footer>© Acme Ltd, makers of small appliances</footer></body></html>"#;

pub fn reply_of(status: u16, headers: &[(&str, &str)], body: Capture) -> Reply {
    let header = |(name, value): &(&str, &str)| {
        (name.parse::<HeaderName>().expect("a name"), value.parse().expect("a value"))
    };
    let url = "https://shop.example/shop/kettles".parse().expect("a URL");
    Reply::new(url, status, headers.iter().map(header).collect(), body)
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
    reply_of(status, headers, Capture::whole(body.as_ref().to_vec()))
}

pub fn typed(media_type: &str, body: impl AsRef<[u8]>) -> Reply {
    reply(200, &[("content-type", media_type)], body)
}

pub fn html(body: impl AsRef<[u8]>) -> Reply {
    reply(200, &[HTML], body)
}

/// `text` with the first `from` replaced, which must be there.
pub fn edit(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "the fixture lacks {from:?}");
    text.replacen(from, to, 1)
}

pub fn shop_with(extra: &str) -> String {
    edit(SHOP, "</main>", &format!("{extra}</main>"))
}

pub struct Outcome {
    pub comparison: Comparison,
    /// After the first copy of each side.
    pub refetches: usize,
}

/// Fetches as the proxy does, until the comparison asks for no more.
pub fn try_trial(
    noise: &Noise,
    persona: &Persona,
    mut fetch: impl FnMut(Side) -> Reply,
) -> Result<Outcome, Gap> {
    let (agent, browser) = (fetch(Side::Agent), fetch(Side::Browser));
    let mut comparison = Comparison::for_persona(&agent, &browser, noise, persona)?;
    let mut refetches = 0;
    while let Some(side) = comparison.next_side() {
        comparison.add(side, &fetch(side))?;
        refetches += 1;
    }
    Ok(Outcome { comparison, refetches })
}

pub fn trial(noise: &Noise, fetch: impl FnMut(Side) -> Reply) -> Outcome {
    try_trial(noise, &Persona::default(), fetch).expect("comparable copies")
}

pub fn differences(agent: &Reply, browser: &Reply) -> Vec<Difference> {
    Comparison::new(agent, browser, &Noise::default()).expect("comparable copies").differences()
}

/// An empty string stands for nothing on that side.
pub fn difference(field: Field, agent: &str, browser: &str) -> Difference {
    let side = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Difference { field, agent: side(agent), browser: side(browser) }
}
