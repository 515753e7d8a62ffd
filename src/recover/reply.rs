//! What a model answered.

use crate::provider::Ending;

/// A model's answer to a [`Prompt`](super::Prompt). A string converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Reply {
    pub(super) text: String,
    pub(super) ending: Ending,
    pub(super) model: Option<String>,
    pub(super) follows_prefill: bool,
    pub(crate) output_tokens: Option<usize>,
}

impl Reply {
    /// Says that the model was stopped, as by a token limit. A string or a list that the reply
    /// leaves unfinished is then continued, and JSON that looks whole is reviewed at best.
    pub fn cut(self, cut: bool) -> Self {
        self.ending(if cut { Ending::Cut } else { Ending::Finished })
    }

    /// Says how the reply ended, where [`cut`](Self::cut) is not enough. Nothing from a reply that
    /// `Failed` is executed, and neither is raw text with no stop reason, which is `Dropped`.
    pub fn ending(mut self, ending: Ending) -> Self {
        self.ending = ending;
        self
    }

    /// Says that the prompt's `text` was sent, and not its prefill.
    pub fn without_prefill(mut self) -> Self {
        self.follows_prefill = false;
        self
    }

    /// Whether the provider says that the model was stopped before its end.
    pub(super) fn is_cut(&self) -> bool {
        !matches!(self.ending, Ending::Finished | Ending::Dropped)
    }

    /// Names the model, for the audit record.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.model = Some(model.into());
        self
    }

    /// The model's text.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self {
            text,
            ending: Ending::Finished,
            model: None,
            follows_prefill: true,
            output_tokens: None,
        }
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
