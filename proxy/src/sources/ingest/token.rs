//! The ways in which senders give a site's token.

use std::io::{self, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crawlsight_config::Settings;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use ring::digest::{Digest, SHA256, digest};
use ring::hmac;
use subtle::ConstantTimeEq;

use crate::sources::log_file::CHUNK_BYTES;
use crate::util::failure::Failure;
use crate::util::tokens::read_token_file;

/// Each with its site's place in the settings.
pub struct Tokens(pub(super) Vec<(usize, Token)>);

pub struct Token {
    /// So that no comparison depends on a length.
    digest: Digest,
    key: hmac::Key,
}

/// Vercel's proof of the token: the HMAC-SHA1 of the body.
#[derive(Clone, Copy)]
pub struct Signature([u8; 20]);

impl Tokens {
    pub fn read(settings: &Settings) -> Result<Self, Failure> {
        let sites = settings.sites.iter().enumerate();
        let files =
            sites.filter_map(|(index, site)| Some((index, &site.ingest.as_ref()?.token_file)));
        let tokens = files.map(|(index, file)| Ok((index, Token::new(&read_token_file(file)?))));
        tokens.collect::<Result<_, Failure>>().map(Self)
    }
}

impl Token {
    fn new(text: &str) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes());
        Self { digest: digest(&SHA256, text.as_bytes()), key }
    }

    pub fn is_in(&self, headers: &HeaderMap) -> bool {
        let is_token =
            |offered: &[u8]| digest(&SHA256, offered).as_ref().ct_eq(self.digest.as_ref()).into();
        if headers.get("x-amz-firehose-access-key").is_some_and(|key| is_token(key.as_bytes())) {
            return true;
        }
        let value = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let value = value.unwrap_or_default().trim();
        match value.split_once(' ') {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                is_token(token.trim().as_bytes())
            }
            Some((scheme, pair)) if scheme.eq_ignore_ascii_case("basic") => {
                let pair = BASE64_STANDARD.decode(pair.trim()).unwrap_or_default();
                pair.splitn(2, |byte| *byte == b':').any(is_token)
            }
            _ => is_token(value.as_bytes()),
        }
    }

    pub fn has_signed(&self, mut body: impl Read, signature: Signature) -> io::Result<bool> {
        let (mut signing, mut buffer) = (hmac::Context::with_key(&self.key), vec![0; CHUNK_BYTES]);
        loop {
            match body.read(&mut buffer)? {
                0 => return Ok(signing.sign().as_ref().ct_eq(&signature.0).into()),
                count => signing.update(&buffer[..count]),
            }
        }
    }
}

impl Signature {
    pub fn in_headers(headers: &HeaderMap) -> Option<Self> {
        let mut bytes = [0; 20];
        hex::decode_to_slice(headers.get("x-vercel-signature")?, &mut bytes).ok()?;
        Some(Self(bytes))
    }
}
