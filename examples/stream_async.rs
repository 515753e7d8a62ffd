//! Decodes a provider's stream in async code, and reads the arguments into a struct as they arrive.
//!
//! ```sh
//! cargo run --example stream_async --features futures,tokio              # a capture
//! curl -sN "$URL/v1/chat/completions" --json @request.json |
//!     cargo run --example stream_async --features futures,tokio -- -
//! ```

use bytes::Bytes;
use futures::{Stream, StreamExt};
use json_suture::stream::{Decoder, Update};
use std::io;
use tokio_util::codec::FramedRead;

const RESPONSE: &[u8] = include_bytes!("../corpus/streams/01-chat-tool-complete.sse");

#[derive(Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default)]
struct Weather {
    city: String,
    unit: Option<Unit>,
    days: Option<u8>,
}

#[derive(Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Celsius,
    Fahrenheit,
}

/// From a stream of `Bytes`, as an HTTP client gives a response's body.
async fn from_body(body: impl Stream<Item = io::Result<Bytes>> + Unpin) -> io::Result<()> {
    let mut updates = Decoder::new().events(true).stream(body);
    let mut shown = Weather::default();
    while let Some(update) = updates.next().await {
        print_result(&update?);
        for (_, live) in updates.decoder().open() {
            if let Some(weather) = live.deserialize().ok().filter(|weather| *weather != shown) {
                shown = weather;
                println!("{shown:?}");
            }
        }
    }
    Ok(())
}

/// From an `AsyncRead`, with the decoder as a codec.
async fn from_stdin() -> io::Result<()> {
    let mut updates = FramedRead::new(tokio::io::stdin(), Decoder::new());
    while let Some(update) = updates.next().await {
        print_result(&update?);
    }
    Ok(())
}

fn print_result(update: &Update) {
    if let Update::Call(_) | Update::Content(_) | Update::Error(_) = update {
        println!("{}", update.report());
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> io::Result<()> {
    if std::env::args().nth(1).as_deref() == Some("-") {
        return from_stdin().await;
    }
    let chunks = RESPONSE.chunks(100).map(|chunk| Ok(Bytes::from_static(chunk)));
    from_body(futures::stream::iter(chunks)).await
}
