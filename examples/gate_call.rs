//! Stands between a model's tool calls and their execution.
//!
//! `cargo run --example gate_call`

use json_suture::Schema;
use json_suture::check::{Checker, Rules};
use json_suture::recover::{Decision, Recoverer, Request, Step};

const TOOL: &str = r#"{"name": "place_order", "parameters": {
    "type": "object", "required": ["quantity", "limit_price"],
    "properties": {"quantity": {"type": "integer"}, "limit_price": {"type": "number"}}}}"#;

const RULES: &str = r#"{"rules": [
    {"name": "positive", "expr": "args.quantity > 0"},
    {"name": "exposure", "class": "authority", "message": "over the owner's limit",
     "expr": "args.quantity * args.limit_price <= facts.max_exposure"}]}"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let checker = Checker::new()
        .schema(Schema::parse(TOOL)?)?
        .rules(Rules::parse(RULES)?)
        .facts(serde_json::from_str(r#"{"max_exposure": 500}"#)?);
    let recoverer = Recoverer::new(checker);

    // Each call, and what a model might answer if it is asked about it.
    for (text, answer) in [
        (r#"{"quantity": 2, "limit_price": 100.5}"#, ""),
        (r#"{"quantity": 2, "limit_price": 10"#, r#"{"limit_price": 100.5}"#),
        (r#"{"quantity": 2, "limit_price": 10"#, r#"{"limit_price": 100}"#),
        (r#"{"quantity": 20, "limit_price": 100.5}"#, ""),
    ] {
        let mut step = recoverer.start(Request::new(text).query("Buy 2 at 100.5"));
        let outcome = loop {
            step = match step {
                // A real application sends `pending.prompt().text` with its own client, and may await it.
                Step::Ask(pending) => pending.reply(answer),
                Step::Done(outcome) => break outcome,
            };
        };
        match outcome.decision() {
            Decision::Execute => println!("execute {}", outcome.arguments()),
            other => println!("{other}: {}", outcome.concerns()[0].message),
        }
    }
    Ok(())
}
