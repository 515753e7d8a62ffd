//! Takes one input through the parser.

use crate::cli::failed::Failed;
use crate::cli::input::{BLOCK_SIZE, Input};
use crate::cli::outcome::Stop;
use crate::cli::position::Locator;
use crate::complete::{Parser, Recovery};
use crate::options::Options;

/// Streams `input`, and copies it to `kept` for callers that need the text itself; otherwise the
/// parser holds the only copy.
pub fn parse(
    input: &mut Input,
    max_size: usize,
    options: Options,
    mut kept: Option<&mut Vec<u8>>,
) -> Result<Result<Recovery, Failed>, Stop> {
    if input.is_larger_than(max_size) {
        return Ok(Err(Failed::too_large(max_size)));
    }
    let (mut parser, mut locator) = (Parser::with_options(options), Locator::new());
    // The last block is kept while the next is read, since `finish` may find an error in it.
    let (mut block, mut next) = (vec![0; BLOCK_SIZE], vec![0; BLOCK_SIZE]);
    let mut length = 0;
    let parsed = loop {
        let next_length = input.read(&mut next)?;
        if next_length == 0 {
            break parser.finish();
        }
        locator.pass(&block[..length]);
        (block, next, length) = (next, block, next_length);
        if let Some(kept) = &mut kept {
            kept.extend_from_slice(&block[..length]);
        }
        if let Err(error) = parser.feed(&block[..length]) {
            break Err(error);
        }
    };
    Ok(parsed
        .map_err(|error| Failed::from_parser(&error, locator.locate(&error, &block[..length]))))
}

/// Reads `input` into `text`, and gives every value in it.
pub fn parse_all(
    input: &mut Input,
    max_size: usize,
    options: &Options,
    text: &mut Vec<u8>,
) -> Result<Result<Vec<Recovery>, Failed>, Stop> {
    let Some(all) = input.read_all(max_size)? else {
        return Ok(Err(Failed::too_large(max_size)));
    };
    *text = all;
    let failed = |error| Failed::from_parser(&error, Locator::new().locate(&error, text));
    Ok(options.repair_all(&*text).map_err(failed))
}
