use std::time::{Duration, UNIX_EPOCH};

use futures::future::join_all;
use http::{HeaderMap, Method};
use serde_json::Value;

use super::Identity::{Failed, Unverifiable, Verified};
use super::mocks::{Publisher, SigningKey, valid};
use super::*;
use crate::model::identity::SignedRequest;

const SIGNER: &str = "https://signer.example";
const HOST: &str = "shop.example";
const URL: &str = "https://shop.example/a?b=1";
const AUTHORITY: (&str, &str) = ("\"@authority\"", HOST);

type Headers = Vec<(&'static str, String)>;

/// Key 1 is the agentless signer's, key 2 ChatGPT-Agent's and key 3 Google-Agent's.
fn with_keys() -> Rig {
    let settings = format!(
        "[identity]\nranges.Google-Agent = 'f'\nsigner = [{{ url = '{SIGNER}', keys = '1' }}, \
         {{ url = 'https://chatgpt.com', keys = '2' }}, {{ url = 'https://agent.bot.goog', keys = '3' }}]"
    );
    let [one, two, three] = [1, 2, 3].map(|seed| SigningKey::new(seed).directory());
    Rig::new(&settings, &[("1", &one), ("2", &two), ("3", &three), ("f", "192.0.2.0/24")])
}

fn request(rig: &Rig, url: &str, lines: &Headers) -> (Claim, Credentials) {
    let mut headers = HeaderMap::new();
    for (name, value) in lines {
        headers.append(*name, value.parse().unwrap());
    }
    let claim = rig.settings.registry.classify(&headers).unwrap();
    let target = url.match_indices('/').nth(2).map_or("/", |(start, _)| &url[start..]).to_owned();
    let url = url.parse().unwrap();
    let signed = SignedRequest { method: Method::GET, url, target, headers, is_from_log: false };
    (claim, Credentials { signed: Some(Box::new(signed)), ..from("203.0.113.9") })
}

fn identity(rig: &Rig, headers: &Headers) -> Identity {
    let (claim, credentials) = request(rig, URL, headers);
    rig.verifier.verify_now(&claim, &credentials).unwrap()
}

fn with(headers: impl Into<Headers>, name: &'static str, value: &str) -> Headers {
    [vec![(name, value.to_owned())], headers.into()].concat()
}

#[test]
fn a_signature_holds_only_for_its_time() {
    let (rig, key) = (with_keys(), SigningKey::new(1));
    let cases = [
        (valid(-5, 600), Verified),
        (valid(30, 600), Verified),
        (valid(600, 900), Failed),
        (valid(-60, -2), Failed),
        (valid(50, 40), Failed),
        (";created=1".into(), Failed),
        (";expires=99999999999".into(), Failed),
    ];
    for (times, expected) in cases {
        assert_eq!(identity(&rig, &key.headers(SIGNER, HOST, &times)), expected, "{times}");
    }
    let (claim, mut then) = request(&rig, URL, &key.headers(SIGNER, HOST, &valid(-900, -600)));
    then.at -= Duration::from_secs(800);
    assert_eq!(rig.verifier.verify_now(&claim, &then), Some(Verified));
}

#[test]
fn a_signature_must_cover_the_site_and_the_signer() {
    let (rig, key, now) = (with_keys(), SigningKey::new(1), valid(0, 600));
    let quoted = format!("\"{SIGNER}\"");
    let agent = ("\"signature-agent\"", quoted.as_str());
    let everything = [
        ("\"@target-uri\"", URL),
        ("\"@method\"", "GET"),
        ("\"@scheme\"", "https"),
        ("\"@path\"", "/a"),
        ("\"@query\"", "?b=1"),
        ("\"@request-target\"", "/a?b=1"),
        ("\"accept\"", "a/b, c/d"),
        agent,
    ];
    let cases: [(&[(&str, &str)], Identity); 7] = [
        (&everything, Verified),
        (&[("\"@authority\"", "other.example"), agent], Failed),
        (&[agent], Failed),
        (&[AUTHORITY], Failed),
        (&[AUTHORITY, AUTHORITY, agent], Failed),
        (&[AUTHORITY, agent, ("\"absent\"", "")], Failed),
        (&[AUTHORITY, agent, ("\"@query-param\";name=\"b\"", "1")], Unverifiable),
    ];
    for (covered, expected) in cases {
        let headers = with(key.sign(covered, &now), "signature-agent", &quoted);
        let headers = with(with(headers, "accept", "c/d"), "accept", "a/b");
        assert_eq!(identity(&rig, &headers), expected, "{covered:?}");
    }
}

#[test]
fn the_target_is_signed_as_it_was_sent() {
    let (rig, key) = (with_keys(), SigningKey::new(1));
    for (path, query) in [("/s", "?q=it's"), ("/a/../{b}", "?q=\"c\""), ("/%2e/a", "?")] {
        let url = format!("https://{HOST}{path}{query}");
        let covered = [("\"@target-uri\"", &*url), ("\"@path\"", path), ("\"@query\"", query)];
        let (claim, credentials) = request(&rig, &url, &key.sign(&covered, &valid(0, 600)).into());
        assert_eq!(rig.verifier.verify_now(&claim, &credentials), Some(Verified), "{url}");
    }
}

#[test]
fn what_a_log_leaves_out_fails_nobody() {
    let (rig, key, now) = (with_keys(), SigningKey::new(1), valid(0, 600));
    let without = |name| {
        let mut headers = key.headers(SIGNER, HOST, &now);
        headers.retain(|(other, _)| *other != name);
        headers
    };
    let over_http = key.sign(&[("\"@target-uri\"", "http://shop.example/a?b=1")], &now);
    for (headers, logged) in [
        (without("signature"), Unverifiable),
        (with(without("signature"), "signature", "REDACTED"), Unverifiable),
        (without("signature-agent"), Unverifiable),
        (over_http.into(), Verified),
        (key.headers(SIGNER, "other.example", &now), Failed),
    ] {
        assert_eq!(identity(&rig, &headers), Failed, "{headers:?}");
        let (claim, mut credentials) = request(&rig, URL, &headers);
        credentials.signed.as_mut().unwrap().is_from_log = true;
        assert_eq!(rig.verifier.verify_now(&claim, &credentials), Some(logged), "{headers:?}");
    }
}

#[test]
fn signature_agent_may_be_a_dictionary_or_absent() {
    let (rig, key, now) = (with_keys(), SigningKey::new(1), valid(0, 600));
    assert_eq!(identity(&rig, &key.sign(&[AUTHORITY], &now).into()), Verified);
    let member = format!("\"{SIGNER}/keys\";type=jwks_uri");
    let signed = key.sign(&[AUTHORITY, ("\"signature-agent\";key=\"b\"", &member)], &now);
    let headers =
        with(signed, "signature-agent", &format!("a=\"https://chatgpt.com\", b={member}"));
    assert_eq!(identity(&rig, &headers), Verified);
    let other = with(headers, "signature-input", "cdn=(\"@path\");keyid=\"k\";tag=\"other\"");
    assert_eq!(identity(&rig, &with(other, "signature", "cdn=:AAAA:")), Verified);
}

#[test]
fn a_signer_vouches_only_for_its_own_agent() {
    let (rig, now) = (with_keys(), valid(0, 600));
    let signed = |seed, signer| SigningKey::new(seed).headers(signer, HOST, &now);
    assert_eq!(identity(&rig, &signed(2, "https://chatgpt.com")), Verified);
    assert_eq!(identity(&rig, &signed(1, "https://chatgpt.com")), Unverifiable);
    assert_eq!(identity(&rig, &signed(1, "https://signer.example.evil.example")), Unverifiable);
    assert_eq!(identity(&rig, &with(signed(1, SIGNER), "user-agent", "GPTBot")), Unverifiable);
    assert_eq!(identity(&rig, &with(signed(1, SIGNER), "user-agent", "Google-Agent")), Failed);
    assert_eq!(identity(&rig, &signed(9, "https://agent.bot.goog")), Failed, "by its ranges");
}

#[test]
fn either_a_signature_or_an_address_is_enough() {
    let (rig, key) = (with_keys(), SigningKey::new(3));
    let google = |times: String| key.headers("https://agent.bot.goog", HOST, &times);
    assert_eq!(identity(&rig, &google(valid(0, 600))), Verified);
    let (claim, mut expired) = request(&rig, URL, &google(valid(-90, -30)));
    expired.address = Some(ip("192.0.2.9"));
    assert_eq!(rig.verifier.verify_now(&claim, &expired), Some(Verified));
}

#[test]
fn an_unknown_algorithm_or_an_expired_key_proves_nothing() {
    let (key, now) = (SigningKey::new(1), valid(0, 600));
    let hmac = key.headers(SIGNER, HOST, &format!("{now};alg=\"hmac-sha256\""));
    assert_eq!(identity(&with_keys(), &hmac), Unverifiable);
    let settings = format!("[[identity.signer]]\nurl = '{SIGNER}'\nkeys = 'k'");
    for (exp, expected) in [(1_u64, Unverifiable), (99_999_999_999, Verified)] {
        let jwk = key.jwk().replace('}', &format!(",\"exp\":{exp}}}"));
        let rig = Rig::new(&settings, &[("k", &format!("\u{feff}[{{\"kty\": \"EC\"}}, {jwk}]"))]);
        assert_eq!(identity(&rig, &key.headers(SIGNER, HOST, &now)), expected);
    }
    let error = Rig::try_new(&settings, &[("k", "{\"keys\": []}")]).err().unwrap();
    assert!(error.contains("k is not a set of keys: it holds no Ed25519"), "{error}");
}

#[test]
fn no_cut_or_changed_header_verifies() {
    let rig = with_keys();
    let sound = SigningKey::new(1).headers(SIGNER, HOST, &valid(0, 600));
    let (claim, _) = request(&rig, URL, &sound);
    for (line, (_, value)) in sound.iter().enumerate() {
        // The last character of base64 has bits to spare.
        for at in (0..value.len()).filter(|at| !value[at + 1..].starts_with("==")) {
            for spoilt in [value[..at].to_owned(), format!("{}~{}", &value[..at], &value[at + 1..])]
            {
                let (_, mut credentials) = request(&rig, URL, &sound);
                let headers = &mut credentials.signed.as_mut().unwrap().headers;
                headers.insert(sound[line].0, spoilt.parse().unwrap());
                assert_ne!(
                    rig.verifier.verify_now(&claim, &credentials),
                    Some(Verified),
                    "{spoilt}"
                );
            }
        }
    }
}

#[tokio::test]
async fn an_unknown_key_causes_one_refetch_and_only_from_a_listed_signer() {
    let listed = Publisher::start(&SigningKey::new(1).directory()).await;
    let stranger = Publisher::start(&SigningKey::new(9).directory()).await;
    let rig = Rig::new(&format!("[[identity.signer]]\nurl = '{}'", listed.url), &[]);
    let verify = async |seed, signer: &str| {
        let headers = SigningKey::new(seed).headers(signer, HOST, &valid(0, 600));
        let (claim, credentials) = request(&rig, URL, &headers);
        rig.verifier.verify(&claim, &credentials).await
    };
    rig.verifier.refresh().await;
    assert_eq!(verify(1, &listed.url).await, Verified);
    assert_eq!(verify(9, &stranger.url).await, Unverifiable);

    listed.publish(200, &SigningKey::new(2).directory());
    let named_path = format!("{}/my/own/keys", listed.url);
    assert_eq!(join_all((0..20).map(|_| verify(2, &named_path))).await, [Verified; 20]);
    for seed in (3..50).chain([1]) {
        assert_eq!(verify(seed, &listed.url).await, Unverifiable);
    }
    let paths: Vec<_> = listed.requests().into_iter().map(|(path, _)| path).collect();
    assert_eq!(paths, ["/.well-known/http-message-signatures-directory"; 2]);
    assert_eq!(stranger.requests(), []);
}

#[test]
#[ignore = "needs the corpus"]
fn cloudflares_vectors_verify_and_only_as_they_stand() {
    let corpus = std::env::var("CRAWLSIGHT_CORPUS").expect("set CRAWLSIGHT_CORPUS");
    let read = |name| std::fs::read(format!("{corpus}/web-bot-auth/{name}.json")).unwrap();
    let vectors: Vec<Value> = ["architecture_v1", "architecture_v2"]
        .iter()
        .flat_map(|name| serde_json::from_slice::<Vec<Value>>(&read(name)).unwrap())
        .collect();
    assert_eq!(vectors.len(), 8);
    for vector in vectors {
        let settings = "[[identity.signer]]\nurl = 'https://signature-agent.test'\nkeys = 'k'";
        let rig = Rig::new(settings, &[("k", &vector["key"].to_string())]);
        let headers: Headers = ["signature", "signature-input", "signature-agent"]
            .into_iter()
            .filter_map(|name| Some((name, vector[name.replace('-', "_")].as_str()?.to_owned())))
            .collect();
        let at = |url: &str, time: &str| {
            let (claim, mut credentials) = request(&rig, url, &headers);
            credentials.at =
                UNIX_EPOCH + Duration::from_millis(vector[time].as_u64().unwrap() + 1000);
            rig.verifier.verify_now(&claim, &credentials).unwrap()
        };
        let url = vector["target_url"].as_str().unwrap();
        assert_eq!(at(url, "created_ms"), Verified, "{headers:?}");
        assert_eq!(at(url, "expires_ms"), Failed, "{headers:?}");
        assert_eq!(at(URL, "created_ms"), Failed, "{headers:?}");
    }
}
