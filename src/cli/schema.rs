//! The schema flags, and loading what they name.

use std::path::{Path, PathBuf};

use clap::ValueHint;

use crate::cli::json_file::JsonFile;
use crate::cli::outcome::Stop;
use crate::cli::size::Size;
use crate::schema::{Schema, SchemaError};

const LIMIT_FLAG: &str = "--max-schema-size";

#[derive(clap::Args)]
#[command(next_help_heading = "Schema")]
pub struct SchemaFlags {
    /// A JSON Schema, a tool definition, or a list of tool definitions
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    schema: Option<PathBuf>,

    /// The tool to use from that list
    #[arg(long, value_name = "NAME", requires = "schema")]
    tool: Option<String>,

    /// Refuse a larger schema
    #[arg(long, value_name = "SIZE", default_value_t = Size(Schema::DEFAULT_MAX_SIZE))]
    max_schema_size: Size,
}

/// A compiled `--schema` file.
pub struct Loaded {
    /// Everything in the file.
    pub file: Schema,
    /// The tool that `--tool` names, or else the same as `file`.
    pub chosen: Schema,
}

impl SchemaFlags {
    /// The file that `--schema` names.
    #[cfg(feature = "logs")]
    pub fn path(&self) -> Option<&Path> {
        self.schema.as_deref()
    }

    /// Reads and compiles `--schema`, if it was given.
    pub fn load(&self) -> Result<Option<Loaded>, Stop> {
        let load = |path| load(path, self.tool.as_deref(), self.max_schema_size);
        self.schema.as_deref().map(load).transpose()
    }

    /// Compiles a schema that came with the input, under the same limit.
    pub fn compile(&self, json: &str) -> Result<Schema, String> {
        Schema::parse_with_limit(json, self.max_schema_size.0).map_err(|error| match error {
            SchemaError::TooLarge { .. } => format!("{error} (see {LIMIT_FLAG})"),
            _ => error.to_string(),
        })
    }
}

/// Reads and compiles a schema file, and picks `tool` from it.
pub fn load(path: &Path, tool: Option<&str>, max_size: Size) -> Result<Loaded, Stop> {
    let reader = JsonFile { role: "schema", max_size: max_size.0, limit_flag: LIMIT_FLAG };
    let refuse = |error| reader.refuse(path, error);
    // The reader has checked the size, and mending may have made the text longer.
    let file = Schema::parse_with_limit(reader.read(path)?, usize::MAX).map_err(refuse)?;
    let chosen = tool.map_or(Ok(file.clone()), |name| file.tool(name)).map_err(refuse)?;
    Ok(Loaded { file, chosen })
}
