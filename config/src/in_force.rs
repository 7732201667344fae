//! The settings as JSON under the file's own keys, with their defaults and with no secret.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use url::Url;

use crate::load::spelt;
use crate::policy::Stances;
use crate::proxy::{Limits, Upstream};
use crate::sources::{Brand, KINDS, KeyPlace, Service, Sources};
use crate::{LogFormat, LogSource, Settings, Site, SiteType, Source, Surfaces, WebhookFormat};

/// Stands where a secret is set.
pub const HIDDEN: &str = "(hidden)";

impl Settings {
    pub fn in_force(&self) -> Value {
        let Self { audit, grade, timeouts, identity, store, access, peers, .. } = self;
        let mut shown = json!({
            "listen": self.listen.map_or("none".to_owned(), |address| address.to_string()),
            "admin": self.admin,
            "data_dir": path(&self.data_dir),
            "threads": self.threads,
            "offline": self.offline,
            "trusted_proxies": self.trusted_proxies,
            "client_address_header": self.client_address_header.as_ref().map(|name| name.as_str()),
            "log_format": if self.log_format == LogFormat::Json { "json" } else { "text" },
            "agent_log": self.agent_log.as_deref().map(path),
            "pid_file": self.pid_file.as_deref().map(path),
            "reload_on_change": self.reload_on_change,
            "replica": self.replica,
            "grader": self.grader,
            "site": each(&self.sites, |one| site(one, &self.upstream(one))),
            "sources": sources(&self.sources),
            "agent": self.added_agents(),
        });
        shown["audit"] = json!({
            "fetches_per_second": audit.fetches_per_second,
            "watch_every": spelt(audit.watch_every),
            "replay_address": audit.replay_address,
            "max_body": audit.max_body,
            "queue": audit.queue,
            "robots_grace": spelt(audit.robots_grace),
            "findings_expire": spelt(audit.findings_expire),
        });
        shown["grade"] = json!({
            "every": period(grade.every),
            "pages": grade.pages,
            "time_budget": spelt(grade.time_budget),
            "fetches_per_second": grade.fetches_per_second,
            "in_flight": grade.in_flight,
            "census_hosts": grade.census_hosts.as_deref().map(path),
            "browser": grade.browser.as_deref().map(path),
        });
        shown["timeouts"] = json!({
            "connect": spelt(timeouts.connect),
            "origin": spelt(timeouts.origin),
            "client": spelt(timeouts.client),
            "stream": spelt(timeouts.stream),
            "keep_alive": spelt(timeouts.keep_alive),
            "fetch": spelt(timeouts.fetch),
            "shutdown": spelt(timeouts.shutdown),
        });
        let ranges = identity.ranges.iter().map(|(token, feeds)| (token, each(feeds, source)));
        shown["identity"] = json!({
            "ranges": ranges.collect::<Value>(),
            "refresh_every": spelt(identity.refresh_every),
            "max_age": spelt(identity.max_age),
            "dns": identity.dns,
            "signer": each(&identity.signers, |it| json!({"url": it.url, "agent": it.agent, "keys": it.keys.as_ref().map(source)})),
        });
        shown["tls"] = json!(self.tls.as_ref().map(|tls| json!({
            "listen": tls.listen,
            "certificate": each(&tls.certificates, |it| json!({"chain": path(&it.chain), "key": path(&it.key)})),
        })));
        let Limits { connections, request_head } = self.limits;
        shown["limits"] = json!({"connections": connections, "request_head": request_head});
        shown["store"] = json!({"keep": spelt(store.keep), "keep_grades": store.keep_grades});
        shown["access"] = json!({
            "viewer_token_file": access.viewer_token_file.as_deref().map(path),
            "admin_token_file": access.admin_token_file.as_deref().map(path),
            "hosts": access.hosts,
            "grades_per_hour": access.grades_per_hour,
        });
        shown["peers"] =
            json!({"every": spelt(peers.every), "fetches_per_second": peers.fetches_per_second});
        shown["peer"] = each(
            &peers.sites,
            |it| json!({"url": it.url, "name": it.name, "category": it.category.word()}),
        );
        shown["webhook"] = each(&self.webhooks, |hook| {
            let format = if hook.format == WebhookFormat::Slack { "slack" } else { "json" };
            json!({"url": host_only(&hook.url), "format": format, "suspected": hook.suspected})
        });
        shown
    }

    /// The tokens of those that differ from the built-in ones.
    fn added_agents(&self) -> Vec<&str> {
        let built_in = crate::Registry::built_in();
        let agents = self.registry.agents().iter();
        agents.filter(|it| built_in.get(&it.token) != Some(it)).map(|it| &*it.token).collect()
    }
}

