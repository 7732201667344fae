//! OpenTelemetry's log records. Each becomes a line of JSON with its attributes as fields, and its
//! body as `message`, so that it is read as any other line is.

use std::io::{self, BufRead, ErrorKind, Read};

use crawlsight_facts::formats::access_log::MAX_LINE_BYTES;
use prost::{Message, Oneof};
use serde_json::{Map, Value, json};

pub const JSON_PATH: [&str; 3] = ["resourceLogs", "scopeLogs", "logRecords"];
/// The same three, by their numbers.
const PROTOBUF_PATH: [u64; 3] = [1, 2, 2];
/// A record may have a request twice: as attributes, and as its body.
const MAX_RECORD_BYTES: usize = 2 * MAX_LINE_BYTES;
const MAX_VARINT_BYTES: usize = 10;
const REJECTED: &str = "they are not requests in a known format of access log";

#[derive(Clone, PartialEq, Message)]
struct LogRecord {
    #[prost(fixed64, tag = "1")]
    time: u64,
    #[prost(message, optional, tag = "5")]
    body: Option<AnyValue>,
    #[prost(message, repeated, tag = "6")]
    attributes: Vec<KeyValue>,
    #[prost(fixed64, tag = "11")]
    observed_time: u64,
}

#[derive(Clone, PartialEq, Message)]
struct KeyValue {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, optional, tag = "2")]
    value: Option<AnyValue>,
}

#[derive(Clone, PartialEq, Message)]
struct AnyValue {
    #[prost(oneof = "Kind", tags = "1, 3, 4, 5, 6")]
    kind: Option<Kind>,
}

#[derive(Clone, PartialEq, Oneof)]
enum Kind {
    /// A client's text need not be UTF-8.
    #[prost(bytes = "vec", tag = "1")]
    Text(Vec<u8>),
    #[prost(int64, tag = "3")]
    Whole(i64),
    #[prost(double, tag = "4")]
    Decimal(f64),
    #[prost(message, tag = "5")]
    List(List),
    #[prost(message, tag = "6")]
    Object(Object),
}

#[derive(Clone, PartialEq, Message)]
struct List {
    #[prost(message, repeated, tag = "1")]
    values: Vec<AnyValue>,
}

#[derive(Clone, PartialEq, Message)]
struct Object {
    #[prost(message, repeated, tag = "1")]
    values: Vec<KeyValue>,
}

#[derive(Clone, PartialEq, Message)]
struct Reply {
    #[prost(message, optional, tag = "1")]
    partial_success: Option<Rejected>,
}

/// With no count, it is also the `Status` of a refusal.
#[derive(Clone, PartialEq, Message)]
struct Rejected {
    #[prost(uint64, tag = "1")]
    count: u64,
    #[prost(string, tag = "2")]
    message: String,
}

pub fn is_json(head: &[u8]) -> bool {
    let first = head.trim_ascii_start().strip_prefix(b"{").unwrap_or_default();
    first.trim_ascii_start().starts_with(b"\"resourceLogs\"")
}

/// `each` gets `None` for a record that cannot be read.
pub fn each_line(mut body: impl BufRead, each: &mut dyn FnMut(Option<&[u8]>)) -> io::Result<()> {
    walk(&mut body, &PROTOBUF_PATH, each)
}

