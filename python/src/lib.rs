//! `json_suture._native`: converts arguments and results. Every verdict is the library's.

mod check;
mod convert;
mod decoder;
mod error;
mod finish;
mod fuzz;
mod growing;
mod interrupt;
mod lazy;
mod lines;
mod live;
mod log_record;
mod logs;
mod memory;
mod mirror;
mod objects;
mod options;
mod recover;
mod recovery;
mod schema;
mod shortcut;
mod strings;

// Nothing is tested without the GIL, and `mirror` relies on reference counts that need it.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        check::Checker,
        decoder::Decoder,
        finish::{Exchange, FinishOutcome, Finisher},
        fuzz::{Damaged, Harness, Instances},
        fuzz::{fuzz_chunks, fuzz_cross_over, fuzz_document, fuzz_judge, fuzz_mutate},
        lines::{SplitCarry, SplitReader},
        live::Live,
        log_record::LogRecord,
        logs::{LogOptions, Records},
        recover::Session,
        recovery::{Recovery, loads, repair, repair_all},
        schema::Schema,
    };

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        crate::recovery::add_shortcuts(module)
    }

    /// Runs the `suture` command, and gives its exit status.
    #[pyo3::pyfunction]
    fn run_command(py: pyo3::Python<'_>, args: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| json_suture::cli::run(args))
    }

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
