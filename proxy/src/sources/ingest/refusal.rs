//! Why a batch is not taken.

use http::StatusCode;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("no site of that name has [site.ingest]. Send to /ingest/SITE")]
    NoSite,
    #[error("the token is missing or wrong. Send it as `Authorization: Bearer TOKEN`")]
    Unauthorized,
    #[error(
        "the batch is over {0} bytes. Send smaller ones, or raise `max_batch` in [site.ingest]"
    )]
    TooLarge(usize),
    #[error("the batch's Content-Encoding is unknown. Send it plain, or with gzip or zstd")]
    UnknownCoding,
    #[error("the batch cannot be read: {0}")]
    Unreadable(&'static str),
    #[error("the batch did not arrive in time. Send it again")]
    Slow,
    #[error("the batch cannot be taken now: {0}. Send it again")]
    Busy(&'static str),
}

impl Refusal {
    pub const LABELS: [&str; 4] = ["unauthorized", "too_large", "unreadable", "busy"];

    pub fn label(&self) -> &'static str {
        match self {
            Self::NoSite | Self::Unauthorized => "unauthorized",
            Self::TooLarge(_) => "too_large",
            Self::UnknownCoding | Self::Unreadable(_) | Self::Slow => "unreadable",
            Self::Busy(_) => "busy",
        }
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Self::NoSite => StatusCode::NOT_FOUND,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::UnknownCoding => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::Unreadable(_) => StatusCode::BAD_REQUEST,
            Self::Slow => StatusCode::REQUEST_TIMEOUT,
            Self::Busy(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}
