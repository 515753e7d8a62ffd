//! Visits every subschema, and finds the target of each `$ref` by the rules of the schema's draft.
//!
//! Each `$ref` is then rewritten as a pointer from the root, and the identifiers are dropped. So
//! the validator reaches the same targets as the guide, whichever draft it reads the schema in.

use super::dialect::{self, Draft, Holds};
use super::{SchemaError, uri};
use crate::json::pointer::{self, child};
use crate::sort::sort;
use serde_json::{Map, Value};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// The most bytes of pointers and `$id`s that are made for one schema. One long name with many
/// schemas below it would otherwise multiply.
const MAX_PATH_BYTES: usize = 64 << 20;

/// A standard JSON Schema, and where each of its `$ref`s leads.
pub(crate) struct Resolved {
    pub(crate) json: Value,
    /// It has the keyword [`dialect::CLOSED`] at its root.
    pub(super) is_marked_closed: bool,
    /// The pointer of each target, by the address of the `$ref`'s value. That value is in a map's
    /// own allocation and is never changed, so the address stays the same when `json` moves.
    targets: HashMap<usize, Box<str>>,
}

impl Resolved {
    /// The schema `true`.
    pub(super) fn anything() -> Self {
        Self { json: true.into(), is_marked_closed: false, targets: HashMap::new() }
    }

    pub(super) fn new(mut json: Value) -> Result<Self, SchemaError> {
        if json.is_object() && !super::tools::is_schema(&json) && json["ref"].is_null() {
            let problem = "expected a JSON Schema, but no key is a keyword";
            return Err(SchemaError::invalid("", problem));
        }
        let is_marked_closed = json[dialect::CLOSED] == true;
        let mut resolver = Resolver::default();
        let mut links = resolver.links(&mut json)?;
        // A dynamic reference depends on the resources that lead to it, so those must stay.
        let may_rewrite = !(resolver.has_dynamic_ref && resolver.has_inner_resource);
        if may_rewrite {
            for (path, draft) in &resolver.identified {
                if let Some(Value::Object(map)) = json.pointer_mut(path) {
                    map.retain(|key, _| key != "$anchor" && !draft.id_keywords().contains(&&**key));
                }
            }
            skip_aliases(&json, &mut links);
        }
        let mut targets = HashMap::new();
        let plain = links.into_iter().map(|link| ("$ref", link));
        let dynamic =
            std::mem::take(&mut resolver.dynamic).into_iter().map(|link| ("$dynamicRef", link));
        for (keyword, (path, target)) in plain.chain(dynamic) {
            resolver.spend(target.len())?;
            let Some(reference) = json.pointer_mut(&child(&path, keyword)) else { continue };
            if may_rewrite {
                *reference = uri::fragment(&target).into();
            }
            targets.insert(std::ptr::from_ref(reference).addr(), Box::from(&*target));
        }
        Ok(Self { json, is_marked_closed, targets })
    }

    /// The pointer and the JSON of the target of the `$ref` of `part`, which is inside this schema.
    pub(crate) fn target(&self, part: &Value) -> Option<(&str, &Value)> {
        self.follow(part.get("$ref")?)
    }

    /// The same for the value of a `$ref`, or for where a `$dynamicRef` starts its search.
    pub(super) fn follow(&self, reference: &Value) -> Option<(&str, &Value)> {
        let path = self.targets.get(&std::ptr::from_ref(reference).addr())?;
        Some((path, pointer::get(&self.json, path)?))
    }
}

/// The pointer of each schema that has a `$ref`, and of its target.
type Links = HashMap<Rc<str>, Rc<str>>;

