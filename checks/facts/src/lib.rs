//! One reply in, facts out, with no I/O and no clock. It knows nothing of a grade.
//!
//! A folder imports only those before it: `text`, `http`, `outcome`, `page`, `parity`, `formats`.

pub mod formats;
pub mod http;
pub mod outcome;
pub mod page;
pub mod parity;
pub mod text;

pub use self::http::body::Capture;
pub use self::http::gap::Gap;
pub use self::http::kind::BodyKind;
pub use self::http::reply::Reply;
pub use self::outcome::answer::{Answer, Persona, Refusal, Treatment};
pub use self::page::Page;
pub use self::parity::trial::Trial;
