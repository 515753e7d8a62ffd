//! Failures, as the exceptions that `src/errors.ts` makes of them.

use crate::io::Output;

pub enum Error {
    Repair(json_suture::Error),
    /// The name of an exception's class, and its message.
    Other(&'static str, String),
}

impl Error {
    #[cfg(not(feature = "lite"))]
    pub fn argument(message: impl std::fmt::Display) -> Self {
        Self::Other("TypeError", message.to_string())
    }

    pub fn write(&self, out: &mut Output) {
        match self {
            Self::Repair(error) => {
                out.string("RepairError");
                out.string(&error.report());
            }
            Self::Other(class, message) => {
                out.string(class);
                out.string(message);
            }
        }
    }
}

impl From<json_suture::Error> for Error {
    fn from(error: json_suture::Error) -> Self {
        Self::Repair(error)
    }
}

impl From<json_suture::SchemaError> for Error {
    fn from(error: json_suture::SchemaError) -> Self {
        Self::Other("SchemaError", error.to_string())
    }
}
