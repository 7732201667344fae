//! What `readiness` makes of whole sites.

use crawlsight_catalog::{Mark, RubricReport, Sample};

use crate::site::{Case, Response, Site, page};
use crate::sites::PROSE;

const NOTICE: &str = "<h1>Lamps</h1><p>We open in spring. Do look in again then.</p>";
const SHELL: &str = "<div id=root></div><script src=/a.js></script>";
const HEAD: &str = r#"<meta property="og:title" content="Lamps"><meta property="og:description" content="About lamps.">
<meta name="description" content="How lamps are put together, and how to order their parts.">
<link rel="canonical" href="/">"#;

fn described(kind: &str, body: &str) -> String {
    let data = format!(r#"{{"@type": "{kind}", "name": "Lamps", "url": "https://shop.example/"}}"#);
    let head = format!("{HEAD}<script type=application/ld+json>{data}</script>");
    page(&head, body).replace("<html>", "<html lang=en>")
}

fn chapter(name: &str) -> String {
    format!("<h1>Chapter {name}</h1><h2>Parts</h2><p>{PROSE}</p><h2>Care</h2><p>{PROSE}</p>")
}

fn one_page(html: String) -> Site {
    Site::new().html("/", html)
}

fn with_llms_txt(site: Site, paths: &[String]) -> Site {
    let links: String = paths.iter().map(|path| format!("- [Page]({path})\n")).collect();
    site.file("/llms.txt", "text/plain", format!("# Lamps\n\n## Pages\n\n{links}"))
}

/// 200 pages under `/guide/`, 180 under `/parts/` and 20 under `/news/`, with no metadata.
fn manual() -> Site {
    let section = |(name, size)| (0..size).map(move |nth| format!("/{name}/{nth}"));
    let paths = [("guide", 200), ("parts", 180), ("news", 20)].into_iter().flat_map(section);
    one_page(page("", &chapter("one"))).sitemap(paths).on(|request| {
        number_of(&request.path).map(|_| Response::html(page("", &chapter(&request.path))))
    })
}

fn number_of(path: &str) -> Option<usize> {
    path.rsplit_once('/')?.1.parse().ok()
}

fn under(site: Site, folder: &'static str, response: Response) -> Site {
    site.on(move |request| {
        number_of(&request.path).filter(|_| request.path.starts_with(folder))?;
        Some(response.clone())
    })
}

fn gone() -> Response {
    Response::new(404, &[], "Not found")
}

fn score(site: &Site) -> u32 {
    site.rubric("readiness").score.unwrap()
}

fn group(report: &RubricReport, name: &str) -> Option<u32> {
    report.groups.iter().find(|group| group.name == name).unwrap().score
}

pub fn cases() -> Vec<Case> {
    let case = |mark, site| Case("site-content", mark, site);
    let notice = || one_page(page("", NOTICE));
    let mut glanced_at = manual().html("/", page("", NOTICE));
    glanced_at.pages = 1;
    let linking = notice().html("/", page("", &format!("{NOTICE}<a href=/a>More</a>")));
    let in_chinese = "台灯由底座、灯臂和灯罩组成，每个部件都可以徒手更换。".repeat(10);
    let with_legal = |opening: &str| {
        let home = page("", &format!("{NOTICE}<a href=/legal>Legal</a>"));
        notice()
            .html("/", home)
            .html("/legal", page("", &format!("<p>{opening}</p>{}", chapter("one"))))
    };
    vec![
        case(Mark::Pass, with_legal("We advise tenants on their leases.")),
        case(Mark::Fail, with_legal("These terms govern your use of this website.")),
        case(Mark::Fail, notice()),
        case(Mark::Fail, linking.clone()),
        case(Mark::Partial, one_page(page("", PROSE))),
        case(Mark::Pass, one_page(page("", &in_chinese))),
        case(Mark::Pass, linking.clone().html("/a", page("", &chapter("one")))),
        case(Mark::Unmeasured, linking.reply("/a", 403, &[], "No")),
        case(
            Mark::Pass,
            one_page(page("", &format!("<div class=overlay>{}</div>", chapter("one")))),
        ),
        case(
            Mark::NotApplicable,
            one_page(page("<meta http-equiv=refresh content='0;url=/en/'>", NOTICE)),
        ),
        case(Mark::NotApplicable, glanced_at),
        case(Mark::NotApplicable, one_page(page("", SHELL))),
    ]
}

#[test]
fn a_placeholder_scores_far_below_a_bare_manual_however_it_is_dressed() {
    let dressed = one_page(described("Organization", NOTICE)).sitemap(["/"]);
    let everywhere = under(manual(), "/", Response::html(page("", NOTICE)));
    let in_japanese =
        "<h1>準備中</h1><p>新しいサイトは春に公開します。しばらくお待ちください。</p>";
    let real = score(&manual().reply("/sitemap.xml", 404, &[], ""));
    assert!(real >= 70, "{real}");
    let beside = |head: &str, body: &str| one_page(page(head, &format!("{NOTICE}{body}")));
    let refresh = |to: &str| beside(&format!("<meta http-equiv=refresh content='{to}'>"), "");
    let wordpress = beside("<link rel=https://api.w.org/ href=/wp-json/>", "");
    for placeholder in [
        beside("", &format!("<div id=cookie-banner role=dialog>{}</div>", chapter("one"))),
        beside("", &format!("<select>{}</select>", "<option>Narnia".repeat(120))),
        beside("", "<a href=/p>Datenschutz</a>").html("/p", page("", &chapter("one"))),
        wordpress.file("/wp-json/", "application/json", r#"{"namespaces": ["wp/v2"]}"#),
        refresh("600;url=/"),
        refresh("0;url=https://new.example/"),
        one_page(page("", NOTICE)),
        one_page(page("", in_japanese)),
        with_llms_txt(dressed, &["/".into()]),
        everywhere.html("/", page("", NOTICE)),
    ] {
        let report = placeholder.rubric("readiness");
        assert!(report.score.unwrap() + 35 <= real, "{:?}", report.score);
        assert_eq!(report.gains[0].check, "site-content");
    }
}

#[test]
fn half_the_sitemap_dead_costs_twenty_points_and_leaves_the_rest_measured() {
    let scattered = manual().on(|request| (number_of(&request.path)? % 2 == 1).then(gone));
    for site in [under(manual(), "/guide/", gone()), scattered] {
        let (whole, report) = (score(&manual()), site.rubric("readiness"));
        assert!(report.score.unwrap() + 20 <= whole, "{:?} of {whole}", report.score);
        assert_eq!((&*report.gains[0].check, report.coverage), ("page-status", 1.0));
        assert!((report.gains[0].points - f64::from(whole - report.score.unwrap())).abs() <= 1.5);
    }
}

#[test]
fn a_fault_costs_by_the_size_of_its_section_and_not_of_its_sample() {
    let whole = score(&manual());
    let noindex = page("<meta name=robots content=noindex>", &chapter("two"));
    for fault in [gone(), Response::html(noindex), Response::html(page("", SHELL))] {
        let [small, large] =
            ["/news/", "/guide/"].map(|at| whole - score(&under(manual(), at, fault.clone())));
        assert!((2..=6).contains(&small) && large >= 20, "{small} and {large}");
    }
    let described = Response::html(described("Article", &chapter("two")));
    let [small, large] =
        ["/news/", "/guide/"].map(|at| score(&under(manual(), at, described.clone())) - whole);
    assert!(small <= 1 && large >= 5, "{small} and {large}");
}

#[test]
fn noindex_on_pages_that_no_sitemap_lists_takes_no_part_of_the_score() {
    let links = "<a href=/a>A</a><a href=/b>B</a>";
    let site = one_page(page("", &(chapter("one") + links)))
        .html("/a", page("", &chapter("two")))
        .html("/b", page("<meta name=robots content=noindex>", &chapter("three")));
    assert_eq!(site.rubric("readiness").scaled_by, []);
    assert_eq!(site.sitemap(["/", "/a", "/b"]).rubric("readiness").scaled_by[0].check, "indexable");
}

#[test]
fn llms_txt_earns_little_and_its_dead_links_cost_more() {
    let listing = |dead: usize| {
        let path = |nth| if nth < dead { format!("/old-{nth}") } else { format!("/guide/{nth}") };
        with_llms_txt(manual(), &(0..10).map(path).collect::<Vec<_>>()).rubric("readiness")
    };
    let (none, sound, rotten) = (score(&manual()), listing(0), listing(8));
    assert!((1..=2).contains(&(sound.score.unwrap() - none)), "{none}, {:?}", sound.score);
    assert!(rotten.score.unwrap() <= none && group(&rotten, "Discovery") < Some(85));
    let gain = |report: &RubricReport| {
        report.gains.iter().find(|gain| gain.check == "llms-txt-links").unwrap().points
    };
    assert!(gain(&rotten) >= 2.0 && gain(&listing(1)) < 0.5);
}

#[test]
fn one_minor_check_is_not_all_of_commerce() {
    let firm = |kind| one_page(described(kind, &chapter("one"))).sitemap(["/"]);
    let exact = firm("ProfessionalService");
    assert!(score(&firm("Organization")) - score(&exact) <= 2);
    assert_eq!(group(&exact.rubric("readiness"), "Commerce"), None);
}

#[test]
fn a_gain_is_what_that_fix_alone_adds() {
    let refusing = |site: Site| {
        site.on(|it| it.user_agent.contains("GPTBot").then(|| Response::new(403, &[], "No")))
    };
    let hidden = manual().html("/", page("<meta name=robots content=noindex>", &chapter("one")));
    let both = refusing(hidden.clone()).rubric("readiness");
    assert_eq!((both.score, both.capped_by.len()), (Some(39), 2));
    assert!(both.gains.iter().all(|gain| gain.points == 0.0 && gain.once_uncapped.is_some()));
    assert!(both.items.iter().all(|item| item.gain.is_none()));
    assert_eq!(both.score_once_uncapped, Some(score(&manual())));

    let one = hidden.rubric("readiness");
    assert_eq!(39 + one.gains[0].points.round() as u32, score(&manual()));
    assert!(one.gains[1..].iter().all(|gain| gain.points == 0.0));
}

#[test]
fn a_report_says_how_many_pages_of_how_many_were_read() {
    assert_eq!(manual().report().sample, Some(Sample { read: 25, known: 401 }));
    let links: String = (0..60).map(|nth| format!("<a href=/guide/{nth}>Next</a>")).collect();
    let unmapped = manual().reply("/sitemap.xml", 404, &[], "").html("/", page("", &links));
    assert_eq!(unmapped.report().sample, Some(Sample { read: 25, known: 61 }));
}

#[test]
fn a_soft_404_or_a_403_costs_as_a_dead_page_does() {
    let dead = score(&under(manual(), "/guide/", gone()));
    let soft = Response::html(page("", "<h1>Hoppla</h1><p>Diese Seite gibt es nicht mehr.</p>"));
    let report = under(manual(), "/guide/", soft).rubric("readiness");
    assert!(report.score.unwrap().abs_diff(dead) <= 2, "{:?} and {dead}", report.score);

    let closed = ["/guide/", "/news/"]
        .into_iter()
        .fold(manual(), |site, folder| under(site, folder, Response::new(403, &[], "No")));
    let report = closed.report();
    assert!(report.notes.is_empty(), "{:?}", report.notes);
    assert_eq!(report.check("agent-access").unwrap().result, Mark::Pass);
    assert_eq!(report.rubrics[0].scaled_by[0].check, "page-status");
}

#[test]
fn dead_links_that_only_llms_txt_has_are_no_part_of_the_site() {
    let paths: Vec<_> = (0..10).map(|nth| format!("/old-{nth}")).collect();
    let site = with_llms_txt(one_page(page("", &chapter("one"))), &paths).sitemap(["/"]);
    let report = site.rubric("readiness");
    assert!(report.scaled_by.is_empty());
    assert!(report.gains.iter().any(|gain| gain.check == "llms-txt-links"));
}

#[test]
fn a_few_pages_that_the_home_page_links_to_need_no_sitemap() {
    let costs = |pages: usize| {
        let links: String =
            (0..pages).map(|nth| format!("<a href=/guide/{nth}>Next</a>")).collect();
        let site = manual().reply("/sitemap.xml", 404, &[], "");
        let report = site.html("/", page("", &(chapter("one") + &links))).rubric("readiness");
        report.gains.iter().any(|gain| gain.check == "sitemap")
    };
    assert!(!costs(1) && costs(9));
}

#[test]
fn open_graph_is_folded_where_the_same_pages_lack_a_description() {
    let is_folded = |head: &str| {
        let site = one_page(described("WebSite", PROSE)).sitemap(["/a", "/b"]);
        let site = site.html("/a", page("", PROSE)).html("/b", page(head, PROSE));
        site.rubric("readiness").items.iter().any(|it| it.name == "open-graph" && it.folded)
    };
    assert!(is_folded("") && !is_folded("<meta name=description content=Lamps>"));
}

#[test]
fn a_block_on_products_whose_text_is_in_an_aside_is_found() {
    let product = page("", &format!("<main><h1>A lamp</h1><aside><p>{PROSE}</p></aside></main>"));
    let site = one_page(page("", &format!("{NOTICE}<a href=/t10>T10</a>"))).html("/t10", product);
    let site =
        site.on(|it| (it.path == "/t10" && it.is_agent()).then(|| Response::new(403, &[], "No")));
    assert_eq!(site.check("agent-access").result, Mark::Fail);
}

#[test]
fn a_wrapper_that_is_named_like_furniture_hides_no_content() {
    let body = format!("<h1>Lamps</h1><div class=hero-overlay>{}</div>", chapter("one"));
    assert_eq!(one_page(page("", &body)).check("site-content").result, Mark::Pass);
}

#[test]
fn short_pages_with_pictures_are_no_soft_404s() {
    let photo = page("", "<img src=/lamp.jpg alt=''><p>Prints are available on request.</p>");
    let gallery = under(manual(), "/guide/", Response::html(photo));
    assert_eq!(gallery.check("page-status").result, Mark::Pass);
}
