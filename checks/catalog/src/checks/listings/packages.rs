use crawlsight_facts::Gap;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::providers::packages::{Package, Registry, RegistryPackages};
use crawlsight_survey::providers::{ProviderRequest, ProviderResult};

use super::some_of;
use crate::check::applicability::require;
use crate::checks::provider_util::evidence;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

const SPEC: &str = "https://packaging.python.org/en/latest/specifications/well-known-project-urls/";
const MAIN: [Registry; 2] = [Registry::Npm, Registry::Pypi];

pub const SDK: Check = Check {
    id: "sdk-package",
    revision: 1,
    title: "npm or PyPI has an SDK that points back to the site (a heuristic tells an SDK from other packages)",
    why: "A coding agent reaches for an official library before it writes HTTP calls.",
    fails: "Neither npm nor PyPI has an SDK that points back to the site.",
    passes: "npm has `@acme/sdk`, with the site as its home page.",
    fix: "Publish a client library with the site as its home page, and give its install command in your docs or its name in `site.brand.packages`.",
    spec: SPEC,
    draft: true,
    run: Run::Site(sdk),
};

pub const LANGUAGES: Check = Check {
    id: "sdk-languages",
    revision: 1,
    title: "The site has SDKs in two languages or more",
    why: "A coding agent needs a library in the language of the project that it is working on.",
    fails: "No registry has an SDK that points back to the site.",
    passes: "npm and PyPI each have an SDK with the site as its home page.",
    fix: "Publish a client library for a second language, with the site as its home page. One can be generated from an OpenAPI description.",
    spec: SPEC,
    draft: true,
    run: Run::Site(languages),
};

pub const CLI: Check = Check {
    id: "cli-package",
    revision: 1,
    title: "A package registry has a command-line tool that points back to the site",
    why: "An agent with a shell can install a published tool and use it at once.",
    fails: "No registry has a command-line tool that points back to the site.",
    passes: "An npm package has a `bin` entry, and the site as its home page.",
    fix: "If you have one, publish it with the site as its home page, and on npm with a `bin` entry.",
    spec: SPEC,
    draft: true,
    run: Run::Site(cli),
};

/// What some registries said.
struct RegistryResults<'a> {
    among: &'a [Registry],
    on: Vec<&'a (Registry, ProviderResult<RegistryPackages>)>,
}

type Found<'a> = (Registry, &'a Package, &'a ProviderRequest);

fn sdk(survey: &Survey, context: &Context) -> Judged {
    let registries = RegistryResults::of(&MAIN, survey, context)?;
    match registries.find(|package| package.is_sdk).as_slice() {
        [] => registries.lack("SDK", &MAIN),
        found => Ok(showing(Judgement::pass, "the site publishes", found)),
    }
}

fn languages(survey: &Survey, context: &Context) -> Judged {
    let registries = RegistryResults::of(&Registry::ALL, survey, context)?;
    match registries.find(|package| package.is_sdk).as_slice() {
        [] => registries.lack("SDK", &MAIN),
        one @ [_] => {
            registries.heard(&MAIN)?;
            Ok(showing(Judgement::partial, "the registries asked have only", one))
        }
        found => Ok(showing(Judgement::pass, "the site publishes", found)),
    }
}

fn cli(survey: &Survey, context: &Context) -> Judged {
    let registries = RegistryResults::of(&Registry::ALL, survey, context)?;
    match registries.find(|package| package.is_cli).as_slice() {
        [] => registries.lack("command-line tool", &[Registry::Npm]),
        found => Ok(showing(Judgement::pass, "the site publishes the tool", found)),
    }
}

fn showing(judge: fn(String) -> Judgement, start: &str, found: &[Found]) -> Judgement {
    let names =
        found.iter().map(|(it, package, _)| format!("{} ({})", package.name, it.language()));
    let judgement = judge(format!("{start} {}", names.collect::<Vec<_>>().join(", ")));
    found.iter().map(|(.., asked)| evidence(asked)).fold(judgement, Judgement::with)
}

impl<'a> RegistryResults<'a> {
    fn of(among: &'a [Registry], survey: &'a Survey, context: &Context) -> Result<Self, Skip> {
        require(Capability::Developers, survey, context)?;
        let all = survey.resources.provider_facts().listings.packages.iter();
        Ok(Self { among, on: all.filter(|(registry, _)| among.contains(registry)).collect() })
    }

    /// The first of each registry.
    fn find(&self, is_wanted: fn(&Package) -> bool) -> Vec<Found<'a>> {
        let first = |(registry, told): &'a (Registry, ProviderResult<RegistryPackages>)| {
            let (package, asked) =
                told.as_ref().ok()?.value.own.iter().find(|it| is_wanted(&it.0))?;
            Some((*registry, package, asked))
        };
        self.on.iter().copied().filter_map(first).collect()
    }

    /// Nothing can be said to be missing while a registry fails, or one of `needed` is off.
    fn heard(&self, needed: &[Registry]) -> Result<(), Gap> {
        if let Some(gap) = self.on.iter().find_map(|(_, told)| told.as_ref().err()) {
            return Err(Gap::Withheld(excerpt(&gap.to_string(), 500)));
        }
        let is_off = |registry: &&Registry| self.on.iter().all(|(on, _)| on != *registry);
        if !needed.iter().any(|registry| is_off(&registry)) {
            return Ok(());
        }
        let off = self.among.iter().filter(is_off).map(|it| format!("`[sources.{}]`", it.source()));
        let off = off.collect::<Vec<_>>().join(", ");
        Err(Gap::Withheld(format!("it asks package registries that are not turned on: {off}")))
    }

    fn lack(&self, what: &str, needed: &[Registry]) -> Judged {
        self.heard(needed)?;
        let said = || self.on.iter().filter_map(|(_, told)| told.as_ref().ok());
        let languages: Vec<_> = self.on.iter().map(|(registry, _)| registry.language()).collect();
        let mut reason =
            format!("no {what} for {} points back to the site", languages.join(" or "));
        let others = some_of(said().flat_map(|it| &it.value.passed_over));
        if !others.is_empty() {
            reason += &format!("; passed over as withdrawn or somebody else's: {others}");
        }
        Ok(said().map(|it| evidence(&it.asked)).fold(Judgement::fail(reason), Judgement::with))
    }
}
