//! Chooses among the readings of text where the machine is stuck. Nothing here changes any state.
//!
//! Take `{"tip": "Press "Save" first"}`. After `"Press "`, the quote either closed the string or is
//! text. [`search`] follows both readings over the loose tokens ahead, and adds up what [`costs`]
//! charges for each repair. The first needs a comma, a colon and two quotes, and the second only
//! pays for one unescaped quotation. So the second wins, and by so much that it is no guess.
//!
//! To add a kind of damage between tokens, add its token to `token`, and a row to [`costs::ROWS`].

pub(super) mod beam;
mod between;
pub(super) mod costs;
pub(super) mod place;
pub(super) mod quotes;
mod search;
pub(super) mod shape;
