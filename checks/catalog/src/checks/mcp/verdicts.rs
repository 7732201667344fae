//! The results that the family's checks share.

use crawlsight_facts::Gap;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::mcp::{Handshake, Server, Tool};

use crate::check::applicability::require;
use crate::checks::protocols::verdicts::listed;
use crate::checks::wording::counted;
use crate::{Context, Evidence, Judged, Judgement, Skip};

/// The measure of a fault that leaves the official client no tool to call.
pub const UNUSABLE: &str = "unusable";

/// What is wrong with one tool, resource or view, as a clause that names it.
pub enum Remark {
    /// An agent cannot use it.
    Fault(String),
    Flaw(String),
}

/// The worst result over the site's servers. One that cannot be judged does not hide the others.
pub fn each_server(
    survey: &Survey,
    context: &Context,
    judge: impl Fn(&Server) -> Judged,
) -> Judged {
    require(Capability::McpServer, survey, context)?;
    let servers: Vec<_> = survey.mcp_servers().iter().filter(|server| server.is_known()).collect();
    let results = servers.iter().map(|server| {
        let mut judgement =
            judge(server)?.or_evidence(|| Evidence::of_exchange(&server.opening, context));
        if servers.len() > 1 {
            judgement.reason = format!("at {}, {}", server.name(), judgement.reason);
        }
        Ok(judgement)
    });
    let worst = results.min_by_key(|judged: &Judged| match judged {
        Ok(judgement) => (0, Some(judgement.verdict)),
        Err(Skip::Unmeasured(_)) => (1, None),
        Err(Skip::NotApplicable(_)) => (2, None),
    });
    worst.unwrap_or_else(|| Err(no_endpoint(survey).into()))
}

pub fn no_endpoint(survey: &Survey) -> Gap {
    let unheard = survey.mcp_servers().iter().find_map(|server| handshake(server).err());
    unheard.unwrap_or_else(|| {
        Gap::NotFetched("no MCP endpoint is known. Name it in the site's settings".into())
    })
}

/// A server that does not answer fails `mcp-server`, and leaves the rest unmeasured.
pub fn handshake(server: &Server) -> Result<&Handshake, Gap> {
    server.handshake.as_ref().map_err(|failure| failure.gap(&server.name()))
}

/// Judges every tool. `merit` completes "3 of 4 tools ...".
pub fn each_tool(
    server: &Server,
    context: &Context,
    merit: &str,
    remark: impl FnMut(&Tool) -> Option<Remark>,
) -> Judged {
    handshake(server)?;
    let lacks = || Skip::NotApplicable("the server has no tools".into());
    let listing = server.tools.as_ref().ok_or_else(lacks)?;
    if listing.items.is_empty() {
        let how = listing.failure.as_ref().ok_or_else(lacks)?.fault()?;
        return Err(Gap::Withheld(format!("`tools/list` {how}")).into());
    }
    let mut judgement = by_share("tool", merit, listing.items.iter().map(remark).collect());
    if listing.failure.is_some() {
        judgement.reason += ", as far as the list was read";
    }
    Ok(judgement.with(Evidence::of_exchange(&listing.exchange, context)))
}

/// Fails if half or more have a fault. The measure `share` is of those with no remark.
pub fn by_share(noun: &str, merit: &str, remarks: Vec<Option<Remark>>) -> Judgement {
    let all = remarks.len();
    let (mut faults, mut flaws) = (Vec::new(), Vec::new());
    for remark in remarks.into_iter().flatten() {
        match remark {
            Remark::Fault(clause) => faults.push(clause),
            Remark::Flaw(clause) => flaws.push(clause),
        }
    }
    let fails = 2 * faults.len() >= all;
    faults.sort();
    flaws.sort();
    let clauses = [faults, flaws].concat();
    let good = all - clauses.len();
    let count = format!("{good} of {} {merit}", counted(all, noun));
    let judgement = match (clauses.is_empty(), fails) {
        (true, _) => Judgement::pass(count),
        (false, false) => Judgement::partial(format!("{count}: {}", listed(&clauses))),
        (false, true) => Judgement::fail(format!("{count}: {}", listed(&clauses))),
    };
    judgement.measuring("share", good as f64 / all.max(1) as f64)
}

/// A name or address from the server, as code.
pub fn quoted(name: &str) -> String {
    format!("`{}`", excerpt(name, 60))
}
