//! `json_suture._native`: converts arguments and results. Every verdict is the library's.

mod check;
mod convert;
mod decoder;
mod error;
mod growing;
mod lines;
mod live;
mod logs;
mod mirror;
mod options;
mod recover;
mod recovery;
mod schema;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        check::Checker,
        decoder::Decoder,
        lines::{SplitReader, recover_lines},
        live::Live,
        logs::{LogOptions, LogRecord, Records},
        recover::Session,
        recovery::{Recovery, loads, repair, repair_all},
        schema::Schema,
    };

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
