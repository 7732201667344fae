//! Values that are worked out once and kept by their type, so that their holder need not name them.

use std::any::{Any, TypeId};
use std::sync::OnceLock;

use crate::Reply;

/// What [`Reply::derived`] can read from a reply. Replies with the same body may share it.
pub trait Derived: Sized + Send + Sync + 'static {
    type Error: Clone + Send + Sync;

    fn read(reply: &Reply) -> Result<Self, Self::Error>;
}

/// One value of each type. It is a list that only grows, so it can lend a value without a lock.
#[derive(Debug, Default)]
pub struct TypeCache(OnceLock<Box<Entry>>);

#[derive(Debug)]
struct Entry {
    key: TypeId,
    value: OnceLock<Box<dyn Any + Send + Sync>>,
    rest: TypeCache,
}

impl TypeCache {
    pub fn get<T: Any>(&self) -> Option<&T> {
        let mut entries = std::iter::successors(self.0.get(), |entry| entry.rest.0.get());
        entries.find_map(|entry| entry.value.get()?.downcast_ref())
    }

    /// `make` may ask this cache for other types.
    pub fn get_or_init<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        let key = TypeId::of::<T>();
        let empty = || Box::new(Entry { key, value: OnceLock::new(), rest: Self::default() });
        let mut entry = self.0.get_or_init(empty);
        while entry.key != key {
            entry = entry.rest.0.get_or_init(empty);
        }
        let value = entry.value.get_or_init(|| Box::new(make()));
        value.downcast_ref().expect("an entry holds the type of its key")
    }
}

/// A copy starts empty, and works out again what it is asked for.
impl Clone for TypeCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[cfg(test)]
mod tests {
    use super::TypeCache;

    #[test]
    fn each_type_is_made_once_and_may_rest_on_another() {
        let cache = TypeCache::default();
        assert_eq!(cache.get::<u8>(), None);
        assert_eq!(*cache.get_or_init(|| u16::from(*cache.get_or_init(|| 1_u8)) + 1), 2);
        assert_eq!(*cache.get_or_init(|| 9_u8), 1);
        assert_eq!(cache.get::<u16>(), Some(&2));
        assert_eq!(cache.clone().get::<u16>(), None);
    }
}
