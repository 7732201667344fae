//! The keys of each table, for suggestions and for the reference.

use super::Setting;

pub(crate) struct Schema {
    /// Such as `[[site.log]]`, where `NAME` stands for any key. Empty for the top of the file.
    pub header: &'static str,
    /// Where its keys go, if a message should not say "under" and its header.
    pub place: Option<&'static str>,
    pub keys: Vec<Key>,
}

#[derive(Clone)]
#[cfg_attr(not(test), expect(dead_code, reason = "only the reference reads the words"))]
pub(crate) struct Key {
    pub name: &'static str,
    pub doc: &'static str,
    /// In TOML.
    pub default: Option<&'static str>,
    /// The default in words, which the reference prefers.
    pub unset: Option<&'static str>,
    /// What the reference says when there is neither.
    pub unset_by_type: &'static str,
    /// In TOML.
    pub example: Option<&'static str>,
    pub table: Option<fn() -> &'static Schema>,
}

impl Key {
    /// What follows from the type alone.
    pub fn of<T: Setting>() -> Self {
        let (unset_by_type, table) = (T::UNSET, T::TABLE);
        Self { name: "", doc: "", default: None, unset: None, unset_by_type, example: None, table }
    }

    /// A line that sets it, ready to paste.
    pub fn example(&self) -> String {
        match (self.example.or(self.default), self.table) {
            // A date is several tokens to Rust, so it is declared in parentheses.
            (Some(value), _) => format!("{} = {}", self.name, value.trim_matches(['(', ')'])),
            (None, Some(table)) => table().header.replace("NAME", self.name),
            (None, None) => format!("{} = ...", self.name),
        }
    }
}

impl Schema {
    /// The dotted name.
    pub fn name(&self) -> &'static str {
        self.header.trim_matches(['[', ']'])
    }

    pub fn key(&self, name: &str) -> Option<&Key> {
        self.keys.iter().find(|key| key.name == name)
    }

    /// This table and those within it, each once.
    pub fn tables(&self) -> Vec<&Self> {
        let inner = self.keys.iter().filter_map(|key| key.table).flat_map(|it| it().tables());
        let mut tables: Vec<_> = [self].into_iter().chain(inner).collect();
        tables.dedup_by_key(|table| table.header);
        tables
    }

    /// Where a key of any of those tables goes.
    pub fn places_of(&self, key: &str) -> Option<String> {
        let homes = self.tables().into_iter().filter(|table| table.key(key).is_some());
        let place = |it: &Self| it.place.map_or(format!("under {}", it.header), str::to_owned);
        let places: Vec<_> = homes.map(place).collect();
        (!places.is_empty()).then(|| places.join(" or "))
    }
}
