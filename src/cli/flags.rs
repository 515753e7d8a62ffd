//! Flags that several subcommands share, and the library options they stand for.

use clap::ValueEnum;
use json_suture::{Cut, Options, Status};

use crate::size::Size;

#[derive(clap::Args)]
#[command(next_help_heading = "Recovery")]
pub struct RecoveryFlags {
    /// What a cut string or number becomes; it is reported either way
    #[arg(long, value_name = "MODE", value_enum, default_value_t = CutMode::Null)]
    cut: CutMode,

    /// The producer finished: a last number is whole, and closers were only forgotten
    #[arg(long)]
    ended: bool,

    /// Fill in the schema's defaults; the status is then `guessed` at best
    #[arg(long)]
    use_defaults: bool,

    /// Accept cuts only, and fail on any other damage
    #[arg(long)]
    strict: bool,

    /// Give up to N alternative completions, where several enum members or keys fit
    #[arg(long, value_name = "N")]
    pub proposals: Option<usize>,
}

impl RecoveryFlags {
    pub fn apply(&self, options: Options) -> Options {
        options
            .cut(self.cut.into())
            .ended(self.ended)
            .use_defaults(self.use_defaults)
            .strict(self.strict)
            .proposals(self.proposals.unwrap_or(0))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CutMode {
    Null,
    Keep,
    Drop,
}

impl From<CutMode> for Cut {
    fn from(mode: CutMode) -> Self {
        match mode {
            CutMode::Null => Self::Null,
            CutMode::Keep => Self::Keep,
            CutMode::Drop => Self::Drop,
        }
    }
}

/// A value of `--require`.
#[derive(Clone, Copy, ValueEnum)]
pub enum Required {
    Intact,
    Repaired,
    Guessed,
    Partial,
}

impl From<Required> for Status {
    fn from(required: Required) -> Self {
        match required {
            Required::Intact => Self::Intact,
            Required::Repaired => Self::Repaired,
            Required::Guessed => Self::Guessed,
            Required::Partial => Self::Partial,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Refuse deeper nesting
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_MAX_DEPTH)]
    max_depth: usize,

    /// Refuse a larger document; sizes are in bytes, or K, M or G
    #[arg(long, value_name = "SIZE", default_value_t = Size(Options::DEFAULT_MAX_SIZE))]
    pub max_size: Size,
}

impl LimitFlags {
    pub fn apply(&self, options: Options) -> Options {
        options.max_depth(self.max_depth).max_size(self.max_size.0)
    }
}
