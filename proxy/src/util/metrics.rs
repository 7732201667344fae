//! The registry in which each component declares its metrics. Every label's values come from a
//! closed set, and no metric is read back.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use prometheus::core::{Collector, MetricVec, MetricVecBuilder};
use prometheus::{
    GaugeVec, HistogramOpts, HistogramVec, IntCounterVec, IntGaugeVec, Opts, Registry, Result,
    TextEncoder,
};

use super::zero_series::{Axis, ZeroSeries};

/// With `site`.
const MAX_LABELS: usize = 4;
/// A text that grows to its size is held twice over while it moves.
const SCRAPED_BYTES_OF_A_SITE: usize = 192 * 1024;
const SECONDS: [f64; 10] = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];

pub type Counters = Family<IntCounterVec>;
pub type Gauges = Family<GaugeVec>;
pub type Histograms = Family<HistogramVec>;
pub type IntGauges = Family<IntGaugeVec>;

/// A family lasts as long as the process. Declaring it again, after a reload, gives the same one.
#[derive(Clone, Default)]
pub struct Metrics {
    /// By the family's full name. A scrape holds a copy of one family at a time.
    exported: Arc<Mutex<BTreeMap<String, (Registry, ZeroSeries)>>>,
    families: Arc<Mutex<HashMap<&'static str, Box<dyn Declared>>>>,
    site: Option<Arc<str>>,
}

/// The series of one metric, or one site's share of them.
#[derive(Clone)]
pub struct Family<Series> {
    series: Series,
    site: Option<Arc<str>>,
}

impl Metrics {
    /// What is declared through the result has the label `site`, already filled in.
    pub fn of_site(&self, name: &str) -> Self {
        Self { site: Some(name.into()), ..self.clone() }
    }

    pub fn counter(&self, name: &'static str, help: &str, labels: &[&str]) -> Counters {
        self.declare(IntCounterVec::new, name, help, labels)
    }

    pub fn gauge(&self, name: &'static str, help: &str, labels: &[&str]) -> Gauges {
        self.declare(GaugeVec::new, name, help, labels)
    }

    pub fn int_gauge(&self, name: &'static str, help: &str, labels: &[&str]) -> IntGauges {
        self.declare(IntGaugeVec::new, name, help, labels)
    }

    /// Of a time, in seconds.
    pub fn histogram(&self, name: &'static str, help: &str, labels: &[&str]) -> Histograms {
        let new = |options, labels: &[&str]| {
            HistogramVec::new(HistogramOpts::from(options).buckets(SECONDS.into()), labels)
        };
        self.declare(new, name, help, labels)
    }

    /// For a metric that is older than the registry.
    pub fn adopt(&self, collector: impl Collector + 'static) {
        let Some(name) = collector.desc().first().map(|it| it.fq_name.clone()) else { return };
        self.exported.lock().entry(name).or_default().0.register(Box::new(collector)).ok();
    }