fn site(site: &Site, upstream: &Upstream) -> Value {
    let mut policy = stances(&site.policy.site_wide);
    policy["paths"] = each(&site.policy.paths, |rule| {
        let mut shown = stances(&rule.stances);
        shown["path"] = json!(rule.path.to_string());
        shown
    });
    let Brand { domain, name, aliases, category, location, listings, packages } = &site.brand;
    let packages = each(packages, |(registry, name)| json!(format!("{registry}:{name}")));
    let kind = SiteType::WORDS.iter().find(|(_, kind)| Some(*kind) == site.site_type);
    json!({
        "name": site.name,
        "origin": upstream.origins,
        "origin_protocol": if upstream.uses_http2 { "http2" } else { "http1" },
        "health": {"path": upstream.health_path.as_deref().map(place), "every": spelt(upstream.health_every)},
        "brand": {
            "domain": domain, "name": name, "aliases": aliases, "category": category,
            "location": location, "listings": listings, "packages": packages,
        },
        "origin_host": site.origin_host,
        "origin_ca": site.origin_ca.as_deref().map(path),
        "hosts": site.hosts,
        "public_url": site.public_url,
        "key_paths": site.key_paths,
        "extra_pages": each(&site.extra_pages, |page| place(page)),
        "type": kind.map(|(word, _)| word),
        "category": site.category.map(|category| category.word()),
        "public_paths": each(&site.public_paths, |pattern| json!(pattern.to_string())),
        "policy": policy,
        "surfaces": surfaces(&site.surfaces),
        "waiver": each(&site.waivers, |it| json!({
            "check": it.check,
            "agent": it.agent,
            "path": it.path.as_ref().map(ToString::to_string),
            "reason": it.reason,
            "expires": time(it.expires),
        })),
        "edge": {"probe": site.edge.probe, "token": site.edge.token.as_ref().map(|_| HIDDEN)},
        "log": each(&site.logs, |log| json!({
            "path": path(&log.path),
            "written_by": if log.written_by == LogSource::Edge { "edge" } else { "origin" },
        })),
    })
}

fn stances(stances: &Stances) -> Value {
    let Stances { all, training, search, user, agents } = stances;
    let [all, training, search, user] =
        [all, training, search, user].map(|it| it.map(|it| it.label()));
    let agents: Value = agents.iter().map(|(token, stance)| (token, stance.label())).collect();
    json!({"all": all, "training": training, "search": search, "user": user, "agents": agents})
}

fn surfaces(surfaces: &Surfaces) -> Value {
    let stated = |name| surfaces.stated.iter().find(|(key, _)| *key == name).map(|(_, has)| *has);
    let mut shown: Value = Surfaces::NAMES.into_iter().map(|name| (name, stated(name))).collect();
    shown["openapi_url"] = json!(surfaces.openapi_url.as_deref().map(place));
    shown["graphql_url"] = json!(surfaces.graphql_url.as_deref().map(place));
    shown["mcp_url"] = json!(surfaces.mcp_url.as_deref().map(place));
    shown["ask_nlweb"] = json!(surfaces.ask_nlweb);
    shown
}

/// Only where a key is kept is shown. The settings never hold one.
fn sources(sources: &Sources) -> Value {
    let service = |it: &Service| {
        let (variable, file) = match &it.key {
            Some(KeyPlace::Variable(name)) => (Some(name), None),
            Some(KeyPlace::File(file)) => (None, Some(path(file))),
            None => (None, None),
        };
        json!({
            "url": it.url,
            "key_env": variable,
            "key_file": file,
            "per_minute": it.per_minute,
            "max_calls": it.max_calls,
            "timeout": spelt(it.timeout),
            "model": it.model,
            "list": it.list.as_deref().map(path),
        })
    };
    let mut shown: Value =
        KINDS.iter().map(|kind| (kind.name, sources.on.get(kind.name).map(service))).collect();
    shown["cache_for"] = json!(spelt(sources.cache_for));
    shown["time_budget"] = json!(spelt(sources.time_budget));
    shown["contact"] = json!(sources.contact);
    shown
}

fn each<T>(items: &[T], shown: impl Fn(&T) -> Value) -> Value {
    items.iter().map(shown).collect()
}

fn path(path: &std::path::Path) -> String {
    path.display().to_string()
}

fn period(every: Option<Duration>) -> String {
    every.map_or("never".to_owned(), spelt)
}

/// RFC 3339 ends with the year 9999.
fn time(time: SystemTime) -> String {
    let last = SystemTime::UNIX_EPOCH + Duration::from_secs(253_402_300_799);
    humantime::format_rfc3339_seconds(time.clamp(SystemTime::UNIX_EPOCH, last)).to_string()
}

fn source(source: &Source) -> Value {
    place(&source.to_string())
}

/// A path or a URL, whose query may hold a key.
fn place(text: &str) -> Value {
    json!(text.split_once('?').map_or(text.to_owned(), |(before, _)| format!("{before}?{HIDDEN}")))
}

/// A webhook's path is its password.
fn host_only(url: &Url) -> String {
    format!("{}/{HIDDEN}", url.origin().ascii_serialization())
}