/// Points each `$ref` past the schemas that are nothing but another `$ref`, so that following a
/// chain takes one step. A chain that runs in a circle is left pointing into it.
fn skip_aliases(root: &Value, links: &mut Links) {
    let is_alias = |path: &str| {
        pointer::get(root, path).and_then(Value::as_object).is_some_and(|keys| keys.len() == 1)
    };
    let mut starts: Vec<_> = links.keys().cloned().collect();
    sort(&mut starts);
    let mut followed = HashSet::new();
    for start in starts {
        let (mut chain, mut end) = (Vec::new(), start);
        while let Some(next) = links.get(&end).filter(|_| chain.is_empty() || is_alias(&end)) {
            let is_new = followed.insert(end.clone());
            chain.push(std::mem::replace(&mut end, next.clone()));
            if !is_new {
                break;
            }
        }
        chain.into_iter().for_each(|link| _ = links.insert(link, end.clone()));
    }
}

/// The root, or a subschema with a URI of its own. References inside it are relative to it.
struct Resource {
    uri: String,
    path: String,
    draft: Draft,
    outer: Option<Rc<Resource>>,
}

struct Reference {
    /// The pointer of the schema that has it.
    path: String,
    keyword: &'static str,
    text: String,
    /// The resource that it is relative to, and the one to try if it leads nowhere from there.
    within: [Rc<Resource>; 2],
}

#[derive(Default)]
struct Resolver {
    visited: HashSet<String>,
    path_bytes: usize,
    /// By URI.
    resources: HashMap<String, Rc<Resource>>,
    /// The pointer of each anchor, by its resource's pointer and its name.
    anchors: HashMap<(String, String), String>,
    /// The schemas that have an identifier or an anchor.
    identified: Vec<(String, Draft)>,
    unresolved: Vec<Reference>,
    /// The links of `$dynamicRef`s.
    dynamic: Links,
    has_dynamic_ref: bool,
    has_inner_resource: bool,
}

impl Resolver {
    fn spend(&mut self, bytes: usize) -> Result<(), SchemaError> {
        self.path_bytes += bytes;
        if self.path_bytes > MAX_PATH_BYTES {
            let problem = format!("the paths to its subschemas pass {MAX_PATH_BYTES} bytes in all");
            return Err(SchemaError::invalid("", problem));
        }
        Ok(())
    }

    fn links(&mut self, root: &mut Value) -> Result<Links, SchemaError> {
        let draft = Draft::named(&root["$schema"]).unwrap_or(Draft::Unnamed);
        let file =
            Rc::new(Resource { uri: String::new(), path: String::new(), draft, outer: None });
        self.resources.insert(String::new(), Rc::clone(&file));
        self.visit(root, "", &file)?;
        let mut links = Links::new();
        // A target may be outside every keyword, as in `#/components/schemas/Pet`, and hold more
        // identifiers. So a reference that leads nowhere is tried again after all the others.
        for is_last_try in [false, true] {
            let mut failed = Vec::new();
            while let Some(reference) = self.unresolved.pop() {
                let mut found = self.find(root, &reference, 0, is_last_try);
                if is_last_try && found.is_err() {
                    found = self.find(root, &reference, 1, true).or(found);
                }
                match found {
                    Ok((target, resource)) => {
                        if let Some(schema) = root.pointer_mut(&target) {
                            self.visit(schema, &target, &resource)?;
                        }
                        let links = if reference.keyword == "$ref" {
                            &mut links
                        } else {
                            &mut self.dynamic
                        };
                        links.insert(reference.path.into(), target.into());
                    }
                    Err(error) if is_last_try => return Err(error),
                    Err(_) => failed.push(reference),
                }
            }
            self.unresolved = failed;
        }
        Ok(links)
    }