    /// Exports this site's series of a family for every combination of the values, which are in the
    /// order of its labels. A counter that first appears at 1 shows no increase.
    pub fn start_all<Kind: MetricVecBuilder + 'static>(
        &self,
        family: &Family<MetricVec<Kind>>,
        axes: Vec<Axis>,
    ) {
        let first: Option<Vec<_>> =
            axes.iter().map(|(_, values)| Some(&**values.first()?)).collect();
        let (Some(first), Some(site)) = (first, &self.site) else { return };
        // A family with no real series is not exported.
        family.with(&first);
        let mut exported = self.exported.lock();
        if let Some((_, zeros)) =
            family.series.desc().first().and_then(|it| exported.get_mut(&it.fq_name))
        {
            zeros.0.insert(site.to_string(), axes);
        }
    }

    /// Removes a site's series.
    pub fn forget(&self, site: &str, keeps_counters: bool) {
        let families = self.families.lock();
        let stale = families.iter().filter(|(name, _)| {
            !keeps_counters || !(name.ends_with("_total") || name.ends_with("_first_byte_seconds"))
        });
        stale.for_each(|(_, family)| family.forget(site));
        if !keeps_counters {
            self.exported.lock().values_mut().for_each(|(_, zeros)| drop(zeros.0.remove(site)));
        }
    }

    /// With the families of `more`.
    pub fn render(&self, more: &Registry) -> Result<String> {
        let exported = self.exported.lock();
        let sites = exported.values().map(|(_, zeros)| zeros.0.len()).max().unwrap_or(0);
        let mut text = String::with_capacity(sites * SCRAPED_BYTES_OF_A_SITE);
        for (registry, zeros) in exported.values() {
            for family in registry.gather() {
                TextEncoder::new().encode_utf8(std::slice::from_ref(&family), &mut text)?;
                if !zeros.0.is_empty() {
                    zeros.write(&family, &mut text);
                }
            }
        }
        TextEncoder::new().encode_utf8(&more.gather(), &mut text)?;
        Ok(text)
    }

    /// Each declared family with its labels' names, even one that has no series yet.
    #[cfg(test)]
    pub fn families(&self) -> Vec<(prometheus::proto::MetricFamily, Vec<String>)> {
        let families = self.families.lock();
        let all = families.values();
        all.map(|it| (it.collect().remove(0), it.desc()[0].variable_labels.clone())).collect()
    }

    fn declare<Series: Declared + Clone>(
        &self,
        new: fn(Opts, &[&str]) -> Result<Series>,
        name: &'static str,
        help: &str,
        labels: &[&str],
    ) -> Family<Series> {
        let mut families = self.families.lock();
        let family: &dyn Any = &**families.entry(name).or_insert_with(|| {
            let site = self.site.as_ref().map(|_| "site");
            let labels: Vec<_> = site.into_iter().chain(labels.iter().copied()).collect();
            let series = new(Opts::new(name, help).namespace("crawlsight"), &labels);
            let series = series.expect("names and labels are constants");
            self.adopt(series.clone());
            Box::new(series)
        });
        let series: &Series = family.downcast_ref().expect("a name has one kind");
        Family { series: series.clone(), site: self.site.clone() }
    }
}

impl<Kind: MetricVecBuilder + 'static> Family<MetricVec<Kind>> {
    /// The series with these labels. It is exported from now on.
    pub fn with(&self, labels: &[&str]) -> Kind::M {
        self.labelled(labels, |all| self.series.with_label_values(all))
    }

    /// Exports a series for each value of the only label. A counter that first appears at 1 shows
    /// no increase.
    pub fn start<'a>(&self, values: impl IntoIterator<Item = &'a str>) {
        for value in values {
            self.with(&[value]);
        }
    }

    pub fn remove(&self, labels: &[&str]) {
        self.labelled(labels, |all| self.series.remove_label_values(all).ok());
    }

    pub fn clear(&self) {
        match &self.site {
            Some(site) => self.series.forget(site),
            None => self.series.reset(),
        }
    }

    fn labelled<T>(&self, labels: &[&str], then: impl FnOnce(&[&str]) -> T) -> T {
        let Some(site) = &self.site else { return then(labels) };
        let mut all = [&**site; MAX_LABELS];
        all[1..=labels.len()].copy_from_slice(labels);
        then(&all[..=labels.len()])
    }
}

trait Declared: Any + Collector {
    fn forget(&self, site: &str);
}

impl<Kind: MetricVecBuilder + 'static> Declared for MetricVec<Kind> {
    fn forget(&self, site: &str) {
        for series in self.collect().iter().flat_map(|family| family.get_metric()) {
            let labels: HashMap<&str, &str> =
                series.get_label().iter().map(|label| (label.name(), label.value())).collect();
            if labels.get("site") == Some(&site) {
                self.remove(&labels).ok();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_started_series_is_exported_once_until_its_site_is_forgotten() {
        let all = Metrics::default();
        for site in ["a", "b"].map(|name| all.of_site(name)) {
            let family = site.counter("hits_total", "Hits.", &["when", "agent"]);
            let values = |one: &str, other: &str| vec![one.to_owned(), other.to_owned()];
            site.start_all(&family, vec![("when", values("1", "2")), ("agent", values("x", "y"))]);
            family.with(&["2", "x"]).inc();
        }
        all.forget("b", false);
        let text = all.render(&Registry::new()).unwrap();
        let mut lines: Vec<_> =
            text.lines().filter_map(|it| it.strip_prefix("crawlsight_hits_total")).collect();
        lines.sort_unstable();
        let expected =
            [("x", 1, 0), ("x", 2, 1), ("y", 1, 0), ("y", 2, 0)].map(|(agent, when, count)| {
                format!("{{agent=\"{agent}\",site=\"a\",when=\"{when}\"}} {count}")
            });
        assert_eq!(lines, expected);
    }
}
