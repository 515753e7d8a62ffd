//! Inputs and timing shared by the benches.

// Each bench uses only some of them.
#![allow(dead_code)]

pub mod calls;
pub mod completion;
pub mod documents;
pub mod race;
pub mod rng;
pub mod tools;

use std::path::{Path, PathBuf};

/// The text of `file`, in the directory that the environment variable `var` names, where it must be.
/// Without the variable it is looked for in `usual`, from the project's root.
pub fn read_data(var: &str, usual: &str, file: &str) -> Option<String> {
    let named = std::env::var_os(var).map(PathBuf::from);
    let path =
        named.as_ref().unwrap_or(&Path::new(env!("CARGO_MANIFEST_DIR")).join(usual)).join(file);
    match std::fs::read_to_string(&path) {
        Err(error) if named.is_some() => panic!("{var}: cannot read {}: {error}", path.display()),
        text => text.ok(),
    }
}
