//! A signer's public keys, from a JSON Web Key Set.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use ring::signature::{
    ED25519, ED25519_PUBLIC_KEY_LEN, RSA_PSS_2048_8192_SHA512, RsaPublicKeyComponents,
    UnparsedPublicKey,
};
use serde_json::Value;

const MAX_KEYS: usize = 256;

pub struct Keys(Vec<Arc<Key>>);

pub struct Key {
    /// By RFC 7638.
    thumbprint: String,
    kid: Option<String>,
    /// In Unix seconds.
    expires: Option<u64>,
    material: Material,
}

enum Material {
    Ed25519(Vec<u8>),
    Rsa(RsaPublicKeyComponents<Vec<u8>>),
}

impl Keys {
    pub const FORMAT: &str =
        r#"JSON such as {"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "..."}]}"#;

    /// Reads a key set, a bare list of keys or one key. Keys of other kinds are passed over.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = crawlsight_facts::text::decode_file(bytes);
        let root: Value =
            serde_json::from_str(&text).map_err(|error| format!("it is not JSON: {error}"))?;
        let listed = root.get("keys").unwrap_or(&root);
        let listed = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
        let keys: Vec<_> =
            listed.iter().filter_map(Key::read).take(MAX_KEYS).map(Arc::new).collect();
        if keys.is_empty() {
            return Err("it holds no Ed25519 or RSA public key".into());
        }
        Ok(Self(keys))
    }

    /// The key with this thumbprint or `kid`, unless it had expired by `at`.
    pub fn find(&self, id: &str, at: SystemTime) -> Option<Arc<Key>> {
        let now = at.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let mut current = self.0.iter().filter(|key| key.expires.is_none_or(|end| now <= end));
        current.find(|key| key.thumbprint == id || key.kid.as_deref() == Some(id)).cloned()
    }
}

impl Key {
    fn read(jwk: &Value) -> Option<Self> {
        let text = |name| jwk.get(name)?.as_str();
        let bytes = |name| {
            let url_safe = text(name)?.trim_end_matches('=').replace('+', "-").replace('/', "_");
            Some((URL_SAFE_NO_PAD.decode(&url_safe).ok()?, url_safe))
        };
        let (material, canonical) = match (text("kty")?, text("crv")) {
            ("OKP", Some("Ed25519")) => {
                let (point, x) = bytes("x").filter(|x| x.0.len() == ED25519_PUBLIC_KEY_LEN)?;
                (Material::Ed25519(point), format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{x}"}}"#))
            }
            ("RSA", _) if matches!(text("alg"), None | Some("PS512" | "rsa-pss-sha512")) => {
                let ((modulus, n), (exponent, e)) = (bytes("n")?, bytes("e")?);
                let key = RsaPublicKeyComponents { n: modulus, e: exponent };
                (Material::Rsa(key), format!(r#"{{"e":"{e}","kty":"RSA","n":"{n}"}}"#))
            }
            _ => return None,
        };
        Some(Self {
            thumbprint: URL_SAFE_NO_PAD.encode(digest(&SHA256, canonical.as_bytes())),
            kid: text("kid").map(str::to_owned),
            expires: jwk.get("exp").and_then(Value::as_u64),
            material,
        })
    }

    /// Its name in RFC 9421's registry.
    pub fn algorithm(&self) -> &'static str {
        match self.material {
            Material::Ed25519(_) => "ed25519",
            Material::Rsa(_) => "rsa-pss-sha512",
        }
    }

    pub fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        match &self.material {
            Material::Ed25519(key) => {
                UnparsedPublicKey::new(&ED25519, key).verify(message, signature)
            }
            Material::Rsa(key) => key.verify(&RSA_PSS_2048_8192_SHA512, message, signature),
        }
        .is_ok()
    }
}