/// The outer messages may be far larger than memory, so their fields are stepped through here.
fn walk(
    message: &mut dyn BufRead,
    path: &[u64],
    each: &mut dyn FnMut(Option<&[u8]>),
) -> io::Result<()> {
    while !message.fill_buf()?.is_empty() {
        let key = varint(message)?;
        let length = match key & 7 {
            0 => varint(message).map(|_| 0)?,
            1 => 8,
            2 => varint(message)?,
            5 => 4,
            _ => return Err(ErrorKind::InvalidData.into()),
        };
        let mut field = Read::take(&mut *message, length);
        match path.split_first().filter(|(number, _)| key == **number << 3 | 2) {
            Some((_, [])) if length > MAX_RECORD_BYTES as u64 => each(None),
            Some((_, [])) => {
                let mut bytes = vec![0; length as usize];
                field.read_exact(&mut bytes)?;
                each(LogRecord::decode(&bytes[..]).ok().map(line_of_record).as_deref());
            }
            Some((_, inner)) => walk(&mut field, inner, each)?,
            None => {}
        }
        io::copy(&mut field, &mut io::sink())?;
        if field.limit() > 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(())
}

fn varint(input: &mut dyn BufRead) -> io::Result<u64> {
    let mut value = 0;
    for nth in 0..MAX_VARINT_BYTES {
        let mut byte = [0];
        input.read_exact(&mut byte)?;
        value |= u64::from(byte[0] & 0x7f) << (7 * nth);
        if byte[0] < 0x80 {
            return Ok(value);
        }
    }
    Err(ErrorKind::InvalidData.into())
}

fn line_of_record(record: LogRecord) -> Vec<u8> {
    let time = if record.time > 0 { record.time } else { record.observed_time };
    line(fields_of(record.attributes), value_of(record.body), time.into())
}

fn fields_of(pairs: Vec<KeyValue>) -> Map<String, Value> {
    pairs.into_iter().map(|pair| (pair.key, value_of(pair.value))).collect()
}

fn value_of(value: Option<AnyValue>) -> Value {
    match value.and_then(|value| value.kind) {
        Some(Kind::Text(bytes)) => String::from_utf8_lossy(&bytes).into(),
        Some(Kind::Whole(number)) => number.into(),
        Some(Kind::Decimal(number)) => number.into(),
        Some(Kind::List(list)) => list.values.into_iter().map(Some).map(value_of).collect(),
        Some(Kind::Object(object)) => fields_of(object.values).into(),
        None => Value::Null,
    }
}

pub fn line_of_json(record: &str) -> Option<Vec<u8>> {
    let record = Some(record).filter(|record| record.len() <= MAX_RECORD_BYTES)?;
    let record: Value = serde_json::from_str(record).ok()?;
    let times = ["timeUnixNano", "observedTimeUnixNano"].map(|name| &record[name]);
    let time = times.into_iter().find(|time| !time.is_null() && **time != 0 && **time != "0");
    let fields = json_fields(&record["attributes"]);
    Some(line(fields, json_value(&record["body"]), time.cloned().unwrap_or_default()))
}

fn json_fields(pairs: &Value) -> Map<String, Value> {
    let field = |pair: &Value| Some((pair["key"].as_str()?.to_owned(), json_value(&pair["value"])));
    pairs.as_array().into_iter().flatten().filter_map(field).collect()
}

fn json_value(any: &Value) -> Value {
    match any.as_object().and_then(|kinds| kinds.iter().next()) {
        Some((kind, list)) if kind == "arrayValue" => {
            list["values"].as_array().into_iter().flatten().map(json_value).collect()
        }
        Some((kind, object)) if kind == "kvlistValue" => json_fields(&object["values"]).into(),
        Some((_, plain)) => plain.clone(),
        None => Value::Null,
    }
}

fn line(mut fields: Map<String, Value>, body: Value, time: Value) -> Vec<u8> {
    match body {
        Value::Object(more) => fields.extend(more),
        Value::String(_) => drop(fields.insert("message".into(), body)),
        _ => {}
    }
    if time != 0 {
        fields.insert("logged_at".into(), time);
    }
    serde_json::to_vec(&fields).unwrap_or_default()
}

pub fn json_reply(bad: u64) -> Value {
    match bad {
        0 => json!({}),
        _ => {
            json!({"partialSuccess": {"rejectedLogRecords": bad.to_string(), "errorMessage": REJECTED}})
        }
    }
}

pub fn protobuf_reply(bad: u64) -> Vec<u8> {
    let partial_success = (bad > 0).then(|| Rejected { count: bad, message: REJECTED.into() });
    Reply { partial_success }.encode_to_vec()
}

pub fn protobuf_refusal(message: String) -> Vec<u8> {
    Rejected { count: 0, message }.encode_to_vec()
}
