//! The tables that hold for every site: audit, grade, timeouts, identity, store and webhooks.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::agents::known_token;
use super::files::Files;
use super::keys::{AUDIT, GRADE, IDENTITY, SIGNER, STORE, TIMEOUTS, WEBHOOK};
use super::node::{Loaded, Node};
use super::policy::by_agent;
use super::values::{self, duration, spelt};
use crate::registry::Registry;
use crate::settings::{
    Audit, Grade, Identity, Signer, Store, Timeouts, Webhook, WebhookFormat, days,
};

const RATES: RangeInclusive<f64> = 0.001..=1_000_000.0;
/// Periods end at ten years, so that adding one to a clock cannot overflow.
const LONGEST: Duration = days(3650);
const MAX_SOURCES: usize = 16;
const MAX_SIGNERS: usize = 64;
const MAX_WEBHOOKS: usize = 16;

fn period(node: &Node) -> Loaded<Duration> {
    duration(node, Duration::from_millis(100)..=LONGEST)
}

pub(super) fn audit(node: &Node) -> Loaded<Audit> {
    let (table, mut audit) = (node.table(&AUDIT)?, Audit::default());
    table.set("fetches_per_second", &mut audit.fetches_per_second, |node| node.number(RATES))?;
    table.set("watch_every", &mut audit.watch_every, period)?;
    table.set("replay_address", &mut audit.replay_address, Node::boolean)?;
    table.set("max_body", &mut audit.max_body, |node| values::size(node, 1 << 10..=1 << 28))?;
    table.set("queue", &mut audit.queue, |node| node.count(1..=1_000_000))?;
    table.set("robots_grace", &mut audit.robots_grace, |node| {
        duration(node, Duration::ZERO..=LONGEST)
    })?;
    table.set("findings_expire", &mut audit.findings_expire, period)?;
    Ok(audit)
}

pub(super) fn grade(node: &Node, files: &mut Files) -> Loaded<Grade> {
    let (table, mut grade) = (node.table(&GRADE)?, Grade::default());
    table.set("every", &mut grade.every, |node| {
        if node.text().is_ok_and(|text| text.eq_ignore_ascii_case("never")) {
            return Ok(None);
        }
        period(node).map(Some).map_err(|mut error| {
            error.suggestion.push_str(", or \"never\"");
            error
        })
    })?;
    table.set("pages", &mut grade.pages, |node| node.count(1..=10_000))?;
    table.set("time_budget", &mut grade.time_budget, period)?;
    table.set("fetches_per_second", &mut grade.fetches_per_second, |node| node.number(RATES))?;
    table.set("in_flight", &mut grade.in_flight, |node| node.count(1..=256))?;
    grade.census_hosts = table.read("census_hosts", |node| files.file(node))?;
    grade.browser = table.read("browser", |node| match node.text()? {
        name if !name.contains(std::path::is_separator) => Ok(name.into()),
        _ => node.path(),
    })?;
    Ok(grade)
}

pub(super) fn timeouts(node: &Node) -> Loaded<Timeouts> {
    let (table, mut timeouts) = (node.table(&TIMEOUTS)?, Timeouts::default());
    let timeout = |node: &Node| duration(node, Duration::from_millis(1)..=days(30));
    table.set("connect", &mut timeouts.connect, timeout)?;
    table.set("origin", &mut timeouts.origin, timeout)?;
    table.set("client", &mut timeouts.client, timeout)?;
    table.set("stream", &mut timeouts.stream, timeout)?;
    table.set("keep_alive", &mut timeouts.keep_alive, timeout)?;
    table.set("fetch", &mut timeouts.fetch, timeout)?;
    table.set("shutdown", &mut timeouts.shutdown, |node| {
        duration(node, Duration::ZERO..=days(30))
    })?;
    Ok(timeouts)
}

pub(super) fn identity(node: &Node, registry: &Registry, files: &mut Files) -> Loaded<Identity> {
    let (table, mut identity) = (node.table(&IDENTITY)?, Identity::default());
    table.set("ranges", &mut identity.ranges, |node| {
        by_agent(node, registry, |sources| sources.each(MAX_SOURCES, |source| files.source(source)))
    })?;
    table.set("refresh_every", &mut identity.refresh_every, period)?;
    table.set("max_age", &mut identity.max_age, period)?;
    if let Some(node) =
        table.get("refresh_every").filter(|_| identity.refresh_every > identity.max_age)
    {
        let problem = format!(
            "is longer than max_age ({}), so feeds would go stale",
            spelt(identity.max_age)
        );
        return Err(node.error(problem, "refresh more often, or raise max_age"));
    }
    identity.dns = table.read("dns", |node| node.parsed(values::resolver))?;
    table.set("signer", &mut identity.signers, |node| signers(node, registry, files))?;
    Ok(identity)
}

fn signers(node: &Node, registry: &Registry, files: &mut Files) -> Loaded<Vec<Signer>> {
    let mut seen = HashSet::new();
    node.each(MAX_SIGNERS, |item| {
        let table = item.table(&SIGNER)?;
        let url = table.require("url")?.parsed(values::origin)?;
        if !seen.insert(url.clone()) {
            return Err(table
                .blame("url")
                .error("this signer is listed twice", "merge the two tables"));
        }
        let agent = table.read("agent", |node| node.parsed(|text| known_token(text, registry)))?;
        Ok(Signer { url, agent, keys: table.read("keys", |node| files.source(node))? })
    })
}

pub(super) fn store(node: &Node) -> Loaded<Store> {
    let (table, mut store) = (node.table(&STORE)?, Store::default());
    table.set("keep", &mut store.keep, period)?;
    table.set("keep_grades", &mut store.keep_grades, |node| node.count(1..=1_000_000))?;
    Ok(store)
}

pub(super) fn webhooks(node: &Node) -> Loaded<Vec<Webhook>> {
    let formats = [("json", WebhookFormat::Json), ("slack", WebhookFormat::Slack)];
    node.each(MAX_WEBHOOKS, |item| {
        let table = item.table(&WEBHOOK)?;
        Ok(Webhook {
            url: table.require("url")?.parsed(values::http_url)?,
            format: table.read("format", |node| node.word(&formats))?.unwrap_or_default(),
            suspected: table.read("suspected", Node::boolean)?.unwrap_or(true),
        })
    })
}
