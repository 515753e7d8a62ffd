//! Streams one input through the parser.

use json_suture::{Error, Parser};

use crate::failed::Failed;
use crate::input::{BLOCK_SIZE, Input};
use crate::outcome::Stop;
use crate::position::Locator;

/// Feeds all of `input` to `parser`, then calls `finish` on it. `observe` sees each block, for
/// callers that need the text itself; otherwise the parser holds the only copy.
pub fn parse<T>(
    input: &mut Input,
    max_size: usize,
    mut parser: Parser,
    finish: impl FnOnce(Parser) -> Result<T, Error>,
    mut observe: impl FnMut(&[u8]),
) -> Result<Result<T, Failed>, Stop> {
    if input.is_larger_than(max_size) {
        return Ok(Err(Failed::too_large(max_size)));
    }
    let mut locator = Locator::new();
    // The last block is kept while the next is read, since `finish` may find an error in it.
    let (mut block, mut next) = (vec![0; BLOCK_SIZE], vec![0; BLOCK_SIZE]);
    let mut length = 0;
    let parsed = loop {
        let next_length = input.read(&mut next)?;
        if next_length == 0 {
            break finish(parser);
        }
        locator.pass(&block[..length]);
        (block, next, length) = (next, block, next_length);
        observe(&block[..length]);
        if let Err(error) = parser.feed(&block[..length]) {
            break Err(error);
        }
    };
    Ok(parsed
        .map_err(|error| Failed::from_parser(&error, locator.locate(&error, &block[..length]))))
}
