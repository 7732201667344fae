//! The log of an AWS Application Load Balancer.

use super::cloudfront::{AWS_WAF, is_waf_challenge};
use super::entry::{address, is_given, seconds, status};
use super::words::{Words, plain};
use super::{Ending, Entry, Flaw, Format, time};
use crate::outcome::Outcome;

const TYPES: [&str; 6] = ["http ", "https ", "h2 ", "grpcs ", "ws ", "wss "];
const CLIENT_LEFT: u16 = 460;

pub(super) fn fits(line: &str) -> bool {
    let is_before_a_time = |rest: &str| rest.as_bytes().get(10) == Some(&b'T');
    TYPES.iter().any(|kind| line.strip_prefix(kind).is_some_and(is_before_a_time))
}

pub(super) fn parse(line: &str) -> Result<Entry<'_>, Flaw> {
    let mut words = Words(line);
    let [_, ended, _, client, _] = words.several().ok_or(Flaw::Cut)?;
    let times: [&str; 3] = words.several().ok_or(Flaw::Cut)?;
    let [code, target_code, _, sent, request, user_agent, _cipher] =
        words.several().ok_or(Flaw::Cut)?;
    let mut entry = Entry::new(Format::Alb, time::parse(ended)?, status(code)?);
    entry.client = address(client).or_else(|| address(client.rsplit_once(':')?.0));
    entry.bytes = sent.parse().ok();
    // The last ends when the reply's headers begin to leave. Each is -1 with no target.
    entry.first_byte = times.into_iter().map(seconds).sum();
    if is_given(user_agent) {
        entry.user_agent = plain(user_agent);
    }
    entry.read_request(request);
    if entry.status == CLIENT_LEFT {
        entry.ending = Ending::Abandoned;
    }
    let Some([.., priority, began, actions]) = words.several::<8>() else { return Ok(entry) };
    entry.took = time::between(began, ended);
    match actions.rsplit(',').next().filter(|_| !is_given(target_code)) {
        Some("waf") => {
            if is_waf_challenge(&entry) {
                entry.ending = Ending::Answered(Outcome::Challenged);
            }
            entry.blame(("rule", None), None, AWS_WAF);
        }
        Some("fixed-response") => {
            let place = "in the EC2 console, under the load balancer's listeners and rules";
            entry.blame(("the listener rule of priority", Some(priority)), None, place);
        }
        _ => {}
    }
    Ok(entry)
}
