//! A site's WebMCP tools, each once.

use std::collections::HashSet;

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::commerce::{ScriptTool, Tool};
use crawlsight_facts::text::excerpt;
use crawlsight_survey::crawl::resource::{Resource, Variant};
use crawlsight_survey::topics::commerce::{CommercePage, script_tools};

use crate::checks::commerce_util::CommerceSite;
use crate::{Evidence, Judged};

const MAX_TOOLS: usize = 200;

pub const READS: &str = "search find filter browse list get show view read fetch query check \
    compare calculate estimate lookup look locate track open navigate go select sort describe \
    explain convert validate download preview count recommend suggest configure";
pub const WRITES: &str = "add remove delete create update edit set change submit send request book \
    schedule reserve order buy purchase pay place cancel subscribe unsubscribe apply contact ask \
    register sign save start post upload clear confirm return join rate report";

pub struct Tools<'a> {
    site: &'a CommerceSite<'a>,
    external: Vec<(&'a Resource, Vec<ScriptTool>)>,
}

pub struct Found<'a> {
    pub tool: Tool<'a>,
    pub evidence: Evidence,
    /// It was read from a script's text, and not seen in a browser.
    pub is_guess: bool,
}

impl<'a> Tools<'a> {
    pub fn of(site: &'a CommerceSite<'a>) -> Self {
        let urls = site.tool_scripts();
        let scripts =
            urls.iter().filter_map(|url| site.survey.resources.get(url, Variant::Browser).ok());
        Self { site, external: scripts.map(|script| (script, script_tools(script))).collect() }
    }

    pub fn all(&self) -> Vec<Found<'_>> {
        let (mut known, mut all) = (HashSet::new(), Vec::new());
        // Forms that share a name and differ in how they submit are judged apart.
        let mut add = |tool, is_guess, evidence: &dyn Fn() -> Evidence| {
            let manner = if let Tool::Form(form) = tool {
                Some((form.posts, form.autosubmits))
            } else {
                None
            };
            if all.len() < MAX_TOOLS && known.insert((Tool::name(tool), manner)) {
                all.push(Found { tool, evidence: evidence(), is_guess });
            }
        };
        for &seen in &self.site.pages {
            let forms =
                seen.front.forms.iter().filter(|form| form.tool_name.is_some()).map(Tool::Form);
            let registered = self.registered(seen).into_iter().flatten().map(Tool::Script);
            forms.chain(registered).for_each(|tool| add(tool, false, &|| self.site.evidence(seen)));
        }
        for &seen in self.site.pages.iter().filter(|seen| self.registered(**seen).is_none()) {
            for tool in &seen.front.script_tools {
                add(Tool::Script(tool), true, &|| self.site.evidence(seen));
            }
        }
        let browsed = self.site.survey.resources.browsed();
        let were_run = !browsed.is_empty() && browsed.iter().all(|page| page.tools.is_ok());
        for (script, tools) in self.external.iter().filter(|_| !were_run) {
            for tool in tools {
                add(Tool::Script(tool), true, &|| Evidence::of(script, self.site.context));
            }
        }
        all
    }

    /// What the page registered, if a browser ran it.
    fn registered(&self, seen: CommercePage) -> Option<&'a Vec<ScriptTool>> {
        let browsed = self.site.survey.resources.browsed();
        browsed.iter().find(|page| page.url == *seen.url)?.tools.as_ref().ok()
    }

    /// Why the browser that was asked for could not tell, for the first such page.
    pub fn browser_gap(&self) -> Option<&Gap> {
        self.site.survey.resources.browsed().iter().find_map(|page| page.tools.as_ref().err())
    }

    /// The result for a site without tools. One with nothing to do on it needs none.
    pub fn none(&self) -> Judged {
        let unread = |(script, _): &(&Resource, _)| match script.file() {
            Err(Problem::Unknown(gap)) => Some(gap),
            _ => None::<Gap>,
        };
        if let Some(gap) =
            self.browser_gap().cloned().or_else(|| self.external.iter().find_map(unread))
        {
            return Err(gap.into());
        }
        let mut forms = self.site.pages.iter().flat_map(|seen| &seen.front.forms);
        let is_wanted = self.site.sells() || forms.any(|form| form.is_lead());
        let has_scripts = self.site.pages.iter().any(|seen| seen.page.has_script());
        let reason = match self.site.survey.resources.browsed() {
            [] if has_scripts => {
                "no form or script text declares a WebMCP tool, which is a guess: scripts run only with --browser"
            }
            [] => "no form or script text declares a WebMCP tool",
            _ => "no form declares a WebMCP tool, and no page that a browser ran registers one",
        };
        self.site.lacks_if(is_wanted, reason)
    }
}

impl Found<'_> {
    /// For a sentence.
    pub fn name(&self) -> String {
        self.tool.name().map_or("a tool".into(), |name| excerpt(name, 60))
    }

    /// Whether its name holds one of these words.
    pub fn says(&self, words: &str) -> bool {
        self.tool.words().iter().any(|own| words.split(' ').any(|word| word == own))
    }

    pub fn retired(&self) -> Option<&'static str> {
        match self.tool {
            Tool::Script(script) => script.retired,
            Tool::Form(_) => None,
        }
    }
}
