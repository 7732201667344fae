//! `agentexchange` scores, worked out from the method's text.

use crawlsight_catalog::Mark::{Fail, Partial, Pass, Unmeasured};
use crawlsight_catalog::RubricReport;
use crawlsight_facts::Gap;

use crate::declarations::{FULL_NOTICE, listed_in};
use crate::site::{Case, Response, Site, page};
use crate::{dealership, sites};

const ID: &str = "agentexchange";
const AREAS: [&str; 6] = [
    "Crawler access",
    "Machine-readable surfaces",
    "Readability without JavaScript",
    "Structured data",
    "Legal notices",
    "MCP census entry",
];
const TOKENS: [&str; 8] = [
    "GPTBot",
    "ClaudeBot",
    "OAI-SearchBot",
    "PerplexityBot",
    "Google-Extended",
    "Amazonbot",
    "CCBot",
    "Bytespider",
];
const JSON_LD: &str = r#"<script type="application/ld+json">{}</script>"#;
const OG_TITLE: &str = r#"<meta property="og:title" content="Lamp">"#;
const OG_DESCRIPTION: &str = r#"<meta property="og:description" content="A lamp.">"#;

pub fn group(report: &RubricReport, name: &str) -> Option<u32> {
    report.groups.iter().find(|group| group.name == name).unwrap().score
}

fn assert_area(nth: usize, cases: impl IntoIterator<Item = (Site, u32)>) {
    for (case, (site, points)) in cases.into_iter().enumerate() {
        assert_eq!(group(&site.rubric(ID), AREAS[nth]), Some(points), "case {case}");
    }
}

fn home(characters: usize, scripts: usize, has_empty_root: bool) -> Site {
    let text: String = "lamps ".chars().cycle().take(characters - 1).collect();
    let root = if has_empty_root { r#"<div id="root"></div>"# } else { "" };
    let scripts = r#"<script src="/a.js"></script>"#.repeat(scripts);
    Site::new().html("/", page("", &format!("{root}<p>{text}.</p>{scripts}<script>a()</script>")))
}

fn refusing(site: Site, tokens: &[&str]) -> Site {
    let group = |token| format!("User-agent: {token}\nDisallow: /\n");
    site.robots(&tokens.iter().map(group).collect::<String>())
}

fn with_mcp(site: Site) -> Site {
    site.reply("/mcp", 405, &[("allow", "POST")], "")
}

pub fn cases() -> Vec<Case> {
    vec![
        Case("home-text", Pass, home(1200, 3, false)),
        Case("home-text", Partial, home(1199, 3, false)),
        Case("home-text", Fail, home(299, 0, false)),
    ]
}

#[test]
fn whole_sites_score_as_the_method_says() {
    let whole_sites = [
        (sites::docs(), [2, 2, 2, 2, 0, 0], 8, "C"),
        // It has JSON-LD and no Open Graph.
        (dealership::dealer(), [2, 2, 2, 1, 0, 0], 7, "C"),
        // It refuses one crawler, and its home page has og:title alone.
        (sites::blog(), [1, 2, 2, 0, 0, 0], 5, "D"),
        // A page in place of robots.txt allows everything, and counts as no other file.
        (sites::empty_shell(), [2, 0, 0, 0, 0, 0], 2, "F"),
    ];
    for (site, areas, score, letter) in whole_sites {
        let report = site.rubric(ID);
        assert_eq!(report.items.iter().map(|item| &item.name).collect::<Vec<_>>(), AREAS);
        assert_eq!(AREAS.map(|area| group(&report, area)), areas.map(Some));
        assert_eq!((report.score, report.letter.as_deref()), (Some(score), Some(letter)));
    }
}

#[test]
fn every_letter_starts_where_the_method_says() {
    let ten = sites::docs().html("/takedown", page("", FULL_NOTICE));
    let eleven = with_mcp(ten.clone());
    let by_score = [
        (listed_in(eleven.clone(), "shop.example"), 12, "A"),
        (eleven, 11, "A"),
        (ten.clone(), 10, "B"),
        (refusing(ten.clone(), &TOKENS[..1]), 9, "B"),
        (refusing(ten, &TOKENS[..4]), 8, "C"),
        (refusing(sites::docs(), &TOKENS[..3]), 7, "C"),
        (refusing(sites::docs(), &TOKENS), 6, "D"),
        (sites::blog(), 5, "D"),
        (refusing(sites::blog(), &TOKENS[4..]), 4, "F"),
        (refusing(Site::new(), &TOKENS), 0, "F"),
    ];
    for (site, score, letter) in by_score {
        let report = site.rubric(ID);
        assert_eq!((report.score, report.letter.as_deref()), (Some(score), Some(letter)));
    }
}

#[test]
fn unmeasured_areas_leave_the_total_which_is_scaled_to_twelve() {
    let unreachable = |site: Site, path: &'static str| {
        let gap = Some(Gap::Unreachable("connection refused".into()));
        let none = Response { gap, ..Response::new(0, &[], "") };
        site.on(move |request| (request.path == path).then(|| none.clone()))
    };
    // 6 of 10 is 7.2.
    let five_areas = unreachable(sites::docs(), "/robots.txt");
    let report = five_areas.rubric(ID);
    assert_eq!((report.items[0].result, report.score), (Unmeasured, Some(7)));
    // 7 of 8 is 10.5.
    let report = unreachable(with_mcp(five_areas), "/takedown").rubric(ID);
    assert_eq!((report.items[4].result, report.score), (Unmeasured, Some(11)));
}

