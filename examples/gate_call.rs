//! One turn of an agent: streams a reply, recovers the call that was cut in it, and gates the call.
//!
//! `cargo run --example gate_call`

use json_suture::check::{Checker, Rules};
use json_suture::recover::{Decision, Prompt, Recoverer, Request};
use json_suture::stream::{Decoder, Update};
use json_suture::{Options, Schema};

/// A request with its tools, and a response that hit the token limit at `{"city": "San`.
const REQUEST: &str = include_str!("../corpus/streams/06-chat-tool-cut-in-value.request.json");
const RESPONSE: &[u8] = include_bytes!("../corpus/streams/06-chat-tool-cut-in-value.sse");
const QUERY: &str = "What is the weather in San Francisco for the next 3 days, in celsius?";

const RULES: &str = r#"{"rules": [
    {"name": "positive", "expr": "args.days > 0"},
    {"name": "plan", "class": "authority", "message": "beyond the plan",
     "expr": "args.days <= facts.max_days"}]}"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = Options::new().schema(Schema::parse(REQUEST)?);
    let checker = Checker::with_options(options.clone())?
        .rules(Rules::parse(RULES)?)
        .facts(serde_json::from_str(r#"{"max_days": 7}"#)?);
    let recoverer = Recoverer::new(checker);

    // The same turn four times, with what four models might answer about the cut call.
    for answer in [
        r#"{"city": "San Francisco", "unit": "celsius", "days": 3}"#,
        r#"{"city": "San Diego", "unit": "celsius", "days": 3}"#,
        r#"{"city": "San Francisco", "unit": "celsius", "days": null}"#,
        r#"{"city": "San Francisco", "unit": "celsius", "days": 30}"#,
    ] {
        // A real one sends the prompt, as `recover::http::Client::answer` does.
        let model = |_prompt: &Prompt| Ok::<_, std::io::Error>(answer);

        for update in Decoder::with_options(options.clone()).read(RESPONSE) {
            match update? {
                Update::Call(call) => {
                    let outcome = recoverer.run(Request::streamed(&call).query(QUERY), model);
                    match outcome.decision() {
                        Decision::Execute => println!("execute: {}", outcome.arguments()),
                        other => println!("{other}: {}", outcome.concerns()[0].message),
                    }
                }
                Update::Error(failure) => eprintln!("{failure}"),
                _ => {}
            }
        }
    }
    Ok(())
}
