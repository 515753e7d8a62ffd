//! `Schema`, and whatever else can stand for one.

use crate::convert::{bytes, import};
use crate::error::{SchemaError, bad_schema};
use crate::memory;
use pyo3::prelude::*;

/// A compiled JSON Schema, tool definition, Pydantic model or list of tools.
#[pyclass(frozen, module = "json_suture")]
pub struct Schema {
    inner: json_suture::Schema,
    /// What it was compiled from, for pickling.
    source: (Vec<u8>, Option<String>),
}

#[pymethods]
impl Schema {
    #[new]
    #[pyo3(signature = (definition, tool=None))]
    fn new(definition: &Bound<'_, PyAny>, tool: Option<String>) -> PyResult<Self> {
        let (mut inner, mut source) = match definition.cast::<Self>() {
            Ok(compiled) => (compiled.get().inner.clone(), compiled.get().source.clone()),
            Err(_) => {
                let json = import!(definition.py(), "_convert", "schema_json")?;
                let json = json.call1((definition,))?;
                let json = bytes(&json)?;
                memory::for_values(&json)?;
                let json = json.into_owned();
                (json_suture::Schema::parse(&json).map_err(bad_schema)?, (json, None))
            }
        };
        if let Some(name) = tool {
            inner = inner.tool(&name).map_err(bad_schema)?;
            source.1 = Some(name);
        }
        Ok(Self { inner, source })
    }

    /// The names of the tools. A bare schema has none.
    #[getter]
    fn tools(&self) -> Vec<&str> {
        self.inner.tools().iter().filter_map(json_suture::Schema::name).collect()
    }

    fn __getnewargs__(&self) -> (&[u8], Option<&str>) {
        (&self.source.0, self.source.1.as_deref())
    }
}

/// The schema that the arguments `schema` and `tool` ask for.
pub fn chosen(
    schema: Option<&Bound<'_, PyAny>>,
    tool: Option<&str>,
) -> PyResult<Option<json_suture::Schema>> {
    let Some(schema) = schema else {
        return tool.map_or(Ok(None), |_| Err(SchemaError::new_err("tool needs a schema")));
    };
    let compiled = match schema.cast::<Schema>() {
        Ok(compiled) => compiled.clone(),
        Err(_) => import!(schema.py(), "_convert", "compiled")?.call1((schema,))?.cast_into()?,
    };
    let all = &compiled.get().inner;
    tool.map_or_else(|| Ok(all.clone()), |name| all.tool(name)).map(Some).map_err(bad_schema)
}
