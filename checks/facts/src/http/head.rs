//! What is needed of a reply's head before its body is read.

use http::{HeaderMap, HeaderValue};

/// A copy to keep. Each value of a plain clone would keep the whole buffer that it was read into.
pub fn detached(headers: &HeaderMap) -> HeaderMap {
    let mut headers = headers.clone();
    for value in headers.values_mut() {
        if let Ok(copy) = HeaderValue::from_bytes(value.as_bytes()) {
            *value = copy;
        }
    }
    headers
}
