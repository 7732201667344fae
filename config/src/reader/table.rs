//! The macro that declares a table of settings.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use super::{Context, Document, Loaded, Node, Schema, Table};

/// A struct that is read from the keys of one table.
pub(crate) trait Section: Sized {
    fn schema() -> &'static Schema;

    /// A key that is not set takes its value from `base`, if there is one, before its default.
    fn read(table: &Table, base: Option<&Self>) -> Loaded<Self>;
}

/// What an empty table gives.
pub(crate) fn defaults<T: Section>(context: Context) -> Loaded<T> {
    let document = Document::new("", Path::new(""), T::schema(), context);
    Node::root(&document, &DeValue::Table(DeTable::new())).section()
}

/// Declares a struct, and from it the loader, the settings page and the rows of `docs/settings.md`.
///
/// ```text
/// pub struct Audit: Default in "[audit]", then check {
///     /// Its row in the reference.
///     #[key(unset = "the default in words", example = "1m", show = function)]
///     pub field as "key": Duration = "1m" => reader,
/// } derived {
///     pub other: usize = expression,
/// }
/// ```
///
/// - A field needs its type and its reader, which is a function of a [`Node`].
/// - A default is a TOML value, which the reader reads, or Rust in parentheses. With none, an
///   `Option` or a list is empty, a table has its own defaults, and anything else is required.
/// - `example` is suggested after a mistake. Without it, the default or the table's header is.
/// - `show` stands in for the type's own form on the settings page, as a secret needs.
/// - A field with no reader is a [`Section`] whose keys stand in this table.
/// - Keys are read from the top down, and a reader or default may use the fields above it.
/// - `derived` fields have no key. The function after `then` runs last, for checks across keys.
/// - `in "[header]" or "words"` gives the words in which a message says where the keys belong.
macro_rules! table {
    (
        $(#[$attribute:meta])*
        $vis:vis struct $name:ident $(: $default_trait:ident)?
        in $header:literal $(or $place:literal)? $(, then $finish:ident)? {$(
            $(#[doc = $doc:literal])*
            $(#[key(
                $(unset = $unset:literal $(,)?)?
                $(example = $example:tt $(,)?)?
                $(show = $show:expr)?
            )])?
            $field_vis:vis $field:ident $(as $key:literal)?: $type:ty
            $(= $default:tt)? $(=> $read:expr)?,
        )*} $(derived {$(
            $(#[$derived_doc:meta])*
            $derived_vis:vis $derived:ident: $derived_type:ty = $value:expr,
        )*})?
    ) => {
        $(#[$attribute])*
        $vis struct $name {
            $($(#[doc = $doc])* $field_vis $field: $type,)*
            $($($(#[$derived_doc])* $derived_vis $derived: $derived_type,)*)?
        }

        const _: () = {
            use std::sync::LazyLock;

            use serde_json::Value;
            use $crate::reader::{Key, Loaded, Schema, Section, Setting, Table};

            static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
                let keys = [$(table!(@keys $type, $($read)?, Key {
                    name: [$($key,)? stringify!($field)][0],
                    doc: concat!($($doc),*),
                    default: table!(@toml $($default)?),
                    unset: [$($(Some($unset),)?)? None][0],
                    example: [$($(Some(stringify!($example)),)?)? None][0],
                    ..Key::of::<$type>()
                })),*];
                Schema { header: $header, place: [$(Some($place),)? None][0], keys: keys.concat() }
            });

            impl Section for $name {
                fn schema() -> &'static Schema {
                    &SCHEMA
                }

                fn read(table: &Table, base: Option<&Self>) -> Loaded<Self> {
                    $(let $field: $type = table!(
                        @read table, [$($key,)? stringify!($field)][0],
                        base.map(|base| &base.$field), [$($default)?], $($read)?
                    );)*
                    $($(let $derived = $value;)*)?
                    let section = Self { $($field,)* $($($derived,)*)? };
                    $(let mut section = section; $finish(&mut section, table)?;)?
                    Ok(section)
                }
            }

            impl Setting for $name {
                const UNSET: &str = "";
                const TABLE: Option<fn() -> &'static Schema> = Some(Self::schema);

                fn unset() -> Option<Self> {
                    $crate::reader::defaults(Default::default()).ok()
                }

                fn show(&self) -> Value {
                    let mut shown = serde_json::Map::new();
                    $(let value = table!(@show &self.$field, $($($show)?)?);
                    table!(@put shown, [$($key,)? stringify!($field)][0], value, $($read)?);)*
                    shown.into()
                }
            }

            $(impl $default_trait for $name {
                fn default() -> Self {
                    Self::unset().expect("each key has a default that its reader takes")
                }
            })?
        };
    };
    (@keys $type:ty, , $key:expr) => { <$type as Section>::schema().keys.clone() };
    (@keys $type:ty, $read:expr, $key:expr) => { vec![$key] };
    (@toml $(($rust:expr))?) => { None };
    (@toml $toml:tt) => { Some(stringify!($toml)) };
    (@read $table:ident, $key:expr, $base:expr, [], ) => { Section::read($table, $base)? };
    (@read $table:ident, $key:expr, $base:expr, [($rust:expr)], $read:expr) => {
        $table.setting($key, $base.cloned().or_else(|| Some($rust)), $read)?
    };
    (@read $table:ident, $key:expr, $base:expr, [$($toml:tt)?], $read:expr) => {
        $table.setting($key, $base.cloned(), $read)?
    };
    (@show $field:expr, ) => { Setting::show($field) };
    (@show $field:expr, $show:expr) => { $show($field) };
    (@put $shown:ident, $key:expr, $value:ident, ) => {
        $shown.extend($value.as_object().cloned().unwrap_or_default())
    };
    (@put $shown:ident, $key:expr, $value:ident, $read:expr) => {
        $shown.insert($key.to_owned(), $value)
    };
}
pub(crate) use table;
