//! The places in a call's arguments that were not received as they stand.

use super::Checked;
use crate::complete::{Inferred, Open, Recovery, Repair};
use crate::json::pointer;
use serde::Serialize;
use serde_json::value::RawValue;

/// What a [`Recovery`] lists beside its unknown values, for a call. Paths are into the arguments,
/// whatever envelope or string those came in.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Places {
    /// The values that were forced.
    pub inferred: Vec<Inferred>,
    /// The containers that may have had more in them.
    pub open: Vec<Open>,
    /// The repairs. One to the text around the arguments is at the root.
    pub repairs: Vec<Repair>,
    /// The other values in the text.
    pub others: Vec<Box<RawValue>>,
    /// Whether any list, that of the unknown values too, leaves entries out.
    pub unlisted: bool,
}

impl Places {
    /// `arguments` is where those are in `recovery`, unless they are quoted there.
    fn add(&mut self, recovery: &Recovery, arguments: Option<&str>) {
        self.repairs.extend(recovery.repairs().iter().map(|repair| {
            let prefix = arguments.filter(|prefix| pointer::within(&repair.path, prefix));
            let path = prefix.map_or("", |prefix| &repair.path[prefix.len()..]);
            Repair { path: path.into(), ..repair.clone() }
        }));
        let others = recovery.others().iter().cloned();
        self.others.extend(others.flat_map(RawValue::from_string));
        let counts = recovery.counts();
        self.unlisted |= counts.unknown > recovery.unknown().len()
            || counts.inferred > recovery.inferred().len()
            || counts.open > recovery.open().len()
            || counts.repairs > recovery.repairs().len()
            || counts.others > recovery.others().len();
    }
}

impl Checked {
    /// What was inferred, left open or repaired in the call as it came.
    pub fn places(&self) -> Places {
        let Ok(received) = &self.received else { return Places::default() };
        let (inferred, open) = (received.inferred(), received.gaps.open.clone());
        let mut places = Places { inferred, open, ..Places::default() };
        if received.inner.is_some() {
            places.add(&received.recovery, None);
        }
        places.add(received.innermost(), Some(&received.prefix));
        places
    }
}
