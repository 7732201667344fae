//! Series that are exported at 0 before their first use, and take no memory until then. A real
//! series costs a kilobyte, and a site has hundreds that may never be used.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use prometheus::proto::MetricFamily;

/// A label, and its values.
pub type Axis = (&'static str, Vec<String>);

/// Those of one metric. For each site, every combination of its axes' values.
#[derive(Default)]
pub struct ZeroSeries(pub BTreeMap<String, Vec<Axis>>);

impl ZeroSeries {
    /// Appends those that `family` lacks, as lines of the text format.
    pub fn write(&self, family: &MetricFamily, text: &mut String) {
        let real = family.get_metric().iter().map(|series| {
            let pairs = series.get_label().iter().map(|it| pair(it.name(), it.value()));
            pairs.collect::<Vec<_>>().join(",")
        });
        let real: HashSet<String> = real.collect();
        for (site, axes) in &self.0 {
            let own = ("site", vec![site.clone()]);
            let mut axes: Vec<_> = axes.iter().chain([&own]).collect();
            axes.sort();
            let all = axes.into_iter().fold(vec![String::new()], |starts, (label, values)| {
                let pairs =
                    starts.iter().flat_map(|start| values.iter().map(move |it| (start, it)));
                pairs.map(|(start, value)| format!("{start},{}", pair(label, value))).collect()
            });
            for labels in all.iter().map(|it| &it[1..]).filter(|it| !real.contains(*it)) {
                writeln!(text, "{}{{{labels}}} 0", family.name()).ok();
            }
        }
    }
}

fn pair(label: &str, value: &str) -> String {
    format!("{label}=\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}
