//! The WebAssembly side of the npm package. `src/native.ts` is the only caller.
//!
//! The interface is written by hand, so that building needs no tool but Cargo and a call costs
//! little more than its copies. Each export takes the instance's [`io::Io`], which holds the input
//! that JavaScript wrote and receives the answer. Other objects cross as the address of a `Box`,
//! which JavaScript hands back to a `*_free` export once.
//!
//! The crate is built once for each of the package's modules, with that module's feature.

mod count;
mod error;
mod integers;
mod io;
#[cfg(not(feature = "lite"))]
mod settings;

#[cfg(any(feature = "core", feature = "lite"))]
mod changes;
#[cfg(not(any(feature = "gate", feature = "lite")))]
#[cfg_attr(feature = "fetch", allow(dead_code, reason = "an exchange has no config"))]
mod config;
#[cfg(feature = "decoder")]
mod decoder;
#[cfg(feature = "fetch")]
mod finish;
#[cfg(feature = "gate")]
mod gate;
#[cfg(feature = "lite")]
mod lite;
#[cfg(feature = "core")]
mod live;
#[cfg(feature = "core")]
mod paths;
#[cfg(any(feature = "core", feature = "gate"))]
mod recovery;
#[cfg(feature = "core")]
mod repair;
