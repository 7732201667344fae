//! The `http_requests` data set of Cloudflare Logpush.

use std::time::Duration;

use super::entry::{address, status};
use super::json::Value;
use super::{Ending, Entry, Flaw, Format, time};
use crate::outcome::Outcome;

/// The fields that name a security action, the current ones first.
const ACTIONS: [&str; 4] =
    ["SecurityAction", "SecurityActions", "FirewallMatchesActions", "WAFAction"];

pub(super) fn read<'a>(record: &Value<'a>) -> Result<Option<Entry<'a>>, Flaw> {
    let required = |name| record.text(name).ok_or(Flaw::Missing(name));
    let when =
        required("EdgeStartTimestamp").or_else(|flaw| record.text("EdgeEndTimestamp").ok_or(flaw));
    let target =
        required("ClientRequestURI").or_else(|flaw| record.text("ClientRequestPath").ok_or(flaw));
    let status = status(&required("EdgeResponseStatus")?)?;
    record.get("ClientRequestUserAgent").ok_or(Flaw::NoUserAgent(Format::Cloudflare))?;

    let mut entry = Entry::new(Format::Cloudflare, time::parse(&when?)?, status);
    entry.client = record.text("ClientIP").and_then(|text| address(&text));
    entry.host = record.text("ClientRequestHost").filter(|host| !host.is_empty());
    entry.method = record.text("ClientRequestMethod").unwrap_or_default();
    entry.user_agent = record.text("ClientRequestUserAgent").unwrap_or_default();
    entry.headers = record.headers("RequestHeaders");
    let number = |name| record.text(name)?.parse().ok();
    entry.first_byte = number("EdgeTimeToFirstByteMs").map(Duration::from_millis);
    entry.bytes = number("EdgeResponseBodyBytes").or_else(|| number("EdgeResponseBytes"));
    entry.content_type = record.text("EdgeResponseContentType");
    entry.referer = record.text("ClientRequestReferer").filter(|referer| !referer.is_empty());
    entry.aim_at(target?);

    // 0 means that the origin was not asked, unless a Worker asked it.
    let origin = record.text("OriginResponseStatus").and_then(|text| text.parse::<u16>().ok());
    let action = origin.is_none_or(|origin| origin == 0).then(|| action(record, status)).flatten();
    entry.ending = action.unwrap_or(entry.ending);
    let origin_did_not_refuse = origin.is_some_and(|origin| match origin {
        0 => !may_have_fetched(record),
        _ => !Outcome::of_status(origin).is_refusal(),
    });
    let is_refusal = entry.ending.outcome().is_refusal();
    entry.refused_by_edge = is_refusal && (action.is_some() || origin_did_not_refuse);
    if entry.refused_by_edge {
        blame(record, action.is_some(), &mut entry);
    }
    // Whole seconds, the dashboard's default, can time a long wait but not a reply.
    let is_telling = |took: &Duration| took.subsec_nanos() > 0 || entry.ending == Ending::Abandoned;
    let times = record.text("EdgeStartTimestamp").zip(record.text("EdgeEndTimestamp"));
    entry.took = times.and_then(|(start, end)| time::between(&start, &end)).filter(is_telling);
    Ok(is_from_visitor(record).then_some(entry))
}

/// Whether a Worker ran that may have passed on the origin's reply.
fn may_have_fetched(record: &Value) -> bool {
    match record.text("WorkerSubrequestCount") {
        Some(count) => count != "0",
        None => {
            record.text("WorkerScriptName").is_some_and(|name| !name.is_empty())
                || record.text("WorkerStatus").as_deref() == Some("ok")
        }
    }
}

/// A rule that has not acted, but only skipped or logged, is named in the same fields.
fn blame(record: &Value, has_acted: bool, entry: &mut Entry) {
    // Of several rules only the last can have ended the request.
    let last = |names: &[&str]| {
        let of = |name: &&str| match record.get(name)? {
            Value::List(items) => items.last()?.joined(),
            one => one.joined(),
        };
        names.iter().filter_map(of).find(|text| has_acted && !text.is_empty())
    };
    let id = last(&["SecurityRuleID", "SecurityRuleIDs", "FirewallMatchesRuleIDs", "WAFRuleID"]);
    let description = last(&["SecurityRuleDescription", "WAFRuleMessage"]);
    let source = last(&["SecuritySources", "FirewallMatchesSources"]).unwrap_or_default();
    let place = match source.replace('_', "").to_ascii_lowercase().as_str() {
        "firewallcustom" | "firewallrules" => {
            "in the Cloudflare dashboard, under Security, in the custom rules"
        }
        "ratelimit" => "in the Cloudflare dashboard, under Security, in the rate limiting rules",
        "botfight" | "botmanagement" | "bic" | "securitylevel" => {
            "in the Cloudflare dashboard, under Security, in the settings"
        }
        _ => "in the Cloudflare dashboard, under Security or AI Crawl Control",
    };
    entry.blame(("rule", id.as_deref()), description.as_deref(), place);
}

/// Workers and Cloudflare's own systems log further lines with the visitor's User-Agent.
fn is_from_visitor(record: &Value) -> bool {
    let visitors = ["", "unknown", "eyeball", "orangeToOrange", "0", "1", "9"];
    record.text("WorkerSubrequest").is_none_or(|flag| flag != "true")
        && record.text("ClientRequestSource").is_none_or(|source| visitors.contains(&&*source))
}

/// What a security rule did, if it ended the request.
fn action(record: &Value, status: u16) -> Option<Ending> {
    let by_status = Outcome::of_status(status);
    let named = ACTIONS.iter().find_map(|name| {
        // Of several actions only the last can have ended the request.
        let last = record.text(name)?.rsplit(", ").next()?.replace('_', "").to_ascii_lowercase();
        (!matches!(last.as_str(), "" | "unknown")).then_some(last)
    });
    let pathing = || record.text("EdgePathingOp").filter(|_| by_status.is_refusal());
    match named.or_else(|| pathing().map(String::from))?.as_str() {
        "challenge" | "jschallenge" | "managedchallenge" | "challengedrop" | "chl" => {
            Some(Ending::Answered(Outcome::Challenged))
        }
        "block" | "drop" | "ban" => Some(Ending::Answered(match by_status {
            Outcome::RateLimited | Outcome::PaymentRequired => by_status,
            _ => Outcome::Blocked,
        })),
        "connectionclose" | "forceconnectionclose" => Some(Ending::Dropped),
        _ => None,
    }
}
