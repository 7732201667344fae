//! The settings in force, and the switch for the schedule.

use std::sync::atomic::Ordering;

use askama::Template;
use axum::extract::Path;
use serde_json::Value;

use super::frame::{Frame, Tab};
use super::{next_grade, written};
use crate::admin::context::AdminContext;
use crate::admin::problem::ApiResult;
use crate::util::clock::Time;

#[derive(Template)]
#[template(path = "admin/settings.html")]
struct Page {
    frame: Frame,
    /// None while there is no schedule.
    every: Option<String>,
    is_paused: bool,
    next_grade: Option<Time>,
    is_claimed: bool,
    has_reloaded: bool,
    tables: Vec<Table>,
}

struct Table {
    name: String,
    /// None for a key that is not set.
    rows: Vec<(String, Option<String>)>,
}

pub async fn page(context: AdminContext, Path(site): Path<String>) -> ApiResult {
    let (site, audit) = (context.site(Some(&site))?, context.audit());
    let mut shown = context.settings();
    if let Some(sites) = shown["site"].as_array_mut() {
        sites.retain(|listed| listed["name"] == site.name());
    }
    let mut tables = Vec::new();
    add_table(&mut tables, String::new(), &shown);
    tables.retain(|table| table.rows.iter().any(|(_, value)| value.is_some()));
    tables.sort_by_key(|table| (!table.name.is_empty(), !table.name.starts_with("site")));
    written(&Page {
        frame: Frame::new(&context, site, Tab::Settings, "Settings").live(),
        every: audit
            .settings
            .grade
            .every
            .map(|every| humantime::format_duration(every).to_string()),
        is_paused: site.grades.history.summary().is_paused,
        next_grade: next_grade(site),
        is_claimed: site.prober.is_claimed(),
        has_reloaded: !context.backend.is_outdated.load(Ordering::Relaxed),
        tables,
    })
}

fn add_table(tables: &mut Vec<Table>, name: String, table: &Value) {
    let place = tables.len();
    tables.push(Table { name: name.clone(), rows: Vec::new() });
    for (key, value) in table.as_object().into_iter().flatten() {
        let members = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if members.first().is_some_and(Value::is_object) {
            let inner = if name.is_empty() { key.clone() } else { format!("{name}.{key}") };
            members.iter().for_each(|member| add_table(tables, inner.clone(), member));
            continue;
        }
        let texts = members.iter().filter(|member| !member.is_null());
        let texts: Vec<_> =
            texts.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)).collect();
        tables[place].rows.push((key.clone(), (!texts.is_empty()).then(|| texts.join(", "))));
    }
}