    /// The target's pointer and resource. Schemas that are pasted into others often keep their
    /// `$id` but share the outer `definitions`, so a fragment `may_escape` a resource that lacks it.
    fn find(
        &mut self,
        root: &Value,
        Reference { path, keyword, text, within }: &Reference,
        base: usize,
        may_escape: bool,
    ) -> Result<(String, Rc<Resource>), SchemaError> {
        let within = &within[base];
        let (document, fragment) = uri::resolve(&within.uri, text);
        let start =
            if document == within.uri { Some(within) } else { self.resources.get(&document) };
        let Some(start) = start.cloned() else {
            return Err(SchemaError::RemoteRef {
                path: child(path, keyword),
                reference: text.clone(),
            });
        };
        self.spend(start.path.len())?;
        let may_escape = may_escape && text.starts_with('#');
        let mut resources = std::iter::successors(Some(&start), |inner| {
            inner.outer.as_ref().filter(|_| may_escape)
        });
        let found = resources.find_map(|resource| {
            let target = if fragment.is_empty() || fragment.starts_with('/') {
                format!("{}{fragment}", resource.path)
            } else {
                self.anchors.get(&(resource.path.clone(), fragment.clone()))?.clone()
            };
            pointer::get(root, &target).map(|_| (target, Rc::clone(resource)))
        });
        found.ok_or_else(|| {
            SchemaError::invalid(child(path, keyword), format!("{text:?} points at nothing"))
        })
    }

    fn visit(
        &mut self,
        schema: &mut Value,
        path: &str,
        outer: &Rc<Resource>,
    ) -> Result<(), SchemaError> {
        self.spend(path.len() + outer.uri.len())?;
        if schema.is_boolean() || !self.visited.insert(path.into()) {
            return Ok(());
        }
        let Value::Object(map) = schema else {
            return Err(SchemaError::invalid(path, "a schema must be an object or a boolean"));
        };
        dialect::standardize(map, path)?;
        let within = self.identify(map, path, outer);
        self.has_dynamic_ref |=
            map.contains_key("$dynamicRef") || map.contains_key("$recursiveRef");
        for keyword in ["$ref", "$dynamicRef"] {
            let Some(Value::String(text)) = map.get(keyword) else { continue };
            // Old drafts ignore an identifier beside a `$ref`, though many validators do not.
            let is_hidden = within.draft.ref_hides_siblings() && !path.is_empty();
            let within = [if is_hidden { outer } else { &within }, &within].map(Rc::clone);
            let (path, text) = (path.into(), text.clone());
            self.unresolved.push(Reference { path, keyword, text, within });
        }
        for (key, value) in map {
            let Some(holds) = Holds::of(key, value) else { continue };
            let path = child(path, key);
            match (holds, value) {
                (Holds::List, Value::Array(items)) => {
                    for (index, item) in items.iter_mut().enumerate() {
                        self.visit(item, &format!("{path}/{index}"), &within)?;
                    }
                }
                (Holds::Named, Value::Object(members)) => {
                    for (name, member) in members {
                        if !(key == "dependencies" && member.is_array()) {
                            self.visit(member, &child(&path, name), &within)?;
                        }
                    }
                }
                (_, value) => self.visit(value, &path, &within)?,
            }
        }
        Ok(())
    }

    /// Records the schema's identifier and anchors, and gives the resource that its keywords are in.
    fn identify(
        &mut self,
        map: &Map<String, Value>,
        path: &str,
        outer: &Rc<Resource>,
    ) -> Rc<Resource> {
        let text = |key: &str| map.get(key).and_then(Value::as_str);
        let draft = map.get("$schema").and_then(Draft::named).unwrap_or(outer.draft);
        let id = draft.id_keywords().iter().find_map(|key| text(key));
        if id.is_some() || map.contains_key("$anchor") {
            self.identified.push((path.into(), draft));
        }
        let (uri, name) = uri::resolve(&outer.uri, id.unwrap_or_default());
        let mut own = Rc::clone(outer);
        if uri != outer.uri {
            own = Rc::new(Resource { uri, path: path.into(), draft, outer: Some(own) });
            self.resources.entry(own.uri.clone()).or_insert_with(|| Rc::clone(&own));
            self.has_inner_resource |= !path.is_empty();
        }
        let names = [Some(&*name), text("$anchor"), text("$dynamicAnchor")];
        for name in names.into_iter().flatten().filter(|name| !name.is_empty()) {
            self.anchors.insert((own.path.clone(), name.into()), path.into());
        }
        // Where no draft is named, `id` is as likely to be a label as a base URI.
        let is_label = draft == Draft::Unnamed && text("$id").is_none() && !path.is_empty();
        if is_label { Rc::clone(outer) } else { own }
    }
}
