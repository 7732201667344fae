//! Whole sites for any family's tests: a vehicle dealer that does everything right, and a blog.

use crate::site::Site;

pub const GOLF: &str = "/inventory/2021-golf-1001";
pub const OCTAVIA: &str = "/inventory/2019-octavia-1002";

const DEALER: &str = r##"<script type="application/ld+json">{"@context": "https://schema.org", "@graph": [
{"@type": "AutoDealer", "@id": "/#dealer", "name": "Hill Motors", "telephone": "+49 30 5550100",
 "address": {"@id": "/#address"}, "geo": {"latitude": 52.5, "longitude": 13.4}, "openingHours": "Mo-Fr 09:00-18:00",
 "brand": {"@type": "Brand", "name": "Volkswagen"}, "department": {"@type": "AutoRepair", "name": "Workshop"},
 "sameAs": ["https://g.page/hill-motors", "https://social.example/hill"]},
{"@type": "PostalAddress", "@id": "/#address", "streetAddress": "1 Hill Road"}]}</script>
<link rel="alternate" type="application/xml" title="Inventory" href="/export/all.xml">"##;

const SEARCH: &str = r#"<form action="/inventory" toolname="search_inventory" toolautosubmit
tooldescription="Searches the cars in stock by make."><label>Make <input name="make"></label></form>"#;

const ENQUIRIES: &str = r#"<form method="post" toolname="request_quote" tooldescription="Asks the sales desk for a quote.">
<label for="who">Name</label><input id="who" name="name" autocomplete="name">
<label>Mail <input type="email" name="email" autocomplete="email"></label></form>
<form method="post" toolname="book_test_drive" tooldescription="Books a test drive on a given day.">
<label>Phone <input type="tel" name="phone" autocomplete="tel"></label><label>Day <input type="date" name="day"></label></form>"#;

const PROSE: &str = "<p>Every car that we sell has been through our own workshop, where it gets new oil and \
filters, a check of its brakes and tyres, and a road test of half an hour.</p><p>We take your old car \
in part exchange, arrange the registration, and deliver within a hundred kilometres of the showroom. \
If anything goes wrong in the first year, bring it back and we will put it right at no cost.</p>";

fn document(title: &str, head: &str, main: &str, footer: &str) -> String {
    format!(
        "<!doctype html><html lang=\"en\"><head><title>{title}</title>{head}</head><body>\
        <main><h1>{title}</h1>{main}{PROSE}</main><footer>{footer}</footer></body></html>"
    )
}

fn dealer_page(title: &str, head: &str, main: &str) -> String {
    let footer = r#"<a href="tel:0305550100">030 555 01 00</a> <a href="/contact">Contact</a>"#;
    document(title, head, main, footer)
}

fn car(name: &str, price: &str, displayed: &str) -> String {
    let markup = format!(
        r#"<script type="application/ld+json">{{"@context": "https://schema.org", "@type": "Car", "name": "{name}",
        "image": "/car.jpg", "brand": "Volkswagen", "vehicleIdentificationNumber": "WVW0000000000{price}",
        "offers": {{"@type": "Offer", "price": "{price}", "priceCurrency": "EUR",
        "availability": "https://schema.org/InStock", "priceValidUntil": "2030-06-30"}}}}</script>"#
    );
    dealer_page(name, &markup, &format!("<p>Mileage: 40 000 km</p><p>{displayed}</p>"))
}

pub fn dealer() -> Site {
    dealer_with(&[])
}

/// The dealer, with each first text replaced by its second in every file that has it.
pub fn dealer_with(edits: &[(&str, &str)]) -> Site {
    let cars = format!(r#"<a href="{GOLF}">Golf</a> <a href="{OCTAVIA}">Octavia</a>{SEARCH}"#);
    let html = "text/html; charset=utf-8";
    let mut files = [
        ("/", html, dealer_page("Hill Motors", DEALER, &cars)),
        ("/contact", html, dealer_page("Contact", "", ENQUIRIES)),
        (GOLF, html, car("Golf", "18990.00", "18.990,00 €")),
        (OCTAVIA, html, car("Octavia", "12500", "12&nbsp;500&nbsp;€")),
        ("/export/all.xml", "application/xml", "<cars><car><price>18990</price></car></cars>".into()),
        ("/robots.txt", "text/plain", "User-agent: *\nAllow: /\n".into()),
        ("/llms.txt", "text/plain", "# Hill Motors\n\n> Used cars.\n\n## Pages\n\n- [Contact](https://shop.example/contact)\n".into()),
        (
            "/.well-known/api-catalog",
            "application/linkset+json",
            r#"{"linkset": [{"anchor": "https://shop.example/api", "service-desc": [{"href": "https://shop.example/export/all.xml"}]}]}"#.into(),
        ),
    ];
    for (from, to) in edits {
        assert!(files.iter().any(|(_, _, text)| text.contains(from)), "no file has {from:?}");
        files.iter_mut().for_each(|(_, _, text)| *text = text.replace(from, to));
    }
    let site = secure().sitemap(["/", "/contact", GOLF, OCTAVIA]);
    files.into_iter().fold(site, |site, (path, kind, text)| site.file(path, kind, text))
}

/// Sells nothing. It has a sitemap, a robots.txt and an article that mentions a price.
pub fn blog() -> Site {
    let article = r#"<script type="application/ld+json">{"@type": "BlogPosting", "headline": "My car"}</script>"#;
    secure()
        .html("/", document("Notes", "", r#"<a href="/blog/my-car">My car</a>"#, ""))
        .html(
            "/blog/my-car",
            document("My car", article, "<p>It cost $9,000, with a low mileage.</p>", ""),
        )
        .robots("User-agent: *\nAllow: /\n")
        .sitemap(["/", "/blog/my-car"])
}

fn secure() -> Site {
    Site::new().reply("http://shop.example/", 301, &[("location", "https://shop.example/")], "")
}
