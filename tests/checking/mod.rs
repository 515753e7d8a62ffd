//! More tests of `check`, by subject.

mod bounds;
mod tool_lists;

use json_suture::check::Checked;

fn paths(checked: &Checked) -> Vec<&str> {
    checked.defects().iter().map(|defect| &*defect.path).collect()
}
