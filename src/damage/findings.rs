//! What a run of the harness found.

use super::damaged::Shown;
use super::{Document, Fault};
use std::fmt;

/// One [`Fault`]: how many inputs had it, and the smallest that was found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What was wrong.
    pub fault: Fault,
    /// How many of the inputs had this fault.
    pub count: usize,
    /// The smallest failing input.
    pub input: Vec<u8>,
    /// The lengths of its chunks, if it fails only when it is split.
    pub chunks: Vec<usize>,
    /// The document that it came from.
    pub original: Document,
    /// What the function gave, unless it refused or panicked.
    pub output: Option<Vec<u8>>,
    /// The message of its panic.
    pub panic: Option<String>,
    /// The JSON Pointer of the place that is wrong.
    pub path: String,
}

impl Finding {
    /// Takes the example of `other`, and says so, if it is a smaller one of the same fault.
    pub(super) fn improve(&mut self, other: Self) -> bool {
        let size = |finding: &Self| (finding.input.len(), finding.original.text().len());
        let better = other.fault == self.fault && size(&other) < size(self);
        if better {
            *self = Self { count: self.count, ..other };
        }
        better
    }
}

/// One line, with the bytes as Rust literals.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.fault, self.count, Shown(&self.input))?;
        if !self.chunks.is_empty() {
            write!(f, " in chunks of {:?}", self.chunks)?;
        }
        match (&self.output, &self.panic) {
            (Some(output), _) => write!(f, " gave {}", Shown(output))?,
            (_, Some(message)) => write!(f, " panicked with {message:?}")?,
            _ => f.write_str(" gave nothing")?,
        }
        if !self.path.is_empty() {
            write!(f, ", at {:?}", self.path)?;
        }
        write!(f, "; the original is {:?}", self.original)
    }
}

/// The result of a run of the [`Harness`](super::Harness). It displays each smallest failing input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Findings {
    inputs: usize,
    failed: usize,
    pub(super) list: Vec<Finding>,
}

impl Findings {
    /// Counts one input, with its faults.
    pub(super) fn add(&mut self, faults: Vec<Finding>) {
        self.inputs += 1;
        self.failed += usize::from(!faults.is_empty());
        for finding in faults {
            match self.list.binary_search_by_key(&finding.fault, |known| known.fault) {
                Ok(index) => {
                    self.list[index].count += 1;
                    self.list[index].improve(finding);
                }
                Err(index) => self.list.insert(index, finding),
            }
        }
    }

    /// Whether there were inputs, and none had a fault.
    pub fn passed(&self) -> bool {
        self.inputs > 0 && self.failed == 0
    }

    /// How many inputs were tried, not counting their chunkings or the search for smaller ones.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// How many of them had any fault.
    pub fn failed(&self) -> usize {
        self.failed
    }

    /// The faults that were found, the gravest first.
    pub fn all(&self) -> &[Finding] {
        &self.list
    }

    /// The finding of one fault, if any input had it.
    pub fn get(&self, fault: Fault) -> Option<&Finding> {
        self.list.iter().find(|finding| finding.fault == fault)
    }

    /// A Markdown table with a row for each named run, and a column for each fault that any of
    /// them had. Figures are shares of the row's inputs, and one input can have several faults.
    pub fn table(rows: &[(&str, &Self)]) -> String {
        let is_found = |fault: &&Fault| rows.iter().any(|(_, row)| row.get(**fault).is_some());
        let faults = Fault::ALL.iter().filter(is_found);
        let names = faults.clone().map(|fault| fault.as_str());
        let head = ["", "inputs", "no fault"].into_iter().chain(names).map(String::from);
        let mut lines: Vec<Vec<String>> = vec![head.collect()];
        for (name, row) in rows {
            let counts = faults.clone().map(|fault| row.get(*fault).map_or(0, |found| found.count));
            let shares = [row.inputs - row.failed].into_iter().chain(counts).map(|n| row.share(n));
            let cells = [name.to_string(), row.inputs.to_string()].into_iter().chain(shares);
            lines.push(cells.collect());
        }
        let width = |at: usize| lines.iter().map(|cells| cells[at].chars().count()).max();
        let widths: Vec<usize> = (0..lines[0].len()).filter_map(width).collect();
        let mut table = String::new();
        for (number, cells) in lines.iter().enumerate() {
            table += &format!("| {:1$} |", cells[0], widths[0]);
            let figures = cells.iter().zip(&widths).skip(1);
            table.extend(figures.map(|(cell, width)| format!(" {cell:>width$} |")));
            if number == 0 {
                table += &format!("\n|{}--|", "-".repeat(widths[0]));
                table.extend(widths[1..].iter().map(|width| "-".repeat(width + 1) + ":|"));
            }
            table.push('\n');
        }
        table
    }

    /// A share is never rounded to none or all.
    fn share(&self, count: usize) -> String {
        match count {
            0 => "0".into(),
            _ if count == self.inputs => "100%".into(),
            _ => format!("{:.1}%", (100.0 * count as f64 / self.inputs as f64).clamp(0.1, 99.9)),
        }
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} inputs failed", self.failed, self.inputs)?;
        self.list.iter().try_for_each(|finding| write!(f, "\n  {finding}"))
    }
}
