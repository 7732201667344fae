//! Links, and the options of a filter box.

/// In a filter box, `target` is the option's value.
#[derive(Clone)]
pub struct Link {
    pub label: String,
    pub target: String,
    pub is_current: bool,
}

impl Link {
    pub fn new(label: impl Into<String>, target: impl Into<String>, is_current: bool) -> Self {
        Self { label: label.into(), target: target.into(), is_current }
    }

    /// `all` names the empty value. A chosen value that is not among the others is added, so that
    /// the box always says what the list is narrowed to.
    pub fn options<'a>(
        all: &str,
        values: impl IntoIterator<Item = &'a str>,
        chosen: &str,
    ) -> Vec<Self> {
        let named = values.into_iter().map(|value| Self::new(value, value, value == chosen));
        let mut options: Vec<_> =
            [Self::new(all, "", chosen.is_empty())].into_iter().chain(named).collect();
        if !options.iter().any(|option| option.is_current) {
            options.push(Self::new(chosen, chosen, true));
        }
        options
    }
}

/// Keys with no value are left out.
pub fn with_query(path: &str, pairs: &[(&str, &str)]) -> String {
    let given = pairs.iter().filter(|(_, value)| !value.is_empty());
    match url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish() {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}
