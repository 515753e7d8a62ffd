//! Finishes a cut reply in the model's own conversation.
#![allow(dead_code, reason = "under construction")]

pub(crate) mod flaw;
pub(crate) mod seam;
