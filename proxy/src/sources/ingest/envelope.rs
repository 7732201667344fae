//! What a sender puts around its lines, and what it wants to hear back.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};

use axum::Json;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crawlsight_facts::text::excerpt;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::json;
use serde_json::value::RawValue;

use super::otlp;
use super::refusal::Refusal;
use crate::sources::log_file::CHUNK_BYTES;
use crate::util::clock;

const PROTOBUF: &str = "application/x-protobuf";
/// From the end of one record of a JSON envelope to the end of the next. Firehose's largest takes 1.4 MB.
const MAX_RECORD_BYTES: usize = 4 << 20;

#[derive(Clone, PartialEq, Eq)]
pub enum Envelope {
    None,
    /// With the request's id, which its retries keep.
    Firehose(String),
    OtlpJson,
    OtlpProtobuf,
}

/// What comes out of an envelope.
pub enum Piece<'a> {
    /// Lines, the last of which may go on in the next piece.
    Part(&'a [u8]),
    /// Whole lines.
    Record(&'a [u8]),
    Bad,
}

/// What became of a batch that was not refused.
#[derive(Clone, Copy, Default)]
pub struct Taken {
    pub lines: u64,
    pub bad: u64,
    /// It had been taken before.
    pub is_repeat: bool,
}

#[derive(Deserialize)]
struct FirehoseRecord<'a> {
    #[serde(borrow)]
    data: Cow<'a, str>,
}

impl Envelope {
    pub fn of(request: &Parts) -> Self {
        let header = |name: &str| request.headers.get(name).and_then(|value| value.to_str().ok());
        match header("x-amz-firehose-request-id") {
            Some(id) => Self::Firehose(excerpt(id, 200)),
            None if header("content-type").is_some_and(|it| it.contains("protobuf")) => {
                Self::OtlpProtobuf
            }
            None if request.uri.path().ends_with("/v1/logs") => Self::OtlpJson,
            None => Self::None,
        }
    }

    /// An error ends the batch where it is met.
    pub fn unpack(&self, mut body: impl Read, each: &mut dyn FnMut(Piece)) -> io::Result<()> {
        let mut piece = Vec::with_capacity(CHUNK_BYTES);
        body.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut piece)?;
        let whole = piece.as_slice().chain(&mut body);
        match self {
            _ if piece.is_empty() => Ok(()),
            Self::Firehose(_) => each_record(whole, &["records"], &mut |record| {
                let record = serde_json::from_str::<FirehoseRecord>(record).ok();
                let lines = record.and_then(|record| BASE64_STANDARD.decode(&*record.data).ok());
                each(lines.as_deref().map_or(Piece::Bad, Piece::Record));
            }),
            Self::OtlpProtobuf => otlp::each_line(BufReader::new(whole), &mut |line| {
                each(line.map_or(Piece::Bad, Piece::Record))
            }),
            _ if otlp::is_json(&piece) => each_record(whole, &otlp::JSON_PATH, &mut |record| {
                each(otlp::line_of_json(record).as_deref().map_or(Piece::Bad, Piece::Record));
            }),
            // Logpush may try a destination with this word.
            _ if piece.trim_ascii() == b"test" => Ok(()),
            _ => {
                while !piece.is_empty() {
                    each(Piece::Part(&piece));
                    piece.clear();
                    body.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut piece)?;
                }
                Ok(())
            }
        }
    }

    pub fn reply(&self, ended: &Result<Taken, Refusal>) -> Response {
        let protobuf = |bytes: Vec<u8>| ([(CONTENT_TYPE, PROTOBUF)], bytes).into_response();
        let json = |value: serde_json::Value| Json(value).into_response();
        let now = clock::now_in_millis();
        match (self, ended.as_ref().map_err(Refusal::to_string)) {
            (Self::None, Ok(Taken { lines, bad, is_repeat })) => {
                json(json!({"lines": lines, "bad": bad, "repeated": is_repeat}))
            }
            (Self::None, Err(why)) => json(json!({"error": why})),
            (Self::Firehose(id), Ok(_)) => json(json!({"requestId": id, "timestamp": now})),
            (Self::Firehose(id), Err(why)) => {
                json(json!({"requestId": id, "timestamp": now, "errorMessage": why}))
            }
            (Self::OtlpJson, Ok(taken)) => json(otlp::json_reply(taken.bad)),
            (Self::OtlpJson, Err(why)) => json(json!({"message": why})),
            (Self::OtlpProtobuf, Ok(taken)) => protobuf(otlp::protobuf_reply(taken.bad)),
            (Self::OtlpProtobuf, Err(why)) => protobuf(otlp::protobuf_refusal(why)),
        }
    }
}

/// Gives `each` the items of the innermost of the lists that `path` names, holding one at a time.
fn each_record(json: impl Read, path: &[&str], each: &mut dyn FnMut(&str)) -> io::Result<()> {
    let room = Cell::new(MAX_RECORD_BYTES);
    // One client's Latin-1 must not end the batch.
    let json = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .build(json);
    let mut reader = serde_json::Deserializer::from_reader(BufReader::new(Bounded(json, &room)));
    let each = &mut |record: &str| {
        room.set(MAX_RECORD_BYTES);
        each(record);
    };
    Ok(Walk { path, each }.deserialize(&mut reader)?)
}

/// It seems to end when its room is used up.
struct Bounded<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = buffer.len().min(self.1.get());
        self.0.read(&mut buffer[..most]).inspect(|count| self.1.set(self.1.get() - count))
    }
}

struct Walk<'a> {
    path: &'a [&'a str],
    each: &'a mut dyn FnMut(&str),
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object or a list")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(name) = object.next_key::<String>()? {
            match self.path.split_first() {
                Some((wanted, path)) if *wanted == name => {
                    object.next_value_seed(Walk { path, each: &mut *self.each })?;
                }
                _ => object.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        if self.path.is_empty() {
            while let Some(record) = list.next_element::<Box<RawValue>>()? {
                (self.each)(record.get());
            }
        } else {
            while list.next_element_seed(Walk { path: self.path, each: &mut *self.each })?.is_some()
            {
            }
        }
        Ok(())
    }
}