#[test]
fn crawler_access_counts_the_tokens_that_are_disallowed() {
    let by_count = [(0, 2), (1, 1), (3, 1), (4, 0), (8, 0)];
    assert_area(
        0,
        by_count.map(|(count, points)| (refusing(Site::new(), &TOKENS[..count]), points)),
    );
    assert_area(
        0,
        [
            (Site::new(), 2),
            (refusing(Site::new(), &["ChatGPT-User", "Claude-User"]), 2),
            (refusing(Site::new(), &["*"]), 0),
            (Site::new().reply("/robots.txt", 500, &[], ""), 0),
        ],
    );
}

#[test]
fn each_kind_of_surface_earns_one_point_up_to_two() {
    let surfaces = [
        ("/sitemap.xml", "application/xml", "<urlset></urlset>"),
        ("/llms.txt", "text/plain", "Lamps for desks."),
        ("/ai.txt", "text/plain", "User-Agent: *\nAllow: /"),
        ("/openapi.json", "application/json", sites::OPENAPI),
        ("/.well-known/agent-card.json", "application/json", r#"{"name": "Lamp"}"#),
        ("/.well-known/mcp-registry-auth", "text/plain", "v=MCPv1; k=ed25519; p=AAAA"),
        ("/.well-known/x402", "application/json", r#"{"version": 1, "resources": []}"#),
    ];
    let with = |which: &[usize]| {
        let files = which.iter().map(|nth| surfaces[*nth]);
        files.fold(Site::new(), |site, (path, kind, body)| site.file(path, kind, body))
    };
    assert_area(1, (0..surfaces.len()).map(|nth| (with(&[nth]), 1)));
    assert_area(
        1,
        [
            (Site::new().robots("Sitemap: https://shop.example/gone.xml"), 1),
            (Site::new().file("/docs/llms.txt", "text/plain", "# Lamp"), 0),
            (with(&[1, 2]), 1),
            (with(&[3, 4, 5, 6]), 1),
            (with(&[2, 6]), 2),
            (with(&[0, 1, 3]), 2),
        ],
    );
}

#[test]
fn readability_turns_at_each_threshold() {
    let levels = [
        (1200, 3, false, 2),
        (1199, 3, false, 1),
        (1199, 2, false, 2),
        (300, 2, false, 2),
        (300, 3, false, 1),
        (299, 0, false, 0),
        (799, 1, true, 0),
        (800, 1, true, 1),
        (1200, 1, true, 1),
    ];
    assert_area(2, levels.map(|(text, scripts, root, points)| (home(text, scripts, root), points)));
    let other = |kind, body: &[u8]| Site::new().file("/", kind, body);
    assert_area(
        2,
        [
            (other("application/json", br#"{"name": "Lamp"}"#), 1),
            (other("text/plain", "lamps ".repeat(300).as_bytes()), 1),
            (other("text/plain", b" \n"), 0),
            (other("image/png", b"\x89PNG\r\n\x1a\n\0\0"), 0),
            (Site::new().reply("/", 203, &[], page("", &"lamps ".repeat(300))), 0),
        ],
    );
}

#[test]
fn a_refused_home_page_is_unreadable_where_another_key_page_is_served() {
    let challenge = Response::new(403, &[("cf-mitigated", "challenge")], "Just a moment...");
    for refusal in [challenge, Response::new(404, &[], "Not found")] {
        let mut site =
            sites::docs().on(move |request| (request.path == "/").then(|| refusal.clone()));
        assert_eq!(site.rubric(ID).score, None);
        site.key_path = "/guide";
        assert_area(2, [(site, 0)]);
    }
}

#[test]
fn structured_data_needs_a_block_that_parses_and_both_tags() {
    let heads = [
        (JSON_LD.replace("{}", "{"), 0),
        (OG_TITLE.to_owned(), 0),
        (JSON_LD.to_owned(), 1),
        ([OG_TITLE, OG_DESCRIPTION].concat(), 1),
        ([JSON_LD, OG_TITLE, OG_DESCRIPTION].concat(), 2),
    ];
    assert_area(
        3,
        heads.map(|(head, points)| (Site::new().html("/", page(&head, "Lamp")), points)),
    );
}

#[test]
fn legal_notices_turn_at_a_sixth_and_at_half_of_the_desk() {
    let general =
        "Send takedown requests to a@shop.example, signed and in good faith. We act in 24 hours.";
    let notices = [
        ("We sell lamps.".to_owned(), false, 0, 0),
        ("We act on takedown requests.".into(), false, 1, 0),
        ("We act on takedown requests.".into(), true, 2, 1),
        (general.into(), true, 5, 1),
        (format!("{general} Identical copies go too."), true, 6, 2),
        (FULL_NOTICE.into(), false, 10, 2),
        (FULL_NOTICE.into(), true, 12, 2),
    ];
    for (text, is_linked, desk, points) in notices {
        let home = if is_linked { r#"<a href="/legal">Legal</a>"# } else { "Lamp" };
        let report =
            Site::new().html("/", page("", home)).html("/legal", page("", &text)).rubric(ID);
        let got = ["Takedown desk check", AREAS[4]].map(|name| group(&report, name));
        assert_eq!(got, [Some(desk), Some(points)], "{text}");
        let criteria = report.groups.iter().filter(|group| !group.scored && group.max == 2);
        assert_eq!(criteria.filter(|group| group.assumed.is_some()).count(), 6);
    }
}

#[test]
fn the_census_area_scores_what_mcp_earns_without_a_hosts_file() {
    assert_area(
        5,
        [
            (Site::new().html("/mcp", page("", "About MCP")), 0),
            (with_mcp(Site::new()), 1),
            (Site::new().reply("/mcp", 500, &[], "Failed"), 1),
            (listed_in(with_mcp(Site::new()), "other.example"), 1),
            (listed_in(Site::new(), "shop.example"), 1),
            (listed_in(with_mcp(Site::new()), "shop.example"), 2),
        ],
    );
}
