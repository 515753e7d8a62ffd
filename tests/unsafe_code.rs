//! Reaches each `unsafe` block of the library with inputs that are small enough for Miri, which
//! `.ci/miri` runs them under. Each input is a whole allocation, so a read past its end is a fault.

use json_suture::{Options, Parser, Status, repair};

const ELEMENT: &str = r#"{"a\"":[true,null,-0.5e+10,{}],"é€😀":"x,\n\\\u00e9\ud83d\ude00"}"#;

fn exact(bytes: &[u8]) -> Box<[u8]> {
    bytes.into()
}

#[test]
fn short_deltas_are_copied_whole() {
    let text = format!(r#"[{ELEMENT},"plain words, and more of them"]"#);
    for size in 1..=9 {
        let mut parser = Parser::new();
        text.as_bytes().chunks(size).for_each(|chunk| parser.feed(exact(chunk)).unwrap());
        assert_eq!(parser.finish().unwrap().json(), text, "in chunks of {size}");
    }
}

#[test]
fn runs_stop_at_the_end_of_the_input() {
    for len in [1, 7, 8, 15, 16, 17, 33, 95, 96, 97, 129, 191, 193] {
        for (start, run) in [("\"", "x"), ("", "7"), ("", " ")] {
            let text = ["{\"a\":", start, &run.repeat(len)].concat();
            assert_eq!(repair(exact(text.as_bytes())).unwrap().compact(), r#"{"a":null}"#);
        }
    }
}

#[test]
fn short_pieces_of_a_report_are_copied_whole() {
    for len in [0, 1, 3, 4, 7, 8, 16, 17, 32, 33, 70] {
        let word = "x".repeat(len);
        let recovery = repair(exact(format!(r#"{{"{word}": "{word}"#).as_bytes())).unwrap();
        assert_eq!(recovery.compact(), format!(r#"{{"{word}":null}}"#));
        assert!(recovery.report().contains(&format!(r#""/{word}","reason":"cut","raw":"{word}""#)));
    }
}

#[test]
fn half_a_character_is_not_taken_for_text() {
    let keeping = Options::new().cut(json_suture::Cut::Keep);
    for len in [1, 8, 9, 60, 100] {
        let text = format!("[\"{}", "é".repeat(len));
        let recovery = keeping.repair(exact(&text.as_bytes()[..text.len() - 1])).unwrap();
        assert_eq!(recovery.json(), format!("[\"{}\"]", "é".repeat(len - 1)));
    }
}

#[test]
fn a_long_string_is_unescaped() {
    for lines in [9, 10, 70] {
        let text = "say(\"é\\\")\t\n".repeat(lines);
        let json = exact(serde_json::to_string(&text).unwrap().as_bytes());
        assert_eq!(json_suture::from_slice::<String>(&json).unwrap(), text);
    }
}

#[test]
fn a_long_document_is_skimmed() {
    let elements = [ELEMENT; 35].join(",");
    let recovery = repair(exact(format!("[{elements},12").as_bytes())).unwrap();
    assert_eq!((recovery.status(), recovery.json()), (Status::Partial, &*format!("[{elements}]")));
}

#[test]
#[cfg(feature = "logs")]
fn log_lines_are_surveyed() {
    let lines = [ELEMENT, "\n"].concat().repeat(10);
    let text = format!("{lines}{{\"a\":[[[[[1]]]]]}}\n{{\"cents\":12\n{lines}");
    let options = json_suture::logs::LogOptions::new().threads(1).mark(false);
    let mut written = Vec::new();
    options.run(&exact(text.as_bytes())[..], &mut written).unwrap();
    assert_eq!(String::from_utf8(written).unwrap(), text.replace(":12\n", ":null}\n"));
}
