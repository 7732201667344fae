//! The replies of Open PageRank, the Wayback Machine's CDX server and RDAP.

use chrono::{DateTime, NaiveDate};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Fault, ProviderReply};

/// The first domain was registered in 1985. Registries write 0001 or 1970 for "unknown".
const EARLIEST: &str = "1985";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Age {
    /// As `2009-03-17`.
    pub since: String,
    /// Whole ones, at the time of the grade.
    pub years: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Registration {
    Dated(Age),
    /// The registry keeps the date to itself.
    Undated,
    NoRecord,
    NoServer,
    /// A platform handed out the name.
    Hosted,
}

impl Age {
    /// `now` is in seconds since 1970. None for a day that cannot be right.
    fn new(day: NaiveDate, now: u64) -> Option<Self> {
        let today = DateTime::from_timestamp(now.try_into().ok()?, 0)?.date_naive();
        // It is already tomorrow somewhere.
        let years = today.years_since(day).or((today.succ_opt()? == day).then_some(0))?;
        Some(Self { since: day.to_string(), years }).filter(|age| *age.since >= *EARLIEST)
    }
}

/// Reads both the current reply and that of version 1.0. None if the domain is not in the index.
pub fn page_rank(said: &ProviderReply, domain: &str) -> Result<Option<f64>, Fault> {
    let json = said.json()?;
    let rows = ["results", "response"].iter().find_map(|key| json[key].as_array());
    let rows = rows.ok_or_else(|| Fault::lacks("results"))?;
    let is_ours =
        |row: &&Value| row["domain"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(domain));
    let Some(row) = rows.iter().find(is_ours) else {
        return if rows.is_empty() { Ok(None) } else { Err(Fault::lacks("result for the domain")) };
    };
    if row["found"] == false || row["status_code"] == 404 {
        return Ok(None);
    }
    let rank = ["open_page_rank", "page_rank_decimal"].iter().find_map(|key| number(&row[key]));
    let rank = rank.filter(|rank| (0.0..=10.0).contains(rank));
    rank.map(Some).ok_or_else(|| Fault::lacks("rank from 0 to 10"))
}

pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// The oldest capture among CDX rows, of which the first names the columns.
pub fn first_capture(said: &ProviderReply, now: u64) -> Result<Option<Age>, Fault> {
    let json = said.json()?;
    let rows = json.as_array().ok_or_else(|| Fault::lacks("rows"))?;
    let Some((header, rows)) = rows.split_first() else { return Ok(None) };
    let column = header.as_array().and_then(|names| names.iter().position(|it| it == "timestamp"));
    let column = column.ok_or_else(|| Fault::lacks("timestamp column"))?;
    // An empty row stands before the key to the next page, which holds only later captures.
    let mut rows = rows.iter().take_while(|row| **row != Value::Array(Vec::new())).peekable();
    if rows.peek().is_none() {
        return Ok(None);
    }
    let day =
        |row: &Value| NaiveDate::parse_from_str(row[column].as_str()?.get(..8)?, "%Y%m%d").ok();
    let ages = rows.filter_map(day).filter_map(|day| Age::new(day, now));
    let oldest = ages.min_by(|one, other| one.since.cmp(&other.since));
    oldest.map(Some).ok_or_else(|| Fault::lacks("valid timestamp"))
}

/// The server for a domain in a bootstrap file (RFC 9224): the longest match, and HTTPS if it can.
pub fn rdap_server(said: &ProviderReply, domain: &str) -> Result<Option<Url>, Fault> {
    let json = said.json()?;
    let services = json["services"].as_array().ok_or_else(|| Fault::lacks("services"))?;
    fn texts(list: &Value) -> impl Iterator<Item = &str> {
        list.as_array().into_iter().flatten().filter_map(Value::as_str)
    }
    let covers = |ending: &&str| domain.ends_with(&format!(".{}", ending.to_ascii_lowercase()));
    let servers = services.iter().filter_map(|service| {
        let fit = texts(&service[0]).filter(covers).map(str::len).max()?;
        let urls = texts(&service[1]).filter_map(|url| Url::parse(url).ok());
        Some((fit, urls.min_by_key(|url| url.scheme() != "https")?))
    });
    Ok(servers.max_by_key(|(fit, _)| *fit).map(|(_, url)| url))
}

/// From a domain object (RFC 9083). A name that lapsed and was taken again is as old as its latest
/// registration.
pub fn registration(said: &ProviderReply, now: u64) -> Result<Registration, Fault> {
    if said.status == 404 {
        return Ok(Registration::NoRecord);
    }
    let json = said.json()?;
    if json["objectClassName"] != "domain" && !json["events"].is_array() {
        return Err(Fault::lacks("domain object"));
    }
    let is_start = |event: &&Value| {
        let action = event["eventAction"].as_str().unwrap_or_default();
        ["registration", "reregistration"].iter().any(|start| action.eq_ignore_ascii_case(start))
    };
    let day = |event: &Value| event["eventDate"].as_str()?.get(..10)?.parse().ok();
    let events = json["events"].as_array().into_iter().flatten();
    let ages = events.filter(is_start).filter_map(day).filter_map(|day| Age::new(day, now));
    let latest = ages.max_by(|one, other| one.since.cmp(&other.since));
    Ok(latest.map_or(Registration::Undated, Registration::Dated))
}
