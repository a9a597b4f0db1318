//! What the debugger needs to show maps and variants.

use super::content::Form;
use super::hash::StringHash;
use super::map::VariantMap;
use super::variant::Variant;
use crate::{Local, Result, Scope, Value};
use std::collections::HashMap;

impl Variant {
    /// The variant that a value is. Unlike a conversion, this makes none.
    pub(crate) fn find(s: &mut Scope<'_>, value: Local<'_>) -> Option<Variant> {
        s.is_a::<Form>(value).ok().filter(|is| *is).and_then(|_| s.read(value).ok())
    }
}

impl VariantMap {
    /// The keys, as values to index the map with. A map has only their hashes, and any string with
    /// such a hash is that key. So a key is a word of `text` if one fits, and otherwise a number.
    pub(crate) fn spelled_keys(&self, s: &mut Scope<'_>, text: &[u8]) -> Result<Vec<Value>> {
        let words = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        let strings = text.split(|byte| b"\"'\n".contains(byte));
        let names = strings.chain(words).chain([&b"TimeStep"[..]]).filter(|name| !name.is_empty());
        let names: HashMap<_, _> = names.map(|name| (StringHash::new(name), name)).collect();
        let spell = |key: StringHash| match names.get(&key) {
            Some(name) => Value::String(name.to_vec()),
            None => Value::Number(key.value().into()),
        };
        Ok(self.keys(s)?.into_iter().map(spell).collect())
    }
}
