//! Three properties of a page's controls, each judged by the share that has it.

use crawlsight_facts::page::accessibility::{Control, Naming, Nature};
use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const NATIVE: Check = Check {
    id: "native-controls",
    revision: 2,
    title: "Controls are native buttons, links and fields",
    why: "An agent that drives a browser finds controls by their roles, and a plain `<div>` has none.",
    fails: r#"The page's buttons are all like `<div onclick="buy()">Buy</div>`."#,
    passes: "They are all like `<button>Buy</button>`.",
    fix: "Use <button>, <a href> and <input> in place of a <div> or <span> with a click handler or a role. Handlers that a script attaches are not seen.",
    spec: "https://www.w3.org/TR/using-aria/#rule1",
    draft: false,
    run: Run::PageWith(native),
};

pub const NAMES: Check = Check {
    id: "accessible-names",
    revision: 3,
    title: "Controls have a name that an agent can read",
    why: "An agent picks a control by its name, and cannot tell what a bare icon does.",
    fails: "Half of the page's buttons hold only an icon.",
    passes: r#"Each such button has a name, as in `<button aria-label="Open the cart">`."#,
    fix: "Give each link and button text, an image with `alt`, or an `aria-label`. An icon alone is no name.",
    spec: "https://www.w3.org/TR/accname-1.2/",
    draft: false,
    run: Run::PageWith(names),
};

pub const LABELS: Check = Check {
    id: "form-labels",
    revision: 2,
    title: "Form fields have labels",
    why: "An agent tells what to type in a field from its label.",
    fails: r#"The page's only field is `<input name="f1">`, with no label."#,
    passes: r#"`<label>Postcode <input name="postcode"></label>`"#,
    fix: "Give each field a <label for> with its id, a <label> around it, or an `aria-label`. A placeholder is gone once the field has a value.",
    spec: "https://www.w3.org/WAI/tutorials/forms/labels/",
    draft: false,
    run: Run::PageWith(labels),
};

/// Under this share of the credit a page fails.
const LEAST_SHARE: f64 = 0.8;
/// For a control that works, though not for every agent.
const NEARLY: f64 = 0.8;
const MAX_SHOWN: usize = 3;

struct Property {
    noun: &'static str,
    /// Each ends a sentence about some of the page's controls.
    sound: &'static str,
    unsound: &'static str,
    /// None for a control that it does not concern.
    credit: fn(&Control) -> Option<f64>,
}

fn native(visit: &Visit, _: &Resources, context: &Context) -> Judged {
    let credit = |control: &Control| match control.nature {
        Nature::Native => Some(1.0),
        Nature::Imitation => Some(NEARLY),
        _ => Some(0.0),
    };
    let property = Property { noun: "control", sound: "native", unsound: "not native", credit };
    property.judge(visit, context)
}

fn names(visit: &Visit, _: &Resources, context: &Context) -> Judged {
    let credit = |control: &Control| match control.naming {
        // It is not in the accessibility tree as a control, which `native-controls` says.
        _ if control.nature == Nature::Makeshift => None,
        Naming::Named | Naming::Placeholder => Some(1.0),
        // `form-labels` says so.
        Naming::Nameless if control.is_field => None,
        Naming::Nameless => Some(0.0),
        _ => None,
    };
    let property = Property {
        noun: "control",
        sound: "named, fields apart",
        unsound: "without a name",
        credit,
    };
    property.judge(visit, context)
}

fn labels(visit: &Visit, _: &Resources, context: &Context) -> Judged {
    let credit = |control: &Control| match control.naming {
        _ if !control.is_field => None,
        Naming::Named => Some(1.0),
        Naming::Placeholder => Some(NEARLY),
        Naming::Nameless => Some(0.0),
        _ => None,
    };
    let property =
        Property { noun: "field", sound: "labelled", unsound: "without a label", credit };
    property.judge(visit, context)
}

impl Property {
    fn judge(&self, visit: &Visit, context: &Context) -> Judged {
        let Self { noun, sound, unsound, credit } = self;
        let controls = super::read(visit)?.controls.iter();
        let judged: Vec<_> = controls.filter_map(|it| Some((it, credit(it)?))).collect();
        if judged.is_empty() {
            return Err(Skip::NotApplicable(format!("no page has a {noun}")));
        }
        let has = format!("{} has {}", shown(&visit.path), counted(judged.len(), noun));
        let faulty = judged.iter().filter(|(_, credit)| *credit < 1.0);
        let faulty: Vec<_> = faulty.map(|(control, _)| control.shown.as_str()).collect();
        if faulty.is_empty() {
            return Ok(Judgement::pass(format!("{has}, all {sound}")));
        }
        let share = judged.iter().map(|(_, credit)| credit).sum::<f64>() / judged.len() as f64;
        let reason = format!("{has}, {} of them {unsound}", faulty.len());
        let judgement = match share + 1e-9 >= LEAST_SHARE {
            true => Judgement::partial(reason),
            false => Judgement::fail(reason),
        };
        let examples = faulty[..faulty.len().min(MAX_SHOWN)].join(" ");
        Ok(judgement.with(Evidence::of_visit(visit, context).saying(&examples)))
    }
}
