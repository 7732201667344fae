//! `[[agent]]`: what is known about one agent.

use ipnet::IpNet;
use url::Url;

use crate::reader::{Loaded, Mistake, Node, Table, table, values, words};

const MAX_LIST: usize = 16;

/// Why an agent fetches pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Purpose {
    Training,
    Search,
    User,
}

words!(Purpose { "training" => Training, "search" => Search, "user" => User });

/// Whether the operator claims that the agent obeys robots.txt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Obeys {
    Yes,
    No,
    Unknown,
}

words!(Obeys { "yes" => Yes, "no" => No, "unknown" => Unknown });

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Agent in "[[agent]]", then check_probe {
        /// Its name in robots.txt, User-Agent and metrics: 3 to 64 letters, digits, `.`, `-` and
        /// `_`. Not `all`, nor a word that browsers send.
        #[key(example = "ExampleBot")]
        pub token: String => |it| it.agent(),
        /// Who runs it.
        #[key(example = "Example Inc.")]
        pub operator: String = "unknown" => |it| it.parsed(one_line),
        /// `"training"`, `"search"` or `"user"`.
        #[key(unset = "required when new", example = "search")]
        pub purpose: Purpose => |it| it.word(&Purpose::WORDS),
        /// `"yes"`, `"no"` or `"unknown"`: whether its operator says that it obeys robots.txt.
        #[key(example = "yes")]
        pub obeys: Obeys = "unknown" => obeys,
        /// The token is for robots.txt alone. It cannot be probed as.
        pub robots_only: bool = false => |it| it.boolean(),
        /// Treat it as one of the major agents.
        #[key(example = true)]
        pub major: bool = false => |it| it.boolean(),
        /// crawlsight may fetch under its name. Needs a `user_agent` that names it.
        pub probe: bool = false => |it| it.boolean(),
        /// A full User-Agent value.
        #[key(example = "Mozilla/5.0 (compatible; ExampleBot/1.0)")]
        pub user_agent: Option<String> => |it| it.parsed(sample),
        /// The token whose robots.txt group it follows when none names it.
        #[key(example = "Googlebot")]
        pub robots_fallback: Option<String> => |it| another_agent(it, &token),
        /// Tokens whose groups it may follow when none names it. Any that allows a path opens it.
        #[key(example = ["Googlebot", "bingbot"])]
        pub robots_may_follow: Vec<String> => |it| it.each(MAX_LIST, |it| it.parsed(name_for_matching)),
        /// Ranges that its operator documents. They verify it, and never make it an impostor.
        #[key(example = ["192.0.2.0/24"])]
        pub addresses: Vec<IpNet> => |it| it.each(MAX_LIST, |it| it.parsed(values::network)),
        /// URLs of JSON lists of its addresses, in the operators' format.
        #[key(example = ["https://agent.example/addresses.json"])]
        pub feeds: Vec<Url> => |it| it.each(MAX_LIST, |it| it.parsed(values::http_url)),
        /// Domains that its addresses' names are under.
        #[key(example = [".crawl.agent.example"])]
        pub reverse_dns: Vec<String> => |it| it.each(MAX_LIST, |it| it.parsed(dns_suffix)),
        /// Not all of its addresses have such a name, so lacking one proves nothing.
        #[key(example = true)]
        pub reverse_dns_partial: bool = false => |it| it.boolean(),
        /// The origin that it names in `Signature-Agent`.
        #[key(example = "https://agent.example")]
        pub signer: Option<Url> => |it| it.parsed(values::origin),
    }
}

table! {
    /// An agent, with what it takes to recognise it.
    #[derive(Clone, Debug)]
    pub(crate) struct Entry in "[[agent]]" {
        pub agent: Agent,
        /// Other names that it sends in User-Agent.
        #[key(example = ["Example-Crawler"])]
        pub aliases: Vec<String> => |it| it.each(MAX_LIST, |it| it.parsed(name_for_matching)),
        /// User-Agent values that are its own only when they are the whole value.
        #[key(example = ["Example"])]
        pub exact_user_agents: Vec<String> => |it| it.each(MAX_LIST, |it| it.parsed(name_for_matching)),
        /// The token turns up in other clients' strings, so
        /// [match it strictly](reference/agents.md#user-agent).
        #[key(example = true)]
        pub common_word: bool = false => |it| it.boolean(),
        /// It fetches from its users' machines, so its address proves nothing.
        #[key(example = true)]
        pub on_users_machine: bool = false => |it| it.boolean(),
    }
}

fn check_probe(agent: &mut Agent, table: &Table) -> Loaded<()> {
    if agent.probe && agent.robots_only {
        let node = table.get("probe").unwrap_or(table.blame("robots_only"));
        return Err(node.error(
            "a robots-only token is never sent, so it cannot be probed as",
            "set probe = false",
        ));
    }
    if agent.probe && agent.user_agent.is_none() {
        table.require("user_agent")?;
    }
    Ok(())
}

fn obeys(node: &Node) -> Loaded<Obeys> {
    match node.value.as_bool() {
        Some(true) => Ok(Obeys::Yes),
        Some(false) => Ok(Obeys::No),
        None => node.word(&Obeys::WORDS),
    }
}

fn another_agent(node: &Node, token: &str) -> Loaded<String> {
    let known = node.context().agents.borrow();
    let others = known.iter().map(String::as_str).filter(|other| *other != token);
    node.parsed(|text| values::token(text, others))
}

/// A name that browsers send too would make every visitor an agent.
pub(super) fn name_for_matching(text: &str) -> Result<String, Mistake> {
    const BROWSER_WORDS: &str = "mozilla applewebkit khtml like gecko chrome crios safari firefox fxios edg opr \
        version mobile compatible windows win64 x64 macintosh intel mac linux x11 x86_64 android iphone ipad cpu";
    let first_word = text.split('/').next().unwrap_or_default();
    if BROWSER_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(first_word)) {
        return Err(Mistake::new("is a word that browsers send, so people would count as agents"));
    }
    if !(3..=64).contains(&text.len())
        || !is_printable(text)
        || !text.contains(|c: char| c.is_ascii_alphabetic())
    {
        return Err(Mistake::new(
            "must be 3 to 64 printable ASCII characters, with a letter among them",
        ));
    }
    Ok(text.to_owned())
}

fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic())
}

fn one_line(text: &str) -> Result<String, Mistake> {
    if text.len() > 64 || text.contains(char::is_control) {
        return Err(Mistake::new("must be one line of at most 64 bytes"));
    }
    Ok(text.to_owned())
}

fn sample(text: &str) -> Result<String, Mistake> {
    if text.len() > 512 || !is_printable(text) {
        return Err(Mistake::new("must be at most 512 printable ASCII characters"));
    }
    Ok(text.to_owned())
}

/// The leading dot keeps `notgooglebot.com` from passing as `googlebot.com`.
fn dns_suffix(text: &str) -> Result<String, Mistake> {
    let name = values::domain(text.trim_start_matches(['*', '.']))?;
    if !name.contains('.') {
        return Err(Mistake::new("is a top-level domain, under which anyone can have a name"));
    }
    Ok(format!(".{name}"))
}
