//! Prompt templates, into which text is inserted so that it stays text.

use super::PromptKind;
use std::sync::LazyLock;

/// What a prompt is made from: text with `{{name}}` placeholders.
///
/// Each placeholder becomes a fenced block whose fence is longer than any run of backticks in it,
/// and what is inserted is never expanded again. Text between `{{#name}}` and `{{/name}}` is kept
/// only if `name` has a value. Only `{{form}}`, which is one line of quoted keys, has no fence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    pub(super) kind: PromptKind,
    parts: Vec<TemplatePart>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum TemplatePart {
    Text(String),
    Insert(&'static str),
    Open(&'static str),
    Close,
}

/// Why a template was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid template at line {line}: {problem}")]
pub struct TemplateError {
    line: usize,
    problem: String,
}

impl PromptKind {
    /// The text of the built-in template.
    pub fn default_template(self) -> &'static str {
        match self {
            Self::Fill => include_str!("templates/fill.txt"),
            Self::Repair => include_str!("templates/repair.txt"),
            Self::Judge => include_str!("templates/judge.txt"),
            Self::Continue => include_str!("templates/continue.txt"),
        }
    }

    /// The names that a template of this kind may use.
    fn placeholders(self) -> impl Iterator<Item = &'static str> {
        let own: &[_] = match self {
            Self::Fill => {
                &["error", "unknown", "lost", "rest", "feedback", "known", "fields", "form"]
            }
            Self::Repair => {
                &["rules", "violations", "bound", "feedback", "problems", "fields", "form"]
            }
            Self::Judge => &["changes"],
            Self::Continue => {
                &["feedback", "known", "fields", "form", "head", "tail", "last", "begun"]
            }
        };
        let common = ["query", "context", "answers", "tool", "schema", "text", "arguments", "risk"];
        common.into_iter().chain(own.iter().copied())
    }
}

impl Template {
    /// Compiles a template for prompts of this `kind`. Without `{{feedback}}`, the reason why an
    /// earlier reply was refused is added at the end.
    ///
    /// # Errors
    /// If a placeholder is not known or stands inside a fence, or a section is not closed.
    pub fn parse(kind: PromptKind, source: &str) -> Result<Self, TemplateError> {
        let (mut parts, mut section, mut fenced, mut rest) = (Vec::new(), None, false, source);
        let refuse = |rest: &str, problem: String| {
            let line = 1 + source[..source.len() - rest.len()].matches('\n').count();
            Err(TemplateError { line, problem })
        };
        while let Some((text, tag, after)) = next_tag(rest) {
            let lines = text.split('\n').skip(usize::from(rest.len() < source.len()));
            for line in lines.map(str::trim_start) {
                fenced ^= line.starts_with("```") || line.starts_with("~~~");
            }
            let here = &rest[text.len()..];
            let bare = tag.trim_start_matches(['#', '/']);
            let shown = format!("{{{{{tag}}}}}");
            let Some(name) = kind.placeholders().find(|name| *name == bare) else {
                let known = kind.placeholders().collect::<Vec<_>>().join(", ");
                return refuse(here, format!("a {kind} prompt has no {shown}; it has {known}"));
            };
            let part = match (tag.as_bytes()[0], section) {
                (b'#', None) => TemplatePart::Open(name),
                (b'/', Some(open)) if open == name => TemplatePart::Close,
                (b'#' | b'/', _) => {
                    return refuse(here, format!("{shown} is out of place; sections do not nest"));
                }
                _ if fenced => {
                    return refuse(here, format!("{shown} is inside a fence, but brings its own"));
                }
                _ => TemplatePart::Insert(name),
            };
            rest = after;
            if !matches!(part, TemplatePart::Insert(_)) {
                section = section.xor(Some(name));
            }
            parts.extend([TemplatePart::Text(text.into()), part]);
        }
        if let Some(name) = section {
            return refuse("", format!("{{{{#{name}}}}} is not closed"));
        }
        parts.push(TemplatePart::Text(rest.into()));
        if kind != PromptKind::Judge && !parts.contains(&TemplatePart::Insert("feedback")) {
            let label = TemplatePart::Text("\nYour last reply was refused:".into());
            parts.extend([
                TemplatePart::Open("feedback"),
                label,
                TemplatePart::Insert("feedback"),
                TemplatePart::Close,
            ]);
        }
        Ok(Self { kind, parts })
    }

    pub(super) fn built_in(kind: PromptKind) -> &'static Self {
        static ALL: LazyLock<Vec<Template>> = LazyLock::new(|| {
            PromptKind::ALL
                .iter()
                .map(|kind| Template::parse_own(*kind, kind.default_template()))
                .collect()
        });
        &ALL[kind as usize]
    }

    /// The template of the message that comes before a prefill.
    pub(super) fn before_prefill() -> &'static Self {
        static ONE: LazyLock<Template> = LazyLock::new(|| {
            Template::parse_own(PromptKind::Fill, include_str!("templates/prefill.txt"))
        });
        &ONE
    }

    fn parse_own(kind: PromptKind, source: &str) -> Self {
        Self::parse(kind, source).expect("the built-in templates are valid")
    }

    /// Whether it inserts the placeholder `name`.
    pub(super) fn has(&self, name: &'static str) -> bool {
        self.parts.contains(&TemplatePart::Insert(name))
    }

    /// `value` gives a placeholder's text, which is empty if it has none.
    pub(super) fn render(&self, value: impl Fn(&str) -> String) -> String {
        let (mut out, mut skipping, mut ends_line) = (String::new(), false, false);
        for part in &self.parts {
            match part {
                TemplatePart::Open(name) => skipping = value(name).is_empty(),
                TemplatePart::Close => skipping = false,
                _ if skipping => {}
                // A tag on a line of its own leaves no blank line.
                TemplatePart::Text(text)
                    if ends_line && (out.is_empty() || out.ends_with('\n')) =>
                {
                    out.push_str(text.strip_prefix('\n').unwrap_or(text));
                }
                TemplatePart::Text(text) => out.push_str(text),
                // A model that sees its reply in a fence spends tokens on one.
                TemplatePart::Insert("form") => out.extend([&value("form"), "\n"]),
                TemplatePart::Insert(name) => push_fenced(&mut out, &value(name)),
            }
            ends_line = !matches!(part, TemplatePart::Text(_));
        }
        out
    }
}

/// The text before the next `{{word}}`, the word, and the text after it. Other braces are text.
fn next_tag(source: &str) -> Option<(&str, &str, &str)> {
    memchr::memchr_iter(b'{', source.as_bytes()).find_map(|start| {
        let inside = source[start..].strip_prefix("{{")?;
        let end = inside.find(|c: char| !(c.is_ascii_alphanumeric() || "_#/ ".contains(c)))?;
        let (tag, after) = (inside[..end].trim(), inside[end..].strip_prefix("}}")?);
        (!tag.is_empty()).then_some((&source[..start], tag, after))
    })
}

fn push_fenced(out: &mut String, text: &str) {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    if !(out.is_empty() || out.ends_with('\n')) {
        out.push('\n');
    }
    out.extend([&fence, "\n", text, "\n", &fence, "\n"]);
}
