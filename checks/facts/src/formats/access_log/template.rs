//! Lines in an nginx `log_format` that the owner has pasted.

use super::fields::{Field, Fields, header_in, meaning_of};
use super::words::plain;
use super::{Entry, Flaw, Format};

const NEEDED: [(Field, &str); 4] = [
    (Field::Time, "$time_local or $time_iso8601"),
    (Field::Target, "$request or $request_uri"),
    (Field::Status, "$status"),
    (Field::UserAgent, "$http_user_agent"),
];

#[derive(Debug)]
pub(super) struct Template {
    start: String,
    slots: Vec<Slot>,
}

/// Variables with nothing between them, and the text after them.
#[derive(Debug, Default)]
struct Slot {
    meanings: Vec<(Field, usize)>,
    header: Option<String>,
    /// How many spaces its value always has.
    spaces: usize,
    is_list: bool,
    end: String,
}

impl Template {
    pub fn new(pasted: &str) -> Result<Self, String> {
        let text = format_in(pasted);
        let mut pieces = text.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        let mut slots: Vec<Slot> = Vec::new();
        for piece in pieces {
            let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
            let bare = || piece.split_at(piece.find(|it| !is_in_name(it)).unwrap_or(piece.len()));
            let braced = piece.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let (name, end) = braced.unwrap_or_else(bare);
            let mut slot = slots.pop_if(|last| last.end.is_empty()).unwrap_or_default();
            slot.meanings.extend(meaning_of(name));
            slot.header = header_in(name).filter(|_| slot.meanings.is_empty());
            slot.spaces += usize::from(name == "time_local") + 2 * usize::from(name == "request");
            slot.is_list = name.starts_with("upstream_") || name.ends_with("forwarded_for");
            slots.push(Slot { end: end.to_owned(), ..slot });
        }
        match NEEDED.iter().find(|(field, _)| !slots.iter().any(|slot| slot.holds(*field))) {
            Some((_, names)) => Err(format!("it has no {names}. Add that to nginx's log_format")),
            None => Ok(Self { start, slots }),
        }
    }

    pub fn parse<'a>(&self, line: &'a str) -> Result<Entry<'a>, Flaw> {
        // A JSON line around one of these could fit too.
        let may_fit = line.starts_with('{') == self.start.starts_with('{');
        let mut rest =
            line.strip_prefix(&self.start).filter(|_| may_fit).ok_or(Flaw::Unrecognised)?;
        let mut fields = Fields::default();
        for slot in &self.slots {
            let length = slot.length_in(rest).ok_or(Flaw::Unrecognised)?;
            slot.offer(&rest[..length], &mut fields);
            rest = &rest[length + slot.end.len()..];
        }
        fields.into_entry(Format::Custom)
    }
}

impl Slot {
    fn holds(&self, field: Field) -> bool {
        self.meanings.iter().any(|meaning| meaning.0 == field)
    }

    fn length_in(&self, text: &str) -> Option<usize> {
        if self.end.is_empty() {
            return Some(text.len());
        }
        let is_inside = |at: usize| {
            let (before, after) = text.split_at(at);
            let backslashes = before.bytes().rev().take_while(|&byte| byte == b'\\').count();
            let goes_on =
                before.ends_with(',') || before.ends_with(" :") || after.starts_with(" : ");
            (after.starts_with('"') && backslashes % 2 == 1)
                || (self.is_list && after.starts_with(' ') && goes_on)
        };
        let own = if self.end == " " { self.spaces } else { 0 };
        text.match_indices(&self.end).map(|(at, _)| at).filter(|&at| !is_inside(at)).nth(own)
    }

    fn offer<'a>(&self, value: &'a str, fields: &mut Fields<'a>) {
        match (&self.meanings[..], &self.header) {
            // As in `$host$request_uri`.
            ([host @ (Field::Host, _), target @ (Field::Target, _), ..], _) => {
                let (name, path) = value.split_at(value.find('/').unwrap_or(value.len()));
                fields.offer(*host, name.into());
                fields.offer(*target, plain(path));
            }
            ([first, ..], _) => fields.offer(*first, plain(value)),
            ([], Some(header)) => fields.offer_header(header.clone(), plain(value)),
            ([], None) => {}
        }
    }
}

/// The format itself, which a whole directive has in quoted pieces.
fn format_in(pasted: &str) -> String {
    let pasted = pasted.trim();
    if !pasted.starts_with("log_format") && !pasted.starts_with('\'') {
        return pasted.to_owned();
    }
    let (mut format, mut quote, mut letters) = (String::new(), None, pasted.chars());
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None, '\'' | '"') => quote = Some(letter),
            (None, '#') => drop(letters.find(|&it| it == '\n')),
            (None, _) => {}
            (Some(open), _) if open == letter => quote = None,
            (Some(_), '\\') => {
                format.extend(letters.next().map(|it| if it == 't' { '\t' } else { it }))
            }
            (Some(_), _) => format.push(letter),
        }
    }
    format.trim().to_owned()
}
