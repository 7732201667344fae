//! Language tags (BCP 47).

use super::LazyRegex;

/// RFC 5646 section 2.1, less the primary subtags of four to eight letters: none is registered,
/// and they would admit `english`.
static TAG: LazyRegex = LazyRegex::new(
    r"(?x) ^ (
            [a-z]{2,3} (-[a-z]{3}){0,3}
            (-[a-z]{4})?
            (-([a-z]{2} | [0-9]{3}))?
            (-([a-z0-9]{5,8} | [0-9][a-z0-9]{3}))*
            (-[0-9a-wyz] (-[a-z0-9]{2,8})+)*
            (-x (-[a-z0-9]{1,8})+)?
          | x (-[a-z0-9]{1,8})+
        ) $",
);

/// Whether a tag has the shape of one. Its subtags are not looked up in the registry.
pub fn is_well_formed(tag: &str) -> bool {
    TAG.is_match(&tag.to_ascii_lowercase())
}
