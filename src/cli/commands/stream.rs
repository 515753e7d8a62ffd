//! `suture stream`.

use crate::outcome::Outcome;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> Outcome {
    unimplemented!()
}
