//! More tests of `check`, by subject.

mod bounds;
mod closedness;
mod references;
mod tool_lists;

use json_suture::check::Checked;

fn paths(checked: &Checked) -> Vec<&str> {
    checked.defects().iter().map(|defect| &*defect.path).collect()
}
