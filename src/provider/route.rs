//! Which call a header or a piece belongs to.
//!
//! In a regular reply, its index or id says so. The rest is for servers that leave those out, reuse
//! them or change them. A piece whose call is not certain is *parked* until the reply has ended.
//!
//! An irregular reply is read without a concern where it has only one reading:
//!
//! | If a server | Then |
//! |---|---|
//! | Leaves out or reuses `index` | A new id with a name starts a call. Pieces go by their id, their index or the only tool that they fit |
//! | Changes the id in mid-call, or sends the name in parts | It is one call, and `start` comes again with the whole name |
//! | Sends `{}` first, or the arguments after the stop reason | The later pieces are the arguments |
//! | Resends all the arguments so far, or sends them twice | They are read once, as `repaired`, or as `guessed` if there is another reading |
//! | Sends `partialArgs` out of order | They are sorted. A gap or a conflict makes the call `partial` |

use super::concern::Concern;
use super::protocol::Fault;
use super::reply::{CallParts, ReplyState};
use super::slot::Slot;
use super::update::Source;
use crate::call::JsonPrefix;
use crate::json::Json;
use crate::schema::{Schema, Subschemas};
use std::collections::{BTreeMap, BTreeSet};

fn differs(old: &Option<String>, new: Option<&str>) -> bool {
    old.as_deref().zip(new).is_some_and(|(old, new)| old != new)
}

/// A missing index matches any.
fn is_at(slot: &Slot, position: Option<usize>) -> bool {
    position.is_none() || slot.position.is_none() || slot.position == position
}

impl ReplyState {
    /// An entry of a chat stream, which may be a header, a piece or both. It `is_whole` unless the
    /// input ended in it.
    pub(super) fn delta(
        &mut self,
        source: Source,
        choice: usize,
        is_whole: bool,
        parts: CallParts<'_>,
    ) {
        let (id, name, position) = (parts.id.word(), parts.name.word(), parts.position);
        let at = match (id.as_deref(), name.as_deref()) {
            (None, _) if !is_whole && position.is_none() => {
                parts.arguments.exists().then(|| self.unnamed(choice, true)).flatten()
            }
            (None, None) => self.home_at(source, choice, position),
            (Some(id), None) => {
                self.home_of_id(choice, id, parts).or_else(|| self.open(source, choice))
            }
            (id, Some(name)) => {
                self.home_of_header(choice, id, name, parts).or_else(|| self.open(source, choice))
            }
        };
        self.extend(at, parts);
    }

    /// A piece of the arguments of the call that the provider numbered `position`, if there is a piece.
    pub(super) fn piece_at(&mut self, position: Option<usize>, piece: Json<'_>) {
        let at = match position {
            _ if !piece.exists() => return,
            None if self.event_is_cut => self.unnamed(0, true),
            _ => self.home_at(Source::Call, 0, position),
        };
        self.extend(at, CallParts::piece(piece, position));
    }

    /// Opens a call whose arguments follow in pieces. An object that comes with its start only holds
    /// their place.
    pub(super) fn start_call(&mut self, source: Source, parts: CallParts<'_>) {
        let first = parts.arguments;
        let parts = if first.is_container() { parts.without_arguments() } else { parts };
        let latest = self.find(0, |slot| slot.position == parts.position);
        let found = latest.filter(|at| {
            let slot = &self.slots[*at];
            let is_again =
                slot.head.id.is_some() && slot.head.id.as_deref() == parts.id.word().as_deref();
            slot.head.name.is_none() && !slot.is_contested
                || is_again && slot.is_blank() && !slot.has_ended
        });
        if found.is_some_and(|at| !self.slots[at].is_blank()) {
            self.fault(Fault::PieceOutOfOrder);
        }
        let at = found.or_else(|| self.open(source, 0));
        // Only the header says who runs the call, and a piece may have come before it.
        at.into_iter().for_each(|at| self.slots[at].head.source = source);
        self.extend(at, parts);
        if let Some(at) = at.filter(|_| first.is_container() && first.text.contains('"')) {
            self.slots[at].placeholder = first.text.into();
        }
    }

    /// Ends the call that the provider numbered `position`, if that is a call.
    pub(super) fn end_call(&mut self, position: Option<usize>) -> Option<&mut Slot> {
        self.has_block_ends = true;
        let at = self.find(0, |slot| position.is_none() || slot.position == position)?;
        self.slots[at].has_ended |= !self.event_is_cut;
        Some(&mut self.slots[at])
    }

