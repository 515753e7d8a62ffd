//! Schema guidance, over generated schemas and their instances.

use super::parser::{assert_sound, assert_well_formed};
use json_suture::damage::arbitrary::{Result, Unstructured};
use json_suture::damage::{Document, Instances, seeded_bytes};
use json_suture::{Cut, Options, Schema};
use serde_json::{Map, Value, json};
use std::cell::RefCell;
use std::collections::HashMap;

/// Several begin others, so that a cut key or member has more than one ending.
const NAMES: &[&str] = &["a", "ab", "abc", "b", "kind", "é", "😀", "a/b", "\"", ""];
const INTEGERS: &[i64] = &[0, 1, 2, 9, 10, 12, 19, 20, 99, 100, 125, 1250, -1, -5, -10, -120];

/// How many compiled schemas are kept.
const KEPT: usize = 4096;

thread_local! {
    /// Compiling takes far longer than a check, and most mutants have the schema of their parent.
    static COMPILED: RefCell<HashMap<u32, Option<(Schema, Instances)>>> = RefCell::default();
}

/// At every cut of an instance, what its schema adds is right. Says whether there was an instance.
pub fn guidance(data: &[u8]) -> bool {
    let u = &mut Unstructured::new(data);
    let seed: u32 = u.arbitrary().unwrap();
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() == KEPT {
            compiled.clear();
        }
        let Some((schema, instances)) = compiled.entry(seed).or_insert_with(|| compile(seed))
        else {
            return false;
        };
        let cut = [Cut::Null, Cut::Keep, Cut::Drop][data.len() % 3];
        instances.generate(u).map(|instance| assert_guided(schema, &instance, cut)).is_ok()
    })
}

/// The schema of a seed, unless no instance of it is found.
fn compile(seed: u32) -> Option<(Schema, Instances)> {
    // The fewer the bytes, the smaller the schema.
    let dice = seeded_bytes(seed.into(), 8 + seed as usize % 64);
    let mut json = schema(&mut Unstructured::new(&dice));
    // Half are read as a type's schema, under which more is inferred.
    json["x-suture-closed"] = dice[dice.len() - 1].is_multiple_of(2).into();
    let schema = Schema::from_value(&json).unwrap_or_else(|error| panic!("{error}: {json}"));
    let instances = Instances::new(&schema).unwrap_or_else(|error| panic!("{error}: {json}"));
    instances.generate(&mut Unstructured::new(&dice)).is_ok().then_some((schema, instances))
}

pub fn assert_guided(schema: &Schema, instance: &Document, cut: Cut) {
    let options = Options::new().schema(schema.clone()).cut(cut).proposals(2);
    assert_sound(instance, &options, &|| format!(" under {}", schema.as_json().unwrap()));
    // A default may be wrong, so only the form of that result can be checked.
    let half = &instance.text().as_bytes()[..instance.text().len() / 2];
    assert_well_formed(half, &options.use_defaults(true).repair(half));
}

/// A schema for a tool's arguments.
pub fn schema(u: &mut Unstructured<'_>) -> Value {
    let whole = |u: &mut Unstructured<'_>| -> Result<Value> {
        let mut root = if u.ratio(3, 4)? { object(u, 0)? } else { branches(u, 0, object)? };
        // A reference is only ever below a member or an item, so no cycle is empty.
        root["$defs"] = json!({"shared": object(u, 2)?});
        Ok(root)
    };
    whole(u).unwrap()
}

