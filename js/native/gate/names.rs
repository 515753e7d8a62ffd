//! The names in the library's reports, as TypeScript's unions. Only a test calls this.

use crate::io::Io;
use json_suture::{check, recover, stream};

/// Writes the declaration of each union.
#[unsafe(no_mangle)]
extern "C" fn names(io: &mut Io, len: usize) {
    io.run(len, |_, out| {
        macro_rules! write_names {
            ($($name:ident = $enum:ty,)+) => {$(
                let names = Vec::from_iter(<$enum>::ALL.iter().map(|name| format!("\"{name}\"")));
                out.string(&format!("export type {} = {};\n", stringify!($name), names.join(" | ")));
            )+};
        }
        write_names! {
            Cut = json_suture::Cut,
            ErrorKind = json_suture::ErrorKind,
            Family = json_suture::Family,
            InferredBy = json_suture::InferredBy,
            Reason = json_suture::Reason,
            RepairKind = json_suture::RepairKind,
            Status = json_suture::Status,
            Cause = stream::Cause,
            Ending = stream::Ending,
            FailureKind = stream::FailureKind,
            Format = stream::Format,
            Source = stream::Source,
            ViolationKind = stream::ViolationKind,
            DefectClass = check::Class,
            DefectKind = check::DefectKind,
            Formats = check::Formats,
            Risk = check::Risk,
            ConcernKind = recover::ConcernKind,
            Decision = recover::Decision,
            Role = recover::Role,
            PromptKind = recover::PromptKind,
        }
        Ok(())
    });
}
