use std::collections::HashSet;

use crawlsight_config::SiteType;
use crawlsight_facts::page::commerce::{Control, Form, Source, urls};
use crawlsight_survey::Survey;
use crawlsight_survey::topics::commerce::CommercePage;

use crate::check::judgement::shown;
use crate::checks::commerce_util::{CommerceSite, overall};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "lead-forms",
    revision: 2,
    title: "An agent can fill in the enquiry forms",
    why: "An agent that sends an enquiry for someone must know what each field is for.",
    fails: "A contact form's email field has no label, no `name` and no `autocomplete`.",
    passes: r#"Each field is like `<label>Email <input name="email" autocomplete="email"></label>`."#,
    fix: "Give each field a `name` attribute and a <label>, and name, mail and phone fields an autocomplete token. Beside a form with a CAPTCHA, link a phone number or a mail address.",
    spec: "https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#autofill",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    let mut known = HashSet::new();
    let forms = site.pages.iter().flat_map(|&seen| {
        let leads = seen.front.forms.iter().filter(|form| form.is_lead());
        leads.map(move |form| (seen, form))
    });
    // A form in the footer counts once.
    let distinct = forms.filter(|(_, form)| known.insert(&form.controls));
    let judged = distinct.map(|(seen, form)| of_form(seen, form).with(site.evidence(seen)));
    if let Some(judgement) = overall(judged.collect(), "forms") {
        return Ok(judgement);
    }
    site.read_all(urls::names_contact)?;
    site.lacks_if(site.kind == SiteType::Dealer, "no page has a form for enquiries")
}

fn of_form(seen: CommercePage, form: &Form) -> Judgement {
    let first =
        |lacks: fn(&Control) -> bool| form.controls.iter().find(|it| lacks(it)).map(Control::shown);
    let has_other_way = seen.front.has_mail_link
        || seen.front.phones.iter().any(|it| it.source >= Source::Labelled);
    let flaws = [
        first(|it| it.label.is_none()).map(|field| format!("no label for \"{field}\"")),
        first(|it| it.name.is_none()).map(|field| format!("no `name` attribute for \"{field}\"")),
        first(|it| it.is_personal() && it.autocomplete.is_none())
            .map(|field| format!("no autocomplete for \"{field}\"")),
        (form.has_captcha && !has_other_way)
            .then(|| "a CAPTCHA and no other way to get in touch".to_owned()),
    ];
    let (flaws, path): (Vec<_>, _) = (flaws.into_iter().flatten().collect(), shown(seen.path()));
    let reason = format!("the form on {path} has {}", flaws.join(", "));
    match flaws.len() {
        0 => Judgement::pass(format!("the form on {path} has labels, names and autocomplete")),
        1 | 2 => Judgement::partial(reason),
        _ => Judgement::fail(reason),
    }
}