fn name(u: &mut Unstructured<'_>) -> Result<&'static str> {
    u.choose(NAMES).copied()
}

fn constant(u: &mut Unstructured<'_>) -> Result<Value> {
    Ok(match u.choose_index(10)? {
        0..5 => name(u)?.into(),
        5..8 => (*u.choose(INTEGERS)?).into(),
        8 => u.choose(&[json!(null), json!(true), json!(false), json!(1.5), json!(1.25)])?.clone(),
        _ => u.choose(&[json!([]), json!([1, 2]), json!({}), json!({"a": 1})])?.clone(),
    })
}

fn several<T>(
    u: &mut Unstructured<'_>,
    most: usize,
    mut each: impl FnMut(&mut Unstructured<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    (0..u.int_in_range(1..=most)?).map(|_| each(u)).collect()
}

fn names(u: &mut Unstructured<'_>) -> Result<Value> {
    let distinct: std::collections::BTreeSet<_> = several(u, 2, name)?.into_iter().collect();
    Ok(json!(distinct))
}

fn any(u: &mut Unstructured<'_>, depth: usize) -> Result<Value> {
    Ok(match u.choose_index(if depth < 3 { 18 } else { 10 })? {
        0 => json!({"type": u.choose(&["string", "boolean", "null", "number"])?}),
        1 => json!({"const": constant(u)?}),
        2 | 3 => {
            let mut members = several(u, 4, constant)?;
            members.sort_by_key(Value::to_string);
            members.dedup();
            json!({"enum": members})
        }
        4..7 => {
            let types = [json!("integer"), json!(["integer", "null"]), json!("number")];
            let mut schema = json!({"type": u.choose(&types)?});
            let keywords = ["maximum", "minimum", "exclusiveMaximum", "exclusiveMinimum"];
            for keyword in several(u, 2, |u| u.choose(&keywords))? {
                schema[keyword] =
                    (*u.choose(INTEGERS)? as f64 + *u.choose(&[0.0, 0.0, 0.5])?).into();
            }
            schema
        }
        7 => json!({"type": "string", "maxLength": u.choose_index(5)?}),
        8 => json!({"type": "string", "format": u.choose(&["date", "date-time", "uuid", "ipv4"])?}),
        9 => u.choose(&[json!(true), json!({}), json!({"type": "integer", "default": 3})])?.clone(),
        10..13 => object(u, depth + 1)?,
        13 | 14 => array(u, depth + 1)?,
        15 => json!({"$ref": u.choose(&["#/$defs/shared", "#"])?}),
        16 => branches(u, depth + 1, any)?,
        _ => branches(u, depth + 1, object)?,
    })
}

fn branches(
    u: &mut Unstructured<'_>,
    depth: usize,
    each: fn(&mut Unstructured<'_>, usize) -> Result<Value>,
) -> Result<Value> {
    let mut schema = if u.ratio(3, 4)? { json!({}) } else { each(u, depth + 1)? };
    if schema.is_object() {
        let keyword = u.choose(&["anyOf", "oneOf", "allOf"])?;
        schema[keyword] = several(u, 3, |u| each(u, depth + 1))?.into();
    }
    Ok(schema)
}

fn array(u: &mut Unstructured<'_>, depth: usize) -> Result<Value> {
    let mut schema = json!({"type": "array", "items": any(u, depth)?});
    for _ in 0..u.choose_index(3)? {
        match u.choose_index(5)? {
            0 => schema["maxItems"] = u.choose_index(4)?.into(),
            1 => schema["minItems"] = u.choose_index(3)?.into(),
            2 => schema["prefixItems"] = several(u, 2, |u| any(u, depth))?.into(),
            3 => schema["items"] = false.into(),
            _ => schema["contains"] = any(u, depth + 1)?,
        }
    }
    Ok(schema)
}

fn object(u: &mut Unstructured<'_>, depth: usize) -> Result<Value> {
    let members = several(u, 3, |u| Ok((name(u)?.to_string(), any(u, depth)?)))?;
    let properties: Map<_, _> = members.into_iter().collect();
    let required: Vec<_> = properties.keys().filter(|_| u.ratio(1, 2).unwrap_or(false)).collect();
    let mut schema = json!({"type": "object", "properties": properties, "required": required});
    for _ in 0..u.choose_index(3)? {
        match u.choose_index(10)? {
            0..3 => schema["additionalProperties"] = false.into(),
            3 => schema["additionalProperties"] = any(u, depth + 1)?,
            4 => schema["patternProperties"] = json!({"^a.?$": any(u, depth + 1)?}),
            5 => schema["dependentRequired"] = json!({name(u)?: names(u)?}),
            6 => schema["required"] = names(u)?,
            7 => schema["unevaluatedProperties"] = u.arbitrary::<bool>()?.into(),
            8 => schema["not"] = json!({"required": names(u)?}),
            _ => {
                schema["if"] = json!({"required": [name(u)?]});
                schema[u.choose(&["then", "else"])?] =
                    json!({"properties": {name(u)?: any(u, depth + 1)?}});
            }
        }
    }
    Ok(schema)
}
