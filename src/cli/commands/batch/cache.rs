//! Compiles each distinct schema of a batch once, in bounded memory.

use std::collections::HashMap;

const MAX_ENTRIES: usize = 4096;
const MAX_BYTES: usize = 32 << 20;

/// Compiled schemas, and the errors of bad ones, by their text.
pub struct SchemaCache<T> {
    entries: HashMap<Box<str>, Result<T, String>>,
    bytes: usize,
}

impl<T> Default for SchemaCache<T> {
    fn default() -> Self {
        Self { entries: HashMap::new(), bytes: 0 }
    }
}

impl<T: Clone> SchemaCache<T> {
    pub fn get(
        &mut self,
        json: &str,
        compile: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, String> {
        if let Some(known) = self.entries.get(json) {
            return known.clone();
        }
        // Starting afresh costs one more compilation per schema in use, and needs no bookkeeping on hits.
        if self.entries.len() == MAX_ENTRIES || self.bytes + json.len() > MAX_BYTES {
            *self = Self::default();
        }
        self.bytes += json.len();
        self.entries.entry(json.into()).or_insert_with(compile).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Schema;

    #[test]
    fn compiles_once_and_stays_bounded() {
        let mut cache = SchemaCache::default();
        let mut compiled = 0;
        for n in 0..MAX_ENTRIES * 2 {
            let json = format!(r#"{{"type":"string","maxLength":{n}}}"#);
            for _ in 0..2 {
                let schema = cache.get(&json, || {
                    compiled += 1;
                    Schema::parse(&json).map_err(|error| error.to_string())
                });
                assert!(schema.is_ok());
            }
            assert!(cache.entries.len() <= MAX_ENTRIES);
        }
        assert_eq!(compiled, MAX_ENTRIES * 2);
    }
}
