//! All that one grade gathered.

use url::{Position, Url};

use crate::file::Problem;
use crate::llms_txt::LlmsTxt;
use crate::robots::RobotsFile;
use crate::sitemap::Sitemap;
use crate::{Answer, Gap, Trial};

#[derive(Debug)]
pub struct Survey {
    pub robots: Located<RobotsFile>,
    /// The sitemaps that robots.txt or custom names, then those that their indexes name.
    pub sitemaps: Vec<Located<Result<Sitemap, Problem>>>,
    pub llms_txt: Located<Result<LlmsTxt, Problem>>,
    /// The key pages, then the sample.
    pub pages: Vec<Visit>,
    pub trials: Vec<Trial>,
}

/// A file and the URL that was asked for.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub url: Url,
    pub file: T,
}

/// A browser's visit to a page, with redirects within the site followed.
#[derive(Clone, Debug)]
pub struct Visit {
    /// The path and query first asked for.
    pub path: String,
    /// Where the redirects ended.
    pub url: Url,
    pub is_key: bool,
    pub answer: Answer,
}

impl Survey {
    /// A survey of a site that gave nothing to judge.
    pub fn unmeasured(site: &Url, gap: Gap) -> Self {
        let visit = Visit {
            path: path_of(site).to_owned(),
            url: site.clone(),
            is_key: true,
            answer: Answer::new(Err(gap.clone())),
        };
        let unknown = Problem::Unknown(gap.clone());
        Self {
            robots: Located { url: site.clone(), file: RobotsFile::Unknown(gap) },
            sitemaps: vec![Located { url: site.clone(), file: Err(unknown.clone()) }],
            llms_txt: Located { url: site.clone(), file: Err(unknown) },
            pages: vec![visit],
            trials: Vec::new(),
        }
    }

    /// Why no key page was served, if none was.
    pub fn outage(&self) -> Option<Gap> {
        let mut gaps =
            self.pages.iter().filter(|page| page.is_key).map(|page| page.answer.served());
        let first = gaps.next()?.err()?;
        gaps.all(|served| served.is_err()).then_some(first)
    }
}

/// The path and query, which is all that tells one of a site's URLs from another.
pub fn path_of(url: &Url) -> &str {
    &url[Position::BeforePath..Position::AfterQuery]
}
