//! Takes the rest of a text out of a Markdown fence, although the text may have fences of its own.

/// A reply that has a fence in it.
pub(super) struct FencedReply<'a> {
    /// What stands before the fence.
    pub(super) before: &'a str,
    mark: &'a str,
    /// Everything after the line that opens it.
    pub(super) inside: &'a str,
}

/// The text in a fence.
pub(super) struct FenceBody<'a> {
    pub(super) text: &'a str,
    /// What stands after the fence.
    pub(super) after: &'a str,
    pub(super) is_closed: bool,
    /// The fence could also end somewhere else.
    pub(super) is_unclear: bool,
}

/// The run of backticks or tildes that `line` starts with, and the language after it.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let language = line.trim_start_matches(line.chars().next().filter(|c| matches!(c, '`' | '~'))?);
    let mark = &line[..line.len() - language.len()];
    (mark.len() >= 3 && !language.contains('`')).then_some((mark, language))
}

/// Each line that is a fence: where it starts, its mark and its language.
fn fences(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    let lines = text
        .split_inclusive('\n')
        .scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)));
    lines.filter_map(|(at, line)| fence(line).map(|(mark, language)| (at, mark, language)))
}

impl<'a> FencedReply<'a> {
    pub(super) fn find(reply: &'a str) -> Option<Self> {
        let (at, mark, _) = fences(reply).next()?;
        let inside = reply[at..].split_once('\n').map_or("", |(_, inside)| inside);
        Some(Self { before: &reply[..at], mark, inside })
    }

    /// The body, whose first `repeated` bytes are the end of `received`. A reply that `is_cut` is
    /// taken to its end.
    pub(super) fn body(&self, received: &str, repeated: usize, is_cut: bool) -> FenceBody<'a> {
        let joined = [received, &self.inside[repeated..]].concat();
        // The first bare fence that ends no block of the text's own is the closing one.
        let (mut in_block, mut ends) = (false, Vec::new());
        for (at, _, language) in fences(&joined).filter(|(_, mark, _)| mark.starts_with(self.mark))
        {
            let is_new = at >= received.len() && language.is_empty();
            if is_new && (!in_block || !ends.is_empty()) {
                ends.push(at - received.len() + repeated);
            }
            in_block = !in_block;
        }
        let at_very_end = self.inside[repeated..]
            .trim_end()
            .strip_suffix(self.mark)
            .map(|text| repeated + text.len());
        let Some(end) = ends.last().copied().or(at_very_end).filter(|_| !is_cut) else {
            return FenceBody {
                text: self.inside,
                after: "",
                is_closed: false,
                is_unclear: !ends.is_empty(),
            };
        };
        // The fence needs a line break before it, which a text of many lines has of its own.
        let (text, after) = self.inside.split_at(end);
        let after = after.trim().trim_start_matches(['`', '~']);
        let bare = text.strip_suffix('\n').filter(|bare| bare.len() >= repeated);
        let is_added =
            |bare: &&str| bare.ends_with('\n') || !received.contains('\n') && !bare.contains('\n');
        // With no end found, the last fence may as well close a block of the text's own.
        let may_close_own = ends.is_empty() && text.ends_with('\n');
        // After `Run this:`, it more likely opens one.
        let may_open_own = !after.is_empty() && text.trim_end().ends_with([':', '：']);
        let is_unclear = ends.len() > 1 || may_close_own || may_open_own;
        FenceBody {
            text: bare.filter(is_added).unwrap_or(text),
            after,
            is_closed: true,
            is_unclear,
        }
    }
}
