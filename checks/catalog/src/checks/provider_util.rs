//! What the checks that rest on an outside source share.

use crawlsight_facts::Gap;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::providers::{
    Brand, ProviderFacts, ProviderRequest, ProviderResult, Sourced,
};

use crate::{Evidence, Judgement};

/// What one source said, and of whom.
pub(super) fn told<'a, T>(
    survey: &'a Survey,
    pick: fn(&'a ProviderFacts) -> &'a ProviderResult<T>,
) -> Result<(&'a Sourced<T>, &'a Brand), Gap> {
    let outside = survey.resources.provider_facts();
    let told =
        pick(outside).as_ref().map_err(|gap| Gap::Withheld(excerpt(&gap.to_string(), 500)))?;
    let brand = outside.brand.as_ref();
    Ok((told, brand.ok_or_else(|| Gap::Withheld("the source was asked about no one".into()))?))
}

/// Half is a pass: no brand comes up for every question.
pub(super) fn by_share(share: f64, reason: String) -> Judgement {
    let judgement = match share {
        0.5.. => Judgement::pass(reason),
        _ if share > 0.0 => Judgement::partial(reason),
        _ => Judgement::fail(reason),
    };
    judgement.measuring("share", share)
}

/// The request, with `$KEY` where the key went.
pub(super) fn evidence(asked: &ProviderRequest) -> Evidence {
    let quoted = |text: &str| format!("'{}'", excerpt(text, 2048).replace('\'', r"'\''"));
    let ProviderRequest { request, key_header } = asked;
    let mut curl = "curl -gsL --compressed".to_owned();
    for (name, value) in &request.headers {
        curl += &format!(" -H {}", quoted(&format!("{name}: {value}")));
    }
    if let Some(header) = key_header {
        curl += &format!(" -H {}\" $KEY\"", quoted(header));
    }
    if let Some(body) = &request.body {
        curl += &format!(" --data-raw {}", quoted(body));
    }
    curl += &format!(" {}", quoted(request.url.as_str()));
    Evidence { url: request.url.to_string(), curl, ..Evidence::default() }
}
