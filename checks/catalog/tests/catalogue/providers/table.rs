//! What every client must do, whatever its service.

use std::sync::atomic::{AtomicBool, Ordering};

use crawlsight_catalog::Mark;
use crawlsight_catalog::Mark::{Pass, Unmeasured};
use crawlsight_gather::providers::Contact;
use serde_json::json;

use super::{KEY, json_reply};
use crate::site::{Request, Response, Site};

pub struct Client {
    /// Its key under `[sources]`.
    pub source: &'static str,
    /// The path of its base URL.
    pub base: &'static str,
    /// Further lines that its table needs.
    pub settings: &'static str,
    pub check: &'static str,
    pub site: fn() -> Site,
    /// The header that carries the key, and what stands before the key in it.
    pub key_in: (&'static str, &'static str),
    /// The service, with something to say that passes the check. It refuses a wrong request.
    pub knowing: fn(&Request) -> Response,
    /// The service with nothing to say, and the result that follows.
    pub empty: (fn(&Request) -> Response, Mark),
}

impl Client {
    pub const BEARER: (&str, &str) = ("authorization", "Bearer ");

    /// Its site, with the source on and keyed.
    pub fn served_by(&self, serve: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Site {
        self.added_to((self.site)(), serve)
    }

    pub fn added_to(
        &self,
        site: Site,
        serve: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Site {
        let settings = format!("key_file = 'key'\n{}", self.settings);
        site.asking((self.source, self.base, &settings), serve)
    }

    pub fn conforms(&self) {
        self.answers();
        self.keeps_quiet();
        self.recovers();
        self.gives_up();
    }

    fn answers(&self) {
        let site = self.served_by(self.knowing);
        self.expect(&site, Pass, "");
        let sent = site.sent();
        let key = (self.key_in.0.to_owned(), format!("{}{KEY}", self.key_in.1));
        assert!(!sent.is_empty() && sent.iter().all(|request| request.headers.contains(&key)));
        assert!(sent.iter().all(|request| request.user_agent.starts_with("crawlsight/")));

        let mut gate = site.clone();
        gate.consulting().contact = Contact::CacheOnly;
        self.expect(&gate, Pass, "");
        self.expect(&site, Pass, "");
        assert_eq!(site.sent(), sent, "later grades use the cache");
        self.expect(&self.served_by(self.empty.0), self.empty.1, "");
    }

    fn keeps_quiet(&self) {
        self.expect(&(self.site)(), Unmeasured, &format!("sources.{}", self.source));
        let mut offline = self.served_by(self.knowing);
        offline.consulting().text.insert_str(0, "offline = true\n");
        let offline = offline.set("");
        let mut gate = self.served_by(self.knowing);
        gate.consulting().contact = Contact::CacheOnly;
        for (site, cause) in [(offline, "offline"), (gate, "deploy gate")] {
            self.expect(&site, Unmeasured, cause);
            assert_eq!(site.sent(), []);
        }
    }

    fn recovers(&self) {
        for first in
            [Response::new(429, &[("retry-after", "0")], ""), Response::new(503, &[], "Busy")]
        {
            let (knowing, has_failed) = (self.knowing, AtomicBool::new(false));
            let site =
                self.served_by(move |request| match has_failed.swap(true, Ordering::Relaxed) {
                    true => knowing(request),
                    false => first.clone(),
                });
            self.expect(&site, Pass, "");
        }
    }

    fn gives_up(&self) {
        let saying =
            |status, text: String| json_reply(status, &json!({"error": {"message": text}}));
        let faults = [
            (Response::new(429, &[("retry-after", "3600")], ""), "rate limit or quota"),
            (Response::new(500, &[("retry-after", "0")], "Oops"), "answered 500"),
            (Response::html("<h1>Sign in to the hotel's Wi-Fi</h1>"), "as documented"),
            (json_reply(200, &json!({"unexpected": [1, 2]})), "as documented"),
            (saying(401, format!("Incorrect API key: {KEY}")), "refused the key"),
            (saying(418, format!("You sent {KEY}")), "answered 418"),
        ];
        for (fault, cause) in faults {
            let is_paused = fault.status == 429;
            let site = self.served_by(move |_| fault.clone());
            let reason = self.expect(&site, Unmeasured, cause);
            assert!(reason.contains(&format!("[sources.{}]", self.source)), "{reason}");
            let sent = site.sent().len();
            self.expect(&site, Unmeasured, cause);
            assert_eq!(site.sent().len() == sent, is_paused, "only a pause is remembered: {cause}");
        }
    }

    /// Gives the reason.
    fn expect(&self, site: &Site, mark: Mark, cause: &str) -> String {
        let report = site.report();
        let check = report.check(self.check).unwrap();
        assert!(
            check.result == mark && check.reason.contains(cause),
            "{mark:?} {cause}: {check:#?}"
        );
        let settings = site.sources.as_ref().map(|it| &it.settings.sources);
        assert!(!format!("{report:?} {settings:?}").contains("5f2a9c"), "the key shows: {cause}");
        check.reason.clone()
    }
}
