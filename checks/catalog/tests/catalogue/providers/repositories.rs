//! Files for agents in the site's GitHub repositories.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::listings::{acme, acme_with, claiming, link};
use super::{Client, json_reply, query};
use crate::site::{Case, Request, Response, Site};

const CONFIGS: &str = "repo-agent-configs";
const PLUGIN: &str = "repo-agent-plugin";
const SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";

const GITHUB: Client = Client {
    source: "github",
    base: "/api/v3",
    settings: "",
    check: CONFIGS,
    site: acme,
    key_in: Client::BEARER,
    knowing: |request| Account { forks: 100, ..Account::default() }.serve(request),
    empty: (|_| json_reply(200, &json!([])), NotApplicable),
};

/// It has the repository `kit`, with one file.
#[derive(Clone, Copy)]
struct Account {
    login: &'static str,
    blog: &'static str,
    homepage: &'static str,
    /// They are listed first, and each has the same file.
    forks: usize,
    kilobytes: u64,
    path: &'static str,
    content: fn() -> Value,
}

impl Default for Account {
    fn default() -> Self {
        let (login, path, content) = ("acmelamps", "AGENTS.md", || json!({"name": "lamps"}));
        Self { login, blog: "", homepage: "", forks: 0, kilobytes: 90, path, content }
    }
}

impl Account {
    fn serve(self, request: &Request) -> Response {
        let Self { login, path, .. } = self;
        let repository = |name: String| {
            json!({"full_name": format!("{login}/{name}"), "fork": name != "kit",
                "homepage": self.homepage, "size": self.kilobytes})
        };
        let place = request.path.split('?').next().unwrap().replace(login, "OWN");
        let body = match place.strip_prefix("/api/v3").unwrap() {
            "/users/OWN" => json!({"login": login, "blog": self.blog}),
            "/users/OWN/repos" => {
                let [page, size] =
                    ["page", "per_page"].map(|it| query(request, it).parse::<usize>().unwrap());
                let names = (0..self.forks).map(|nth| format!("agent-{nth}")).chain(["kit".into()]);
                names.skip((page - 1) * size).take(size).map(repository).collect()
            }
            "/repos/OWN/kit" => repository("kit".into()),
            "/repos/OWN/kit/git/trees/HEAD" => {
                let folders = path.match_indices('/').map(|(at, _)| (&path[..at], "tree"));
                let all = folders.chain([(path, "blob")]);
                let most = if query(request, "recursive") == "1" { usize::MAX } else { 1 };
                let tree = all.take(most).map(|(path, kind)| json!({"path": path, "type": kind}));
                json!({"tree": tree.collect::<Value>(), "truncated": false})
            }
            file if file == format!("/repos/OWN/kit/contents/{path}") => {
                let content = STANDARD.encode((self.content)().to_string()) + "\n";
                json!({"encoding": "base64", "content": content})
            }
            _ => return json_reply(404, &json!({"message": "Not Found"})),
        };
        json_reply(200, &body)
    }

    fn of(self, site: Site) -> Site {
        GITHUB.added_to(site, move |request| self.serve(request))
    }
}

pub fn cases() -> Vec<Case> {
    let usual = Account::default();
    let having = |path| Account { path, ..usual }.of(acme());
    let saying = |content| Account { path: "plugins/a/plugin.json", content, ..usual }.of(acme());
    let other = Account { login: "acmelamps-fans", ..usual };
    let linking = || acme_with(&link("https://github.com/acmelamps-fans/kit/issues"));
    let large = Account { kilobytes: 900_000, path: ".claude-plugin/plugin.json", ..usual };
    let given = claiming(acme(), "listings = ['https://github.com/acmelamps-fans/kit']");
    vec![
        Case(CONFIGS, Pass, having("AGENTS.md")),
        Case(CONFIGS, Pass, having(".cursor/rules/style.mdc")),
        Case(CONFIGS, Pass, having(".github/copilot-instructions.md")),
        Case(CONFIGS, Fail, having("docs/agents.md")),
        Case(CONFIGS, Fail, having("USER_AGENTS.md")),
        Case(CONFIGS, Fail, having("vendor/left-pad/AGENTS.md")),
        Case(CONFIGS, Pass, Account { login: "brassworks", ..usual }.of(acme())),
        Case(CONFIGS, Pass, Account { blog: "www.shop.example", ..other }.of(linking())),
        Case(CONFIGS, Pass, Account { homepage: "https://shop.example", ..other }.of(linking())),
        Case(CONFIGS, Pass, other.of(given)),
        Case(CONFIGS, NotApplicable, other.of(linking())),
        Case(CONFIGS, NotApplicable, Account { blog: "shop.example.com", ..other }.of(linking())),
        // The site does not link to it.
        Case(CONFIGS, NotApplicable, Account { blog: "shop.example", ..usual }.of(acme_with(""))),
        Case(CONFIGS, Unmeasured, usual.of(crate::sites::empty_shell())),
        Case(PLUGIN, Pass, saying(|| json!({"$schema": SCHEMA, "name": "acme.lamps"}))),
        Case(PLUGIN, Pass, large.of(acme())),
        Case(PLUGIN, Partial, saying(|| json!({"$schema": SCHEMA, "name": "Acme Lamps"}))),
        Case(PLUGIN, Partial, saying(|| json!({"$schema": SCHEMA}))),
        Case(PLUGIN, Fail, saying(|| json!({"type": "datasource", "name": "lamps"}))),
        Case(PLUGIN, Fail, having("AGENTS.md")),
    ]
}

#[test]
fn github_conforms() {
    GITHUB.conforms();
}

#[test]
fn an_hours_requests_being_spent_is_not_taken_for_a_bad_key() {
    let spent = json!({"message": "API rate limit exceeded for user ID 1."});
    let check = GITHUB.served_by(move |_| json_reply(403, &spent)).check(CONFIGS);
    assert!(check.result == Unmeasured && check.reason.contains("over its quota"), "{check:?}");
}

#[test]
fn a_page_of_links_to_other_peoples_code_costs_few_requests() {
    let links: String = (0..300).map(|nth| link(&format!("https://github.com/a{nth}/b"))).collect();
    let site = Account::default().of(acme_with(&(links + &link("https://github.com/acmelamps"))));
    assert_eq!(site.check(CONFIGS).result, Pass);
    // Three profiles, two lists, four repositories and a tree.
    assert_eq!(site.sent().len(), 10);
}

#[test]
fn github_vouches_for_a_package_and_its_outage_condemns_none() {
    let site = || acme_with(&link("https://github.com/glowco"));
    let confirmed = Account { login: "glowco", blog: "shop.example", ..Account::default() };
    let down = GITHUB.added_to(site(), |_| Response::html("Down"));
    for (site, expected) in [(site(), Fail), (confirmed.of(site()), Pass), (down, Unmeasured)] {
        let info = json!({"info": {"name": "shop", "home_page": "https://github.com/glowco/kit"}});
        let nothing = json!({"objects": [], "name": "shop"});
        let site = site.asking(("pypi", "", ""), move |_| json_reply(200, &info));
        let site = site.asking(("npm", "", ""), move |_| json_reply(200, &nothing));
        assert_eq!(site.check("sdk-package").result, expected);
    }
}
