//! Pins the release, from the snapshot in `corpus/release/`: a removal, a rename or a changed
//! signature fails here, and an addition passes. `python/tests/test_release.py` pins Python's names.

#[allow(dead_code, unused_imports, clippy::all, reason = "it only has to compile")]
mod api {
    include!("../corpus/release/api.rs");
}

/// The lines of a snapshot, each as the name before its colon and the words after it.
fn entries(snapshot: &str) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
    let lines = snapshot.lines().map(|line| line.split_once(':').unwrap());
    lines.map(|(name, words)| (name, words.split_whitespace()))
}

/// What `feature` turns on, directly or through other features. `None` if there is no such feature.
fn turned_on_by(feature: &str) -> Option<Vec<&'static str>> {
    let (_, table) = include_str!("../Cargo.toml").split_once("\n[features]")?;
    let (_, list) = table.split_once("\n[")?.0.split_once(&format!("\n{feature} = ["))?;
    let direct = list.split_once(']')?.0.split('"').skip(1).step_by(2);
    Some(direct.clone().filter_map(turned_on_by).flatten().chain(direct).collect())
}

#[test]
fn every_released_feature_turns_on_what_it_did() {
    for (feature, implied) in entries(include_str!("../corpus/release/features.txt")) {
        let now = turned_on_by(feature).unwrap_or_else(|| panic!("the feature {feature} is gone"));
        for other in implied {
            assert!(now.contains(&other), "{feature} no longer turns on {other}");
        }
    }
}

#[cfg(all(feature = "cli", feature = "http", feature = "logs", feature = "fuzz"))]
#[test]
fn every_released_flag_is_accepted() {
    // clap reads the arguments in order, so it reaches `--help` only if it accepts the one before.
    let run = |command: &str, argument: &str| {
        let mut suture = std::process::Command::new(env!("CARGO_BIN_EXE_suture"));
        suture.args(command.split(' ').skip(1)).args([argument, "--help"]);
        String::from_utf8(suture.output().unwrap().stdout).unwrap()
    };
    // An unknown subcommand is taken for a file, and gets the help of `suture` itself.
    let accepts =
        |command, argument| run(command, argument).contains(&format!("Usage: {command} "));
    for (command, arguments) in entries(include_str!("../corpus/release/flags.txt")) {
        for argument in arguments {
            assert!(accepts(command, argument), "`{command} {argument}` is refused");
        }
    }
    for flag in ["-V", "--version"] {
        assert!(run("suture", flag).starts_with(concat!("suture ", env!("CARGO_PKG_VERSION"))));
    }
    for (command, argument) in [
        ("suture repair", "--no-such-flag"),
        ("suture repair", "--cut=no-such-mode"),
        ("suture repair", "--report=takes-no-value"),
        ("suture repair", "--max-depth"),
        ("suture nothing", "--report"),
    ] {
        assert!(!accepts(command, argument), "`{command} {argument}` is accepted");
    }
}
