//! Whether what a site publishes to agents can be trusted: its skills, its tools' words and its
//! agent card. All of it is read, and none of it is run.

mod archive;
mod canonical;
mod commands;
mod disclosure;
mod obfuscation;
mod prompt_injection;
mod schemes;
mod signature;
mod skill;
mod tools;
mod warnings;

use crawlsight_facts::text::excerpt;

pub use self::disclosure::{AgentCards, Statement, endpoint_page, wanted_for_endpoints};
pub use self::schemes::{Scheme, Security, is_wildcard_scope};
pub(crate) use self::signature::want_card_keys;
pub use self::signature::{Signed, card_signature};
pub(crate) use self::skill::want_skills;
pub use self::skill::{Skill, SkillContent, Skills};
pub use self::tools::{flag_in_description, runs_anything, texts_in, tool_digest, tool_texts};

/// Of one pattern in one text.
const MAX_MATCHES: usize = 200;

/// Something that a heuristic found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    pub topic: Topic,
    /// A predicate, such as "pipes a download into a shell".
    pub what: &'static str,
    /// Safe to show.
    pub text: String,
    /// False for what honest publishers often do too.
    pub is_severe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    PromptInjection,
    Obfuscation,
    Permissions,
    Downloads,
}

impl Topic {
    fn severe(self, what: &'static str, text: &str) -> Flag {
        Flag { topic: self, what, text: excerpt(text, 200), is_severe: true }
    }

    fn mild(self, what: &'static str, text: &str) -> Flag {
        Flag { is_severe: false, ..self.severe(what, text) }
    }
}

/// In the form of a skills index: `sha256:` and hex digits.
pub fn sha256(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    digest.as_ref().iter().fold("sha256:".to_owned(), |hex, byte| hex + &format!("{byte:02x}"))
}

/// At most `bytes` of the text that leads up to `at`.
fn before(text: &str, at: usize, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(bytes))..at]
}
