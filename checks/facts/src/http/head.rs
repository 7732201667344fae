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

/// Whether a `Content-Type`, in lower case, is that of something read as a page.
pub fn labels_a_page(content_type: &str) -> bool {
    ["html", "markdown", "text/plain"].iter().any(|word| content_type.contains(word))
}
