//! The flags that tell `crawlsight grade` what a site offers.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use crawlsight_config::{Grade, Surfaces};

use super::target;
use crate::util::failure::Failure;

#[derive(clap::Args)]
#[group(id = "surfaces")]
pub struct Args {
    /// What the site offers besides pages [default: detected]
    #[arg(long, value_name = "SURFACE", value_delimiter = ',', value_parser = names())]
    has: Vec<String>,
    /// What the site does not offer. The checks of those things then do not apply
    #[arg(long, value_name = "SURFACE", value_delimiter = ',', value_parser = names())]
    lacks: Vec<String>,
    /// Where the OpenAPI description is
    #[arg(long, value_name = "PATH_OR_URL")]
    openapi: Option<String>,
    /// Where the GraphQL endpoint or its SDL file is
    #[arg(long, value_name = "PATH_OR_URL")]
    graphql: Option<String>,
    /// Where the MCP endpoint is
    #[arg(long, value_name = "PATH_OR_URL")]
    mcp: Option<String>,
    /// Put a question to NLWeb, which can cost the site's owner money
    #[arg(long)]
    ask_nlweb: bool,
    /// Read WebMCP tools with an installed Chromium
    #[arg(long, value_name = "PROGRAM", num_args = 0..=1, require_equals = true, default_missing_value = "chromium")]
    browser: Option<PathBuf>,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(Surfaces::NAMES)
}

impl Args {
    /// The flags win over the settings.
    pub fn apply(&self, surfaces: &mut Surfaces, grade: &mut Grade) -> Result<(), Failure> {
        for name in Surfaces::NAMES {
            let [has, lacks] = [&self.has, &self.lacks].map(|all| all.iter().any(|it| it == name));
            if has && lacks {
                return Err(Failure::usage(format!(
                    "--has and --lacks both name {name}. Drop one"
                )));
            }
            if has || lacks {
                surfaces.stated.retain(|(stated, _)| *stated != name);
                surfaces.stated.push((name, has));
            }
        }
        for (flag, setting) in [
            (&self.openapi, &mut surfaces.openapi_url),
            (&self.graphql, &mut surfaces.graphql_url),
            (&self.mcp, &mut surfaces.mcp_url),
        ] {
            match flag {
                Some(path) if path.starts_with('/') => *setting = Some(path.clone()),
                Some(url) => *setting = Some(target::parse(url)?.into()),
                None => {}
            }
        }
        surfaces.ask_nlweb |= self.ask_nlweb;
        grade.browser = self.browser.clone().or(grade.browser.take());
        Ok(())
    }
}
