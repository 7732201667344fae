//! The JSON Web Signatures of an agent card (RFC 7515).

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use ring::signature::{self as algorithms, RsaPublicKeyComponents, UnparsedPublicKey};
use serde_json::Value;
use url::Url;

use super::canonical::payloads;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::topics::protocols::{self, Document, resolve};

const MAX_SIGNATURES: usize = 4;
const MAX_KEYS: usize = 8;
const USUAL_KEYS: &str = "/.well-known/jwks.json";
const ALTERED: &str = "it does not match the card as it is served";
const WRONG_KEY: &str = "its algorithm cannot be used with the key that it names";

/// One good signature is enough, as it is for a client.
#[derive(Clone, Debug)]
pub enum Signed<'a> {
    /// With the algorithm and the key set.
    Verified(String, &'a Resource),
    /// By a key that it carries, which anyone who changes the card can replace.
    ByOwnKey,
    Unknown(Gap),
    /// With a clause that says why.
    Invalid(String),
    Unsigned,
}

struct Signature<'a> {
    protected: &'a str,
    header: Value,
    bytes: Vec<u8>,
}

pub(crate) fn want_card_keys(lookup: &Lookup) {
    let Ok(card) = protocols::a2a_card(lookup) else { return };
    for signature in signatures(&card).flatten() {
        let _ = lookup.get(&signature.key_set(&card), Variant::Json);
    }
}

pub fn card_signature<'a>(lookup: &Lookup<'a>, card: &Document) -> Signed<'a> {
    let each = signatures(card).map(|signature| match signature {
        Some(signature) => judge(lookup, card, &signature),
        None => Signed::Invalid("it is not a JWS with a protected `alg`".into()),
    });
    let best = each.min_by_key(|signed| match signed {
        Signed::Verified(..) => 0,
        // Whoever changes a card can add a signature that cannot be judged, or one of their own.
        Signed::Invalid(why) if [ALTERED, WRONG_KEY].contains(&why.as_str()) => 1,
        Signed::ByOwnKey => 2,
        Signed::Unknown(_) => 3,
        _ => 4,
    });
    best.unwrap_or(Signed::Unsigned)
}

fn judge<'a>(lookup: &Lookup<'a>, card: &Document, signature: &Signature) -> Signed<'a> {
    let Signature { header, .. } = signature;
    let algorithm = excerpt(header["alg"].as_str().unwrap_or_default(), 20);
    if algorithm.eq_ignore_ascii_case("none") {
        return Signed::Invalid("its algorithm is `none`".into());
    }
    let unknown = |why: &str| Signed::Unknown(Gap::Withheld(why.into()));
    let unsupported = || unknown(&format!("crawlsight cannot verify this {algorithm} signature"));
    let altered = || Signed::Invalid(ALTERED.into());
    let is_named = signature.named_set(card).is_some();
    let set = key_set(lookup, &signature.key_set(card));
    let keys = set.iter().flat_map(|(_, json)| json["keys"].as_array()).flatten();
    let keys: Vec<_> = keys
        .filter(|key| header["kid"].is_null() || key["kid"] == header["kid"])
        .take(MAX_KEYS)
        .collect();
    let names_its_key = is_named || header["kid"].is_string();
    let is_misfit =
        (1..MAX_KEYS).contains(&keys.len()) && keys.iter().all(|key| cannot_sign(key, &algorithm));
    match &set {
        _ if is_misfit && names_its_key => Signed::Invalid(WRONG_KEY.into()),
        _ if algorithm.starts_with("HS") => {
            unknown("the card is signed with a shared secret, which only its holders have")
        }
        Ok((resource, _)) if !keys.is_empty() => match signature.matches(card.json(), &keys) {
            Some(true) => Signed::Verified(algorithm.clone(), resource),
            Some(false) if names_its_key => altered(),
            Some(false) => unknown("the card's signature does not name its key"),
            None => unsupported(),
        },
        Err(Problem::Unknown(gap)) if is_named => Signed::Unknown(gap.clone()),
        Err(why) if is_named => Signed::Invalid(format!("its `jku` gives no key set: {why}")),
        Ok(_) if is_named => Signed::Invalid("its key set has no key with its `kid`".into()),
        _ if header["jwk"].is_object() => {
            let matches = signature.matches(card.json(), &[&header["jwk"]]);
            matches.map_or_else(unsupported, |it| if it { Signed::ByOwnKey } else { altered() })
        }
        _ => unknown(&format!("the signature has no `jku`, and its key is not at {USUAL_KEYS}")),
    }
}

