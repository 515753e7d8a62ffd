//! A stable sort that is compiled only once.
//!
//! It is the standard sort, which is otherwise compiled again for each type and order. That took a
//! fifteenth of the library's build, and 11 KB of the npm package's gzipped core. For the same reason
//! the layers up to `stream`, which are in that core, fill a B-tree with `extend`: `collect` sorts.

use std::cmp::Ordering;

#[inline]
pub(crate) fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

#[inline]
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    // Most lists are short and in order already, and those need no memory.
    if !items.is_sorted_by(|a, b| compare(a, b).is_le()) {
        let swaps = swaps(items.len(), &|a, b| compare(&items[a], &items[b]));
        swaps.into_iter().for_each(|(a, b)| items.swap(a, b));
    }
}

/// The swaps that sort `len` items, which are compared by their places.
#[inline(never)]
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources = Vec::from_iter(0..len);
    // Ties go by place, so the smaller, unstable sort will do.
    sources.sort_unstable_by(|a, b| compare(*a, *b).then(a.cmp(b)));
    let mut swaps = Vec::new();
    // Each cycle of the permutation is followed once. A place that is done is its own source.
    for start in 0..len {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start || source == at {
                break;
            }
            swaps.push((at, source));
            at = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorting_is_stable() {
        for len in 0..=5 {
            for digits in 0..5usize.pow(len) {
                let keys = (0..len).map(|at| (digits / 5usize.pow(at) % 5, at));
                let (mut items, mut wanted) = (Vec::from_iter(keys.clone()), Vec::from_iter(keys));
                sort_by(&mut items, |a, b| a.0.cmp(&b.0));
                wanted.sort();
                assert_eq!(items, wanted);
            }
        }
    }
}
