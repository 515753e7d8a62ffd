//! The schema flags, and loading what they name.

use std::path::PathBuf;

use clap::ValueHint;
use json_suture::{Schema, SchemaError};

use crate::cli::json_file::JsonFile;
use crate::cli::outcome::Stop;
use crate::cli::size::Size;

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
    /// Reads and compiles `--schema`, if it was given.
    pub fn load(&self) -> Result<Option<Loaded>, Stop> {
        let Some(path) = &self.schema else {
            return Ok(None);
        };
        let kind =
            JsonFile { role: "schema", max_size: self.max_schema_size.0, limit_flag: LIMIT_FLAG };
        let json = kind.read(path)?;
        // Mending can lengthen a file that was within the limit.
        let file = Schema::parse_with_limit(&json, kind.max_size.max(json.len()))
            .map_err(|error| kind.refuse(path, describe(&error)))?;
        let chosen = match &self.tool {
            Some(name) => file.tool(name).map_err(|error| kind.refuse(path, error))?,
            None => file.clone(),
        };
        Ok(Some(Loaded { file, chosen }))
    }

    /// Compiles a schema that came with the input, under the same limit.
    pub fn compile(&self, json: &str) -> Result<Schema, String> {
        Schema::parse_with_limit(json, self.max_schema_size.0).map_err(|error| describe(&error))
    }
}

fn describe(error: &SchemaError) -> String {
    match error {
        SchemaError::TooLarge { .. } => format!("{error} (see {LIMIT_FLAG})"),
        _ => error.to_string(),
    }
}
