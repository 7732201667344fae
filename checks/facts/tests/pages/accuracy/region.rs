//! Where an element of a saved page stands, by its own and its ancestors' start tags.
//!
//! Regular expressions say so, and not the parser under test.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    /// Consent notices, adverts, dialogs and placeholders. Losing them is no difference.
    Furniture,
    /// Menus, headers, footers, side bars, comments, forms and what is hidden.
    Margin,
    MainText,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a pattern")
}

static FURNITURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)^<(dialog|button)|\b(id|class|role)=["']?([^"'>]*[ _-])?(cookie|consent|gdpr|modal|popup|dialog["' ]|promo[^t]|advert|ads?[ "'_-]|newsletter|sponsored|placeholder|loading)"#,
    )
});
static MARGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)^<(nav|header|footer|aside|form|a)\b| hidden[ =>]|display: ?none|\b(id|class|role)=["']?[^"'>]*(nav|menu|header|footer|sidebar|comment|related|breadcrumb|complementary|contentinfo|banner)"#,
    )
});
static MAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)<main\b|role=["']?main"#));

impl Region {
    pub fn of(source: &Source, element: &Range<usize>) -> Self {
        let own = source.live(element).find('>').map_or(0, |end| end + 1);
        Self::at(source, element.start + own)
    }

    pub fn at(source: &Source, place: usize) -> Self {
        let tags = source.ancestors(place);
        let main = tags.iter().rposition(|tag| MAIN.is_match(tag));
        let tags = &tags[main.map_or(0, |depth| depth + 1)..];
        if tags.iter().any(|tag| FURNITURE.is_match(tag)) {
            Self::Furniture
        } else if tags.iter().any(|tag| MARGIN.is_match(tag))
            || main.is_none() && MAIN.is_match(source.live(&(0..source.html.len())))
        {
            Self::Margin
        } else {
            Self::MainText
        }
    }
}
