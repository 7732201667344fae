//! What a setting's type decides: its value when it is not set, and its form on the settings page.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::Schema;
use super::values::format_duration;

/// Stands where a secret is set.
pub const HIDDEN: &str = "(hidden)";

pub(crate) trait Setting: Sized {
    /// What the reference gives as the default of a key that declares none.
    const UNSET: &str = "required";
    /// The keys within it, if it is a table or a list of tables.
    const TABLE: Option<fn() -> &'static Schema> = None;

    /// `None` makes a key with no default a required one.
    fn unset() -> Option<Self> {
        None
    }

    fn show(&self) -> Value;
}

macro_rules! scalars {
    ($($($type:ty),+ => |$it:ident| $shown:expr;)*) => {$($(
        impl Setting for $type {
            fn show(&self) -> Value {
                let $it = self;
                $shown.into()
            }
        }
    )+)*};
}

scalars! {
    bool, usize, f64 => |it| *it;
    String, url::Url, SocketAddr, ipnet::IpNet, http::HeaderName => |it| it.to_string();
    PathBuf => |it| it.display().to_string();
    Duration => |it| format_duration(*it);
    SystemTime => |it| format_time(*it);
}

macro_rules! containers {
    ($($type:ty => |$it:ident| $shown:expr;)*) => {$(
        impl<T: Setting> Setting for $type {
            const UNSET: &str = "none";
            const TABLE: Option<fn() -> &'static Schema> = T::TABLE;

            fn unset() -> Option<Self> {
                Some(Self::default())
            }

            fn show(&self) -> Value {
                let $it = self;
                $shown
            }
        }
    )*};
}

containers! {
    Option<T> => |it| it.as_ref().map(T::show).into();
    Vec<T> => |it| it.iter().map(T::show).collect();
    BTreeMap<String, T> => |it| it.iter().map(|(key, value)| (key, value.show())).collect();
}

/// Gives each variant of an enum its word in the settings.
macro_rules! words {
    ($type:ty { $($word:literal => $variant:ident),+ $(,)? }) => {
        impl $type {
            pub const ALL: [Self; Self::WORDS.len()] = [$(Self::$variant),+];
            pub const WORDS: [(&str, Self); [$($word),+].len()] = [$(($word, Self::$variant)),+];

            /// As the settings spell it.
            pub fn label(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl $crate::reader::Setting for $type {
            fn show(&self) -> serde_json::Value {
                self.label().into()
            }
        }
    };
}
pub(crate) use words;

/// For paths and URLs, whose query or user may hold a key.
pub(crate) fn hide_query(setting: &impl Setting) -> Value {
    fn hide(value: &Value) -> Value {
        let text = match value {
            Value::Array(items) => return items.iter().map(hide).collect(),
            Value::String(text) => text,
            _ => return value.clone(),
        };
        let mut url = url::Url::parse(text).ok().filter(|it| it.authority().contains('@'));
        url.as_mut().map(|url| url.set_password(None).and_then(|()| url.set_username("hidden")));
        let text = url.as_ref().map_or(text.as_str(), url::Url::as_str);
        text.split_once('?').map_or_else(|| text.into(), |(it, _)| format!("{it}?{HIDDEN}").into())
    }
    hide(&setting.show())
}

/// RFC 3339 ends with the year 9999.
fn format_time(time: SystemTime) -> String {
    let last = SystemTime::UNIX_EPOCH + Duration::from_secs(253_402_300_799);
    humantime::format_rfc3339_seconds(time.clamp(SystemTime::UNIX_EPOCH, last)).to_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_url_is_shown_without_its_user_password_and_query() {
        let shown = super::hide_query(&String::from("http://ann:s3cret@a.example/r.json?key=1"));
        assert_eq!(shown, "http://hidden@a.example/r.json?(hidden)");
    }
}
