//! The thresholds of shares, with default settings. Each event takes a second.

use super::*;

const NINE_IN_TEN: [u16; 10] = [429, 429, 429, 429, 200, 429, 429, 429, 429, 429];

fn public_story() -> Story {
    Story { site: site("public_paths = ['/a/', '/b/']"), ..Story::new() }
}

/// Asks for a new page each time, in each of `folders` in turn. Gives after how many requests the
/// findings first changed, and how.
fn crawl(
    story: &mut Story,
    folders: &[&str],
    statuses: &[u16],
    browser: Option<bool>,
    requests: usize,
) -> Option<(usize, String)> {
    (0..requests).find_map(|nth| {
        let path = &format!(
            "{}/{}",
            folders[nth % folders.len()],
            story.now.duration_since(UNIX_EPOCH).unwrap().as_secs() % 1000
        );
        let mut effects = story.agent_gets(Via::Proxy, path, statuses[nth % statuses.len()]);
        browser.map(|is_admitted| story.tell(Event::BrowserFetched { path, is_admitted }));
        effects.retain(|effect| effect.contains(ACCESS));
        Some((nth + 1, effects.first()?.split(' ').next()?.to_owned()))
    })
}

fn reason(story: &Story) -> &str {
    &story.rules.open.all().next().unwrap().reason
}

#[test]
fn a_rate_limit_opens_after_ninety_seconds_and_closes_after_thirty_good_ones() {
    let story = &mut public_story();
    assert_eq!(crawl(story, &["/a"], &NINE_IN_TEN, None, 200), Some((91, "confirmed".into())));
    let words = "lost 82 of 91 requests (90%) under /a/ in 90 s: 82 met a rate limit";
    assert!(reason(story).contains(words), "{}", reason(story));
    assert_eq!(crawl(story, &["/a"], &NINE_IN_TEN, None, 200), None);
    assert_eq!(crawl(story, &["/b"], &[200], None, 200), None);
    crawl(story, &["/a"], &[429], None, 1);
    assert_eq!(crawl(story, &["/a"], &[200], None, 200), Some((30, "closed".into())));
    assert_eq!(crawl(story, &["/a"], &[429], None, 20), None);
}

#[test]
fn losses_in_several_folders_are_one_finding_that_other_folders_do_not_close() {
    let story = &mut public_story();
    assert!(crawl(story, &["/a", "/b"], &NINE_IN_TEN, None, 200).is_some());
    assert_eq!(crawl(story, &["/a", "/b"], &NINE_IN_TEN, None, 200), None);
    assert!(!reason(story).contains("under"), "{}", reason(story));
    assert_eq!(crawl(story, &["/c"], &[200], None, 200), None);
    assert_eq!(crawl(story, &["/b"], &[200], None, 200).unwrap().1, "closed");
}

#[test]
fn a_crawler_that_comes_twice_an_hour_needs_ten_losses() {
    let story = &mut public_story();
    let opened = (1..30).find(|_| {
        story.now += Duration::from_mins(30);
        crawl(story, &["/a"], &[429], None, 1).is_some() && reason(story).contains(" lost ")
    });
    assert_eq!(opened, Some(10));
}

#[test]
fn half_lost_is_not_most_and_two_in_three_are() {
    assert_eq!(crawl(&mut public_story(), &["/a"], &[429, 200], None, 2000), None);
    assert!(crawl(&mut public_story(), &["/a"], &[429, 429, 200], None, 200).is_some());
}

#[test]
fn bursts_of_a_minute_open_nothing() {
    let story = &mut public_story();
    for _ in 0..5 {
        assert_eq!(crawl(story, &["/a"], &[429], None, 60), None);
        assert_eq!(crawl(story, &["/a"], &[200], None, 200), None);
    }
}

#[test]
fn errors_need_a_browser_that_is_served_meanwhile() {
    let mix = [500, 502, 429, 503, 200, 504, 500, 429, 502, 500];
    let opens = |statuses: &[u16], browser| {
        crawl(&mut public_story(), &["/a"], statuses, browser, 300).is_some()
    };
    assert_eq!([None, Some(false), Some(true)].map(|it| opens(&mix, it)), [false, false, true]);
    assert!(!opens(&NINE_IN_TEN, Some(false)));
}

#[test]
fn tolls_and_invented_urls_are_no_losses() {
    for status in [402, 404, 500] {
        let folder = if status == 402 { "/a" } else { "/invented" };
        assert_eq!(
            crawl(&mut public_story(), &[folder], &[200, status, status, status], None, 300),
            None
        );
    }
}

#[test]
fn a_loop_waits_for_an_agent_that_may_come_back_with_its_cookie() {
    for comes_back in [false, true] {
        let story = &mut Story::new();
        let (url, headers) = (story.site.route().url("/"), [("location", "/")]);
        let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let redirect = Reply::new(url, 302, headers.into_iter().collect(), Capture::default());
        let request = &AgentRequest {
            answer: Answer::new(Ok(redirect)),
            ..story.request(Via::Proxy, "/", 302)
        };
        let asked = story.tell(Event::Requested { request, replay: Ok(()) });
        assert_eq!(asked, ["compare BrowserVisit(Confirmed)"]);
        let trigger = Trigger::BrowserVisit(crate::model::finding::Confidence::Confirmed);
        assert_eq!(story.compared(trigger, "/", 302), NOTHING);
        if comes_back {
            story.agent_gets(Via::Proxy, "/", 200);
        }
        assert_eq!(story.tell(Event::Tick).is_empty(), comes_back);
    }
}