fn key_set<'a>(lookup: &Lookup<'a>, url: &Url) -> Result<(&'a Resource, Value), Problem> {
    let resource = lookup.get(url, Variant::Json)?;
    let json: Value = serde_json::from_slice(resource.file()?.body()?).unwrap_or_default();
    match (json["keys"].is_array(), json["kty"].is_string()) {
        (true, _) => Ok((resource, json)),
        (false, true) => Ok((resource, serde_json::json!({"keys": [json]}))),
        (false, false) => Err(Problem::Malformed("it has no `keys`".into())),
    }
}

fn signatures<'a>(card: &'a Document) -> impl Iterator<Item = Option<Signature<'a>>> {
    card.json()["signatures"].as_array().into_iter().flatten().take(MAX_SIGNATURES).map(|entry| {
        let mut header: Value = serde_json::from_slice(&decoded(&entry["protected"])?).ok()?;
        header["alg"].as_str()?;
        for (key, value) in entry["header"].as_object().into_iter().flatten() {
            header.as_object_mut()?.entry(key).or_insert_with(|| value.clone());
        }
        let (protected, bytes) = (entry["protected"].as_str()?, decoded(&entry["signature"])?);
        Some(Signature { protected, header, bytes })
    })
}

/// False for a kind of key that is not known here.
fn cannot_sign(key: &Value, algorithm: &str) -> bool {
    let usable: &[&str] = match (key["kty"].as_str(), key["crv"].as_str()) {
        (Some("RSA"), _) => &["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
        (_, Some("P-256")) => &["ES256"],
        (_, Some("P-384")) => &["ES384"],
        (_, Some("P-521")) => &["ES512"],
        (_, Some("secp256k1")) => &["ES256K"],
        (_, Some("Ed25519")) => &["EdDSA", "Ed25519"],
        (_, Some("Ed448")) => &["EdDSA", "Ed448"],
        _ => return false,
    };
    !usable.contains(&algorithm)
}

fn decoded(value: &Value) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(value.as_str()?.trim_end_matches('=')).ok()
}

impl Signature<'_> {
    fn named_set(&self, card: &Document) -> Option<Url> {
        resolve(&card.resource.url, self.header["jku"].as_str()?)
    }

    fn key_set(&self, card: &Document) -> Url {
        self.named_set(card)
            .unwrap_or_else(|| crawlsight_facts::http::scope::under(&card.resource.url, USUAL_KEYS))
    }

    /// None if no key is of a kind that can be verified.
    fn matches(&self, card: &Value, keys: &[&Value]) -> Option<bool> {
        let inputs = payloads(card)
            .into_iter()
            .map(|payload| format!("{}.{}", self.protected, URL_SAFE_NO_PAD.encode(payload)));
        let each = |input: String| keys.iter().filter_map(|key| self.verify(key, &input)).max();
        inputs.filter_map(each).max()
    }

    fn verify(&self, key: &Value, input: &str) -> Option<bool> {
        let part = |name: &str| decoded(&key[name]);
        let point = |width: usize| {
            // Some publishers drop a coordinate's leading zeros.
            let padded = |it: Vec<u8>| [vec![0; width.saturating_sub(it.len())], it].concat();
            Some([vec![4], padded(part("x")?), padded(part("y")?)].concat())
        };
        let by = |algorithm: &'static dyn algorithms::VerificationAlgorithm, key: Vec<u8>| {
            UnparsedPublicKey::new(algorithm, key).verify(input.as_bytes(), &self.bytes).is_ok()
        };
        let rsa = match (self.header["alg"].as_str()?, key["crv"].as_str()) {
            ("ES256", Some("P-256")) => {
                return Some(by(&algorithms::ECDSA_P256_SHA256_FIXED, point(32)?));
            }
            ("ES384", Some("P-384")) => {
                return Some(by(&algorithms::ECDSA_P384_SHA384_FIXED, point(48)?));
            }
            ("EdDSA" | "Ed25519", Some("Ed25519")) => {
                return Some(by(&algorithms::ED25519, part("x")?));
            }
            ("RS256", _) => &algorithms::RSA_PKCS1_2048_8192_SHA256,
            ("RS384", _) => &algorithms::RSA_PKCS1_2048_8192_SHA384,
            ("RS512", _) => &algorithms::RSA_PKCS1_2048_8192_SHA512,
            ("PS256", _) => &algorithms::RSA_PSS_2048_8192_SHA256,
            ("PS384", _) => &algorithms::RSA_PSS_2048_8192_SHA384,
            ("PS512", _) => &algorithms::RSA_PSS_2048_8192_SHA512,
            _ => return None,
        };
        let unpadded =
            |it: Vec<u8>| it.into_iter().skip_while(|byte| *byte == 0).collect::<Vec<_>>();
        let key = RsaPublicKeyComponents { n: unpadded(part("n")?), e: unpadded(part("e")?) };
        (256..=1024)
            .contains(&key.n.len())
            .then(|| key.verify(rsa, input.as_bytes(), &self.bytes).is_ok())
    }
}
