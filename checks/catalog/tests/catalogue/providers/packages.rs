//! SDKs and command-line tools in four registries.

use crawlsight_catalog::Mark::{self, Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::listings::{acme, acme_with, claiming, link};
use super::{Client, json_reply, query};
use crate::site::{Case, Request, Response, Site};

const HOME: &str = "https://shop.example/docs";

/// The site's package is on the second page of the search.
const NPM: Client = Client {
    source: "npm",
    base: "/npm/",
    settings: "",
    check: "sdk-package",
    site: acme,
    key_in: Client::BEARER,
    knowing: |request| {
        let others = (0..100).map(|nth| json!({"name": format!("shop-{nth}")}));
        npm(request, &others.chain([json!({"name": "@acme/sdk", "homepage": HOME})]).collect())
    },
    empty: (|request| npm(request, &json!([])), Unmeasured),
};

const PYPI: Client = Client {
    source: "pypi",
    base: "/simple/",
    knowing: |request| {
        pypi(request, &json!({"name": "acme-lamps", "project_urls": {"Docs": HOME}}))
    },
    empty: (not_found, Unmeasured),
    ..NPM
};

const CRATES: Client = Client {
    source: "crates",
    base: "",
    check: "sdk-languages",
    site: || NPM.served_by(NPM.knowing),
    knowing: |request| {
        let about = json!({"crate": {"name": "shop-rs", "homepage": null, "documentation": HOME}});
        only_at(request, "/api/v1/crates/shop-rs", &about)
    },
    ..PYPI
};

const RUBYGEMS: Client = Client {
    source: "rubygems",
    knowing: |request| {
        let about = json!({"name": "shop", "source_code_uri": "https://github.com/acmelamps/ruby"});
        only_at(request, "/api/v1/gems/shop.json", &about)
    },
    ..CRATES
};

fn not_found(_: &Request) -> Response {
    Response::new(404, &[], "Not Found")
}

fn only_at(request: &Request, path: &str, body: &Value) -> Response {
    if request.path == path { json_reply(200, body) } else { not_found(request) }
}

fn npm(request: &Request, manifests: &Value) -> Response {
    let all = manifests.as_array().unwrap();
    if request.path.starts_with("/npm/-/v1/search?text=") {
        let [from, size] = ["from", "size"].map(|key| query(request, key).parse().unwrap());
        let found = all.iter().skip(from).take(size).map(|it| {
            let links = json!({"homepage": it["homepage"], "repository": it["repository"]["url"]});
            json!({"package": {"name": it["name"], "links": links}})
        });
        return json_reply(200, &json!({"objects": found.collect::<Value>(), "total": all.len()}));
    }
    let path =
        |it: &Value| format!("/npm/{}/latest", it["name"].as_str().unwrap().replace('/', "%2F"));
    let found = all.iter().find(|it| request.path == path(it));
    found.map_or_else(|| not_found(request), |it| json_reply(200, it))
}

fn pypi(request: &Request, info: &Value) -> Response {
    let path = format!("/pypi/{}/json", info["name"].as_str().unwrap_or("-"));
    only_at(request, &path, &json!({"info": info}))
}

fn shelved(site: Site, manifest: Value, info: Value) -> Site {
    let manifests: Value = manifest.as_object().cloned().into_iter().collect();
    let site = NPM.added_to(site, move |request| npm(request, &manifests));
    PYPI.added_to(site, move |request| pypi(request, &info))
}

fn on_npm(check: &'static str, mark: Mark, manifest: Value) -> Case {
    Case(check, mark, shelved(acme(), manifest, Value::Null))
}

pub fn cases() -> Vec<Case> {
    let at = |name: &str, homepage: &str| json!({"name": name, "homepage": homepage});
    let from = |url: &str| json!({"name": "shop", "repository": {"type": "git", "url": url}});
    let with =
        |name: &str, key: &str, value: Value| json!({"name": name, "homepage": HOME, key: value});
    let python = |name: &str| json!({"name": name, "home_page": "shop.example"});
    let glow = |mark, site| Case("sdk-package", mark, shelved(site, Value::Null, python("glow")));
    let both = |site| shelved(site, at("shop", HOME), python("shop-sdk"));
    let failing = PYPI.added_to(NPM.served_by(NPM.empty.0), |_| Response::html("Down"));
    vec![
        on_npm("sdk-package", Pass, at("shop", HOME)),
        on_npm("sdk-package", Pass, from("git+ssh://git@github.com/AcmeLamps/node.git")),
        on_npm("sdk-package", Fail, from("git+https://github.com/acmelamps-fans/node.git")),
        on_npm("sdk-package", Fail, from("https://github.com/shop/shop")),
        on_npm("sdk-package", Fail, at("acme-lamps", "https://shop.example.com/")),
        on_npm("sdk-package", Fail, at("acme-lamps", "https://rival.example/shop.example")),
        on_npm("sdk-package", Fail, with("shop", "description", json!("An unofficial client"))),
        on_npm("sdk-package", Fail, with("shop", "deprecated", json!("No longer kept up"))),
        on_npm("sdk-package", Fail, at("@acme/eslint-config", HOME)),
        on_npm("sdk-package", Fail, with("shop", "bin", json!("run.js"))),
        glow(Fail, acme()),
        glow(Pass, acme_with("<pre><code><b>pip</b> install <i>glow</i>==2</code></pre>")),
        glow(Pass, acme().file("/llms.txt", "text/plain", "# Acme\n\nRun `uv add glow`.\n")),
        glow(Pass, acme_with(&link("https://pypi.example/project/glow/2.0/"))),
        glow(Pass, claiming(acme(), "packages = ['pypi:glow']")),
        Case("sdk-package", Unmeasured, failing),
        Case("sdk-package", NotApplicable, both(Site::new())),
        Case("sdk-languages", Pass, both(acme())),
        on_npm("sdk-languages", Partial, at("shop", HOME)),
        on_npm("sdk-languages", Fail, at("shop", "https://myshop.example/")),
        on_npm("cli-package", Pass, with("@acme/lamp", "bin", json!({"lamp": "run.js"}))),
        Case("cli-package", Pass, shelved(acme(), Value::Null, python("shop-cli"))),
        on_npm("cli-package", Fail, at("@acme/client", HOME)),
        on_npm("cli-package", Fail, with("@acme/mcp", "bin", json!("serve.js"))),
        on_npm("cli-package", Fail, json!({"name": "shop", "bin": "run.js"})),
    ]
}

#[test]
fn npm_and_pypi_conform() {
    NPM.conforms();
    PYPI.conforms();
}

#[test]
fn the_crate_and_gem_registries_conform() {
    CRATES.conforms();
    RUBYGEMS.conforms();
}

#[test]
fn a_namesake_is_named_in_the_reason() {
    let site = shelved(acme(), json!({"name": "shop"}), Value::Null);
    assert!(site.check("sdk-package").reason.ends_with("somebody else's: shop"));
}

#[test]
fn a_page_of_install_commands_costs_few_requests_and_none_off_the_path() {
    let many: String = (0..500).map(|nth| format!("<p>pip install lib{nth}</p>")).collect();
    let site = acme_with(&format!("<p>pip install shop/../../admin</p>{many}"));
    let site = PYPI.added_to(site, not_found);
    site.report();
    assert_eq!(site.sent().len(), 12);
    assert!(site.sent().iter().all(|it| it.path.starts_with("/pypi/") && !it.path.contains("adm")));
}

#[test]
fn no_registry_is_asked_about_a_site_that_serves_no_developers() {
    let site = shelved(Site::new(), Value::Null, Value::Null);
    site.report();
    assert_eq!(site.sent(), []);
}
