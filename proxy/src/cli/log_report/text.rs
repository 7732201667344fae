//! The report for a terminal.

use std::fmt::{self, Display, Formatter};

use crawlsight_facts::outcome::Outcome;

use super::{Lines, Listing, Report, RobotsReport, Span};

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write_summary(out)?;
        if self.agents.is_empty() {
            writeln!(out, "\nNo requests from agents.")?;
        } else {
            self.write_agents(out)?;
            self.write_robots(out)?;
            write!(out, "\nBlocked paths: ")?;
            write_listing(
                out,
                &self.blocked,
                ["Agent", "Identity", "Outcome", "Path"],
                |blocked| {
                    [&blocked.agent, blocked.identity, blocked.outcome, &blocked.path]
                        .map(str::to_owned)
                },
            )?;
            self.write_blocks(out)?;
        }
        write!(out, "{}", self.traffic)?;
        if self.lines.bad > 0 {
            writeln!(out, "\nBad lines: {}", self.lines.bad)?;
        }
        for bad in &self.bad_lines {
            let file = bad.file.as_ref().map(|name| format!("{name}, ")).unwrap_or_default();
            writeln!(out, "  {file}line {}: {}: {}", bad.number, bad.reason, bad.text)?;
        }
        Ok(())
    }
}

impl Report {
    fn write_summary(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}", self.source)?;
        if !self.formats.is_empty() {
            write!(out, " ({})", self.formats.join(", "))?;
        }
        if let Span { first_seen: Some(first), last_seen: Some(last) } = &self.span {
            write!(out, ", {first} to {last}")?;
        }
        let Lines { total, agent, other, skipped, bad } = self.lines;
        writeln!(
            out,
            "\nLines: {total} ({agent} from agents, {other} from others, {skipped} skipped, {bad} bad)"
        )?;
        self.warnings.iter().try_for_each(|warning| writeln!(out, "Incomplete: {warning}."))?;
        match &self.cut {
            Some(cause) => {
                writeln!(out, "Incomplete: {cause}. This report covers what came before.")
            }
            None => Ok(()),
        }
    }

    fn write_agents(&self, out: &mut Formatter) -> fmt::Result {
        let mut outcomes: Vec<_> = Outcome::ALL.map(Outcome::label).into();
        outcomes.retain(|outcome| self.agents.iter().any(|agent| agent.outcomes[outcome] > 0));
        let heads =
            [&["Agent", "Identity", "Requests"], &outcomes[..], &["First seen", "Last seen"]];
        let mut rows = vec![heads.concat().into_iter().map(str::to_owned).collect()];
        for agent in &self.agents {
            for report in &agent.by_identity {
                let mut row = vec![
                    agent.agent.clone(),
                    report.identity.to_owned(),
                    report.requests.to_string(),
                ];
                row.extend(outcomes.iter().map(|outcome| report.outcomes[outcome].to_string()));
                row.extend(
                    [&report.span.first_seen, &report.span.last_seen]
                        .into_iter()
                        .flatten()
                        .cloned(),
                );
                rows.push(row);
            }
        }
        writeln!(out)?;
        write_table(out, &rows, 2..3 + outcomes.len())?;
        match self.not_looked_up {
            0 => Ok(()),
            count => writeln!(
                out,
                "Reverse DNS took too long, so {count} requests count as unverifiable. Name a faster resolver in identity.dns."
            ),
        }
    }

    fn write_blocks(&self, out: &mut Formatter) -> fmt::Result {
        let rows = self.blocks.iter().map(|block| {
            let outcomes: Vec<_> = block.outcomes.iter().copied().collect();
            [
                block.requests.to_string(),
                block.agent.clone(),
                block.first_refused.into(),
                block.last_refused.into(),
                block.served_again.map_or("not yet".into(), String::from),
                outcomes.join(", "),
                block.scope.clone(),
            ]
        });
        let heads = [
            "Requests",
            "Agent",
            "First refused",
            "Last refused",
            "Served again",
            "Outcome",
            "Where",
        ];
        write_section(out, "Blocks", heads, rows, 0..1)
    }

    fn write_robots(&self, out: &mut Formatter) -> fmt::Result {
        match &self.robots {
            RobotsReport::Unmeasured { reason } => {
                writeln!(out, "\nRobots violations: unmeasured, because {reason}")
            }
            RobotsReport::Measured { source, violations } => {
                write!(out, "\nRobots violations, by {source} as it is now: ")?;
                write_listing(out, violations, ["Agent", "Identity", "Path", "Rule"], |found| {
                    let rule = format!("line {}: {}", found.line, found.rule);
                    [found.agent.clone(), found.identity.to_owned(), found.path.clone(), rule]
                })
            }
        }
    }
}

fn write_listing<Item>(
    out: &mut Formatter,
    listing: &Listing<Item>,
    heads: [&str; 4],
    cells: impl Fn(&Item) -> [String; 4],
) -> fmt::Result {
    match listing.requests {
        0 => return writeln!(out, "none"),
        1 => writeln!(out, "1 request")?,
        count => writeln!(out, "{count} requests")?,
    }
    let first = if listing.exact { "Requests" } else { "At least" };
    let mut rows = vec![[first].into_iter().chain(heads).map(str::to_owned).collect()];
    for counted in &listing.top {
        rows.push([counted.requests.to_string()].into_iter().chain(cells(&counted.item)).collect());
    }
    write_table(out, &rows, 0..1)?;
    match listing.requests - listing.top.iter().map(|counted| counted.requests).sum::<u64>() {
        0 => Ok(()),
        rest => writeln!(out, "  and {rest} more"),
    }
}

/// With no rows it writes nothing.
pub(super) fn write_section<const N: usize>(
    out: &mut Formatter,
    title: &str,
    heads: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    numbers: std::ops::Range<usize>,
) -> fmt::Result {
    let rows: Vec<Vec<_>> =
        [heads.map(str::to_owned)].into_iter().chain(rows).map(Vec::from).collect();
    if rows.len() > 1 {
        writeln!(out, "\n{title}")?;
        write_table(out, &rows, numbers)?;
    }
    Ok(())
}

/// The columns in `numbers` are set to the right.
fn write_table(
    out: &mut Formatter,
    rows: &[Vec<String>],
    numbers: std::ops::Range<usize>,
) -> fmt::Result {
    let width =
        |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    for row in rows {
        let padded = row.iter().enumerate().map(|(column, cell)| {
            let width = width(column).unwrap_or(0);
            if numbers.contains(&column) {
                format!("  {cell:>width$}")
            } else {
                format!("  {cell:<width$}")
            }
        });
        writeln!(out, "{}", padded.collect::<String>().trim_end())?;
    }
    Ok(())
}