    /// The call that a piece with no id and no index belongs to: the latest. If the event was `cut`,
    /// it may have been about to name one, so it belongs to the only unfinished call or a new one.
    pub(super) fn unnamed(&mut self, choice: usize, cut: bool) -> Option<usize> {
        let found = self.find(choice, |slot| !cut || slot.is_unfinished());
        let rivals = self.slots.iter().filter(|slot| slot.is_call() && slot.is_unfinished());
        if cut && rivals.count() > 1 {
            self.bad_event("was cut before it said which call it is for");
            return None;
        }
        found.or_else(|| self.open(Source::Call, choice))
    }

    /// The home of a piece that has at most an index.
    fn home_at(&mut self, source: Source, choice: usize, position: Option<usize>) -> Option<usize> {
        let found = self.find(choice, |slot| is_at(slot, position));
        let waits = |slot: &Slot| {
            slot.head.choice == choice && slot.awaits_pieces() && is_at(slot, position)
        };
        let is_contested =
            found.is_some_and(|at| waits(&self.slots[at]) && self.slots[..at].iter().any(waits));
        if found.is_some() && !is_contested {
            return found;
        }
        let has_siblings = self.find(choice, |_| true).is_some();
        let at = self.open(source, choice)?;
        let slot = &mut self.slots[at];
        (slot.is_parked, slot.is_contested) = (has_siblings && !self.event_is_cut, is_contested);
        Some(at)
    }

    /// The home of a piece that has an id. Some servers make up a new one for each piece.
    fn home_of_id(&self, choice: usize, id: &str, parts: CallParts<'_>) -> Option<usize> {
        let has_id = |slot: &Slot| slot.head.id.as_deref() == Some(id);
        let goes_on = |at: &usize| {
            let slot = &self.slots[*at];
            let is_empty = parts.arguments.body().is_none_or(str::is_empty);
            slot.head.id.is_none() || slot.may_grow() || is_empty && parts.position.is_some()
        };
        self.find(choice, |slot| has_id(slot) && is_at(slot, parts.position))
            .or_else(|| self.find(choice, has_id))
            .or_else(|| self.find(choice, |slot| is_at(slot, parts.position)).filter(goes_on))
    }

    /// The call that an entry with a name goes on with, unless it starts a new one.
    fn home_of_header(
        &mut self,
        choice: usize,
        id: Option<&str>,
        name: &str,
        parts: CallParts<'_>,
    ) -> Option<usize> {
        let here = |slot: &Slot| is_at(slot, parts.position);
        let at = self
            .find(choice, |slot| here(slot) && id.is_some() && slot.head.id.as_deref() == id)
            .or_else(|| self.find(choice, here))?;
        let slot = &self.slots[at];
        let has_new_id = differs(&slot.head.id, id);
        let Some(own) = slot.head.name.as_deref() else {
            let is_home = !has_new_id && !slot.is_contested;
            if is_home && slot.is_parked && !slot.is_blank() {
                self.fault(Fault::PieceOutOfOrder);
            }
            return is_home.then_some(at);
        };
        let piece = parts.arguments.to_text();
        let starts_arguments = piece.trim_ascii_start().starts_with('{');
        let is_midway = slot.is_unfinished() && !slot.is_blank();
        if own == name {
            return (!has_new_id || is_midway && !piece.is_empty() && !starts_arguments)
                .then_some(at);
        }
        // The name is the rest of the first, the whole of which that was the start, or another call's.
        let joined = [own, name].concat();
        let tools = self.out.options.schema.as_ref().map_or(&[][..], Schema::tools);
        let names = || tools.iter().filter_map(Schema::name);
        let is_tool = |name: &str| names().any(|tool| tool == name);
        let joins = names().any(|tool| tool.starts_with(&joined));
        let is_rest = joins && !is_tool(name);
        let has_grown = name.starts_with(own) && !joins;
        let is_another = has_new_id
            || !slot.may_grow() && (starts_arguments || is_tool(name) || slot.head.id.is_none())
            || id.is_none() && !is_midway && !joins && !has_grown && is_tool(own) && is_tool(name);
        if is_another && !is_rest {
            return None;
        }
        let may_be_another = is_tool(own) && is_tool(name) || slot.head.id.is_none() && !joins;
        let is_same_call = id.is_some() && has_grown;
        let whole = if has_grown { name.into() } else { joined };
        self.slots[at].rename(whole, &mut self.out);
        if may_be_another && !is_same_call {
            self.fault(Fault::ChangedName);
        }
        Some(at)
    }

