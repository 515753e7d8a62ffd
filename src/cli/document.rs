//! Takes one input through the parser, a block at a time.

use crate::cli::failed::Failed;
use crate::cli::input::{BLOCK_SIZE, Input};
use crate::cli::outcome::Stop;
use crate::cli::position::Locator;
use crate::complete::{Parser, Recovery};
use crate::options::Options;

/// With `--all`, values are held until this much has been read. A model's reply is shorter, and may
/// end in a `</think>` that makes drafts of the values before it.
const HELD: usize = 1 << 20;

/// Receives an input and its values as they are read.
pub trait Consumer {
    /// The next bytes of the input. The parser holds the only other copy.
    fn bytes(&mut self, block: &[u8]);

    /// The next value, and whether it is the last.
    fn value(&mut self, recovery: &Recovery, is_last: bool) -> Result<(), Stop>;
}

/// Gives `consumer` the value of `input`, or with `all` each of its values.
pub fn parse(
    input: &mut Input,
    max_size: usize,
    options: Options,
    all: bool,
    consumer: &mut impl Consumer,
) -> Result<Result<(), Failed>, Stop> {
    if input.is_larger_than(max_size) {
        return Ok(Err(Failed::too_large(max_size)));
    }
    input.leave_encoding_to_parser()?;
    let mut parser = if all { Parser::all(options) } else { Parser::with_options(options) };
    // The last block is kept while the next is read, since `finish` may find an error in it.
    let (mut block, mut next) = (vec![0; BLOCK_SIZE], vec![0; BLOCK_SIZE]);
    let (mut locator, mut length, mut total) = (Locator::new(), 0, 0_usize);
    let last = loop {
        // Whole blocks make what is printed before a failure the same for a pipe as for a file.
        let next_length =
            if total > 0 && length < BLOCK_SIZE { 0 } else { input.fill(&mut next)? };
        if next_length == 0 {
            break parser.finish_all();
        }
        locator.pass(&block[..length]);
        (block, next, length, total) =
            (next, block, next_length, total.saturating_add(next_length));
        consumer.bytes(&block[..length]);
        let fed = parser.feed(&block[..length]);
        match fed.and_then(|()| if total > HELD { parser.take_kept() } else { Ok(Vec::new()) }) {
            Ok(values) => values.iter().try_for_each(|value| consumer.value(value, false))?,
            Err(error) => break Err(error),
        }
    };
    let values = match last {
        Ok(values) => values,
        Err(error) => {
            return Ok(Err(Failed::from_parser(&error, locator.locate(&error, &block[..length]))));
        }
    };
    for (index, value) in values.iter().enumerate() {
        consumer.value(value, index + 1 == values.len())?;
    }
    Ok(Ok(()))
}
