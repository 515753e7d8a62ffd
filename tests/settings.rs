//! Settings by name, and the front ends that read them.

mod common;

use json_suture::settings::{Configure, SettingError};
use json_suture::{ErrorKind, Options};
use serde_json::{Value, json};

#[test]
fn a_bad_setting_says_what_is_wrong() {
    let refusal = |name, value| Options::new().set(name, value).unwrap_err();
    assert_eq!(refusal("colour", Value::Null), SettingError::Unknown);
    assert!(matches!(refusal("max_depth", json!(-1)), SettingError::Type(_)));
    let wrong_type = |message: &str| SettingError::Type(message.into());
    assert_eq!(refusal("refuse", json!("quotes")), wrong_type("expected a list, not a string"));
    assert_eq!(refusal("ended", json!(3)), wrong_type("expected a boolean, not 3"));
    assert!(
        matches!(refusal("cut", json!("half")), SettingError::Value(why) if why.contains("keep"))
    );
}

#[test]
fn the_order_of_strict_and_refuse_does_not_matter() {
    let mut settings = [("refuse", json!(["quotes"])), ("strict", json!(false))];
    for _ in 0..2 {
        let set = |options: Options, (name, value)| options.set(name, value).unwrap();
        let options = settings.clone().into_iter().fold(Options::new(), set);
        assert_eq!(options.repair("{'a':1}").unwrap_err().kind(), ErrorKind::Syntax);
        assert!(options.repair("[1,]").is_ok());
        settings.reverse();
    }
}

#[cfg(all(feature = "cli", feature = "check"))]
#[test]
fn the_command_has_a_flag_for_each_setting() {
    use json_suture::{check::Checker, recover::Recoverer, stream::Decoder};
    for (command, names) in [
        ("repair", Options::NAMES),
        ("batch", Options::NAMES),
        ("stream", Decoder::NAMES),
        ("check", Checker::NAMES),
        ("recover", Recoverer::NAMES),
    ] {
        let help = common::command::Sandbox::new().run(&[command, "--help"], "").stdout;
        // The command decides about a final newline itself, and takes each template by a flag.
        for name in
            names.iter().filter(|name| !["ignore_final_newline", "templates"].contains(name))
        {
            let flag = format!("--{}", name.replace('_', "-"));
            assert!(help.contains(&flag) || *name == "fallback", "{command} lacks {flag}");
        }
    }
}