    /// Gives the parked pieces of a reply's `slots` to their calls, now that all headers are known.
    pub(super) fn settle_homes(&mut self, slots: &mut Vec<Slot>) {
        slots.retain(|slot| !(slot.is_parked && slot.is_blank()));
        let choices: BTreeSet<_> =
            slots.iter().filter(|slot| slot.is_parked).map(|slot| slot.head.choice).collect();
        for choice in choices {
            let places = |is_parked| -> Vec<usize> {
                let fits = |slot: &Slot| {
                    slot.is_call() && slot.head.choice == choice && slot.is_parked == is_parked
                };
                (0..slots.len()).filter(|at| fits(&slots[*at])).collect()
            };
            let (calls, parked) = (places(false), places(true));
            let in_order = homes_in_order(slots, &calls, &parked);
            for (number, at) in parked.into_iter().enumerate() {
                let home = match &in_order {
                    Some(homes) => Some(homes[number]),
                    None => self.home_by_schema(&slots[..=at]),
                };
                slots[at].is_parked = home.is_some();
                let (text, pieces) = (std::mem::take(&mut slots[at].text), slots[at].pieces);
                let home = &mut slots[home.unwrap_or(at)];
                home.replace(&text, &mut self.out);
                home.pieces = pieces;
            }
        }
        slots.retain(|slot| !slot.is_parked);
        withdraw_abandoned(slots);
    }

    /// The home of the last of `slots`, for whose index several calls were waiting. It is the
    /// latest of them, and certainly so only if no other's tool has such arguments.
    fn home_by_schema(&mut self, slots: &[Slot]) -> Option<usize> {
        let (piece, calls) = slots.split_last().filter(|(piece, _)| piece.is_contested)?;
        let waits = |at: &usize| {
            let call = &calls[*at];
            call.head.choice == piece.head.choice
                && call.awaits_pieces()
                && is_at(call, piece.position)
        };
        let mut waiting = (0..calls.len()).rev().filter(waits);
        let home = waiting.next()?;
        let prefix = JsonPrefix::read(&piece.text);
        let fits = |at: usize| {
            let tools = self.out.options.schema.as_ref();
            let tool = tools.and_then(|tools| tools.arguments_of(calls[at].head.name.as_deref()));
            let members = Subschemas::of(tool.as_ref());
            prefix.root().members().all(|(key, _)| members.admits(&key))
        };
        if piece.text.trim_ascii() != "{}" && waiting.any(fits) {
            self.fault(Fault::AmbiguousPiece);
        }
        Some(home)
    }
}

/// Some servers give every header the same index, and number only the pieces. If that is so, the
/// call that each of the `parked` pieces has the number of.
fn homes_in_order(slots: &[Slot], calls: &[usize], parked: &[usize]) -> Option<Vec<usize>> {
    let first = slots[*calls.first()?].position?;
    let home = |at: &usize| calls.get(slots[*at].position?.checked_sub(first)?).copied();
    let homes: Vec<_> = parked.iter().map(home).collect::<Option<_>>()?;
    let is_so = calls.iter().all(|at| slots[*at].position == Some(first))
        && parked.iter().any(|at| !slots[*at].is_contested)
        && homes.iter().all(|at| slots[*at].is_blank())
        && homes.iter().collect::<BTreeSet<_>>().len() == homes.len();
    is_so.then_some(homes)
}

/// Withdraws each call whose index another took before it was whole.
fn withdraw_abandoned(slots: &mut [Slot]) {
    let mut later = BTreeMap::new();
    for slot in slots.iter_mut().rev().filter(|slot| slot.head.source == Source::Call) {
        let own = (slot.head.name.clone(), slot.is_blank());
        let Some((name, is_blank)) = later.insert((slot.head.choice, slot.position), own) else {
            continue;
        };
        let is_abandoned = match slot.is_blank() {
            true => name == slot.head.name && !is_blank,
            false => slot.is_unfinished(),
        };
        if is_abandoned && !slot.has_ended && slot.item.is_none() {
            slot.withdraw(Concern::ABANDONED);
        }
    }
}
