//! The deploys and incidents that a chart marks.

use super::window::Window;
use crate::audit::SiteAudit;
use crate::model::history::Entry;
use crate::store::HistoryTable;
use crate::util::clock::Time;

/// Of each kind, the newest.
const MAX_EVENTS: usize = 100;
const READ_AT_ONCE: usize = 20;

/// Newest first.
pub struct Events {
    pub deploys: Vec<Event>,
    pub incidents: Vec<Event>,
}

pub struct Event {
    pub words: String,
    pub link: String,
    pub from: Time,
    pub to: Time,
}

impl Events {
    pub fn of(site: &SiteAudit, window: &Window) -> Self {
        let deploys = back_to(&site.grades.history.deploys, None, window.since).into_iter();
        let deploys = deploys.map(|it| it.marker).map(|marker| Event {
            words: format!("Deploy {}", marker.version),
            link: format!("/deploys/{}", marker.id),
            from: marker.at,
            to: marker.at,
        });
        let closed = back_to(site.incidents.table(), Some("closed"), window.since);
        let incidents = site.incidents.open().into_iter().chain(closed).map(|it| Event {
            words: format!("Incident: {}, {}", it.check, it.duration()),
            link: format!("/incidents/{}", it.id),
            from: it.opened,
            to: it.closed.unwrap_or_else(Time::now),
        });
        let is_inside = |event: &Event| event.to.0 >= window.since;
        Self {
            deploys: deploys.filter(is_inside).collect(),
            incidents: incidents.filter(is_inside).take(MAX_EVENTS).collect(),
        }
    }

    pub fn all(&self) -> Vec<&Event> {
        let mut all: Vec<_> = self.deploys.iter().chain(&self.incidents).collect();
        all.sort_by_key(|event| std::cmp::Reverse(event.from));
        all
    }
}

/// An id is a time in milliseconds, so it reads little further back than `since`.
fn back_to<T: Entry>(table: &HistoryTable<T>, state: Option<&str>, since: u64) -> Vec<T> {
    let (mut all, mut before) = (Vec::new(), u64::MAX);
    while all.len() < MAX_EVENTS && before / 1000 >= since {
        let page = table.page(before, state, READ_AT_ONCE);
        let next = page.get(READ_AT_ONCE - 1).map(Entry::id);
        all.extend(page);
        let Some(next) = next else { break };
        before = next;
    }
    all
}
