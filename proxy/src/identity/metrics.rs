//! The feeds' health, read at the moment of a scrape.

use std::sync::Arc;

use parking_lot::Mutex;
use prometheus::core::{Collector, Desc};
use prometheus::proto::MetricFamily;
use prometheus::{GaugeVec, IntCounterVec, IntGaugeVec, Opts, Registry};

use super::feed::Feed;

struct FeedMetrics {
    /// With how many failures of each have been exported.
    feeds: Mutex<Vec<(Arc<Feed>, u64)>>,
    age: GaugeVec,
    stale: IntGaugeVec,
    failures: IntCounterVec,
}

pub fn register(registry: &Registry, feeds: &[Arc<Feed>]) -> prometheus::Result<()> {
    let age = Opts::new(
        "crawlsight_identity_feed_age_seconds",
        "Time since a feed's last good copy was fetched, or since the start if there is none.",
    );
    let stale = Opts::new(
        "crawlsight_identity_feed_stale",
        "1 when a feed could not be fetched and has no copy younger than identity.max_age.",
    );
    let failures = Opts::new(
        "crawlsight_identity_feed_failures_total",
        "Fetches of a feed that gave no good copy.",
    );
    registry.register(Box::new(FeedMetrics {
        feeds: Mutex::new(
            feeds.iter().filter(|feed| feed.is_fetched).map(|it| (it.clone(), 0)).collect(),
        ),
        age: GaugeVec::new(age, &["feed"])?,
        stale: IntGaugeVec::new(stale, &["feed"])?,
        failures: IntCounterVec::new(failures, &["feed"])?,
    }))
}

impl Collector for FeedMetrics {
    fn desc(&self) -> Vec<&Desc> {
        [self.age.desc(), self.stale.desc(), self.failures.desc()].concat()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        for (feed, exported) in self.feeds.lock().iter_mut() {
            let labels = [feed.name.as_str()];
            self.age.with_label_values(&labels).set(feed.age().as_secs_f64());
            self.stale.with_label_values(&labels).set(feed.is_stale().into());
            let more = feed.failures().saturating_sub(*exported);
            *exported += more;
            self.failures.with_label_values(&labels).inc_by(more);
        }
        [self.age.collect(), self.stale.collect(), self.failures.collect()].concat()
    }
}
