//! Reads a provider's stream, shows each call's progress, and says which calls are whole.
//! `gate_call.rs` goes on to decide whether to run one.
//!
//! ```sh
//! cargo run --example stream_sync                # a capture that hit its token limit
//! curl -sN "$URL/v1/chat/completions" --json @request.json |
//!     cargo run --example stream_sync -- request.json
//! ```

use json_suture::stream::{Decoder, Update};
use json_suture::{Options, Schema, Status};
use std::io::Read;

const REQUEST: &[u8] = include_bytes!("../corpus/streams/08-messages-tool-cut.request.json");
const RESPONSE: &[u8] = include_bytes!("../corpus/streams/08-messages-tool-cut.sse");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (request, response): (_, Box<dyn Read>) = match std::env::args_os().nth(1) {
        Some(path) => (std::fs::read(path)?, Box::new(std::io::stdin())),
        None => (REQUEST.to_vec(), Box::new(RESPONSE)),
    };
    // A request's body has the list of tools in it.
    let options = Options::new().schema(Schema::parse(request)?);

    for update in Decoder::with_options(options).events(true).read(response) {
        match update? {
            Update::Patch { index, patch, .. } => println!("call {index}: {}", patch.report()),
            // Leaving the loop drops the connection, so that no more tokens are paid for.
            Update::Violation { violation, .. } => return Err(violation.to_string().into()),
            Update::Call(call) => match call.recovery? {
                recovery if recovery.status() >= Status::Repaired => {
                    println!(
                        "{:?} is whole: {}",
                        call.head.name.unwrap_or_default(),
                        recovery.compact()
                    );
                }
                recovery => {
                    println!("{:?} is not whole: {recovery}", call.head.name.unwrap_or_default())
                }
            },
            Update::Error(failure) => eprintln!("{failure}"),
            _ => {}
        }
    }
    Ok(())
}
