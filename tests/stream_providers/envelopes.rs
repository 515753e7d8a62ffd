//! Calls that are cut inside their envelope.

use super::*;

#[test]
fn a_cut_envelope_never_gains_the_tools_members() {
    let pay = json!({"name": "pay", "parameters": {"type": "object", "required": ["to", "cents"],
        "properties": {"to": {"type": "string"}, "cents": {"type": "integer"}}}});
    for schema in [pay.clone(), json!([pay]), json!([pay, {"name": "now"}])] {
        let options = Options::new().schema(Schema::from_value(&schema).unwrap());
        for (before, after, path) in [
            (
                r#"{"type":"function","function":{"name":"pay","arguments":"#,
                "}}",
                "/function/arguments",
            ),
            (r#"{"index":0,"id":"c","function":{"name":"pay","input":"#, "}}", "/function/input"),
            (r#"{"functionCall":{"name":"pay","args":"#, "}}", "/functionCall/args"),
            (r#"{"name":"pay","args":"#, "}", "/args"),
            (r#"{"status":"done","call_id":"c","name":"pay","arguments":"#, "}", "/arguments"),
        ] {
            let text = format!(r#"{before}{{"to":"ada","cents":1250}}{after}"#);
            let value_at = |cut| options.repair(&text[..cut]).unwrap().to_value().unwrap();
            for cut in text.find(':').unwrap()..text.len() {
                assert_eq!(value_at(cut).get("cents"), None, "{} for {schema}", &text[..cut]);
            }
            let in_key = value_at(text.rfind("nts").unwrap());
            assert_eq!(in_key.pointer(path), Some(&json!({"to": "ada", "cents": null})), "{text}");
        }
    }
}

#[test]
fn a_tools_own_members_may_have_an_envelopes_keys() {
    let plot = json!({"name": "plot", "parameters": {"required": ["n"],
        "properties": {"id": {}, "function": {}, "n": {}}}});
    for schema in [plot.clone(), json!([plot])] {
        let options = Options::new().schema(Schema::from_value(&schema).unwrap());
        for text in [r#"{"id":"a","#, r#"{"function":{"name":"plot"},"#] {
            let value = options.repair(text).unwrap().to_value().unwrap();
            assert_eq!(value.get("n"), Some(&Value::Null), "{text} for {schema}");
        }
    }
}
