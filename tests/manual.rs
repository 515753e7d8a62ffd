//! Runs the samples in the READMEs and `docs/`, by the language of their block.
//!
//! | Block | Test |
//! |---|---|
//! | `console` | Each `$ ` command is run by `sh`, and must print what follows it: stdout, then stderr. `...` is any text |
//! | `sh` | `cargo run` is run. Commands that build or install must name what exists |
//! | `json` | It must parse. After a line that ends in `` `NAME`: `` it is also written to that file |
//! | `rust` | The page must be among the doctests in `src/lib.rs` |
//! | `python` | `python/tests/test_docs.py` runs it |
//! | `ts` | `js/test/types.test.js` compiles and runs it |
//!
//! A page has a directory of its own, with `corpus/` in it. The server at `$LLM_URL` replies with
//! that directory's `reply.txt`.
//!
//! `corpus/release/` has the samples of the last release's manual, which run in the same way. One
//! whose language is `text (upgrade: WORDS)` is left out, and the changelog must have those words.

#![cfg(all(unix, feature = "cli", feature = "http", feature = "gzip", feature = "fuzz"))]

mod common;

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use common::server;
use serde::de::IgnoredAny;
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(name: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

fn pages_in(directory: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(ROOT).join(directory)).unwrap();
    let names =
        entries.map(|entry| format!("{directory}/{}", entry.unwrap().file_name().display()));
    names.filter(|name| name.ends_with(".md")).collect()
}

/// The manual, and the pages for contributors.
fn pages() -> Vec<String> {
    let others = ["README.md", "src/README.md", "fuzz/README.md", "examples/README.md"];
    [pages_in("docs"), others.map(String::from).into()].concat()
}

/// Whether a block's `language` leaves it out for a step that is in the changelog.
fn has_upgrade_step(language: &str) -> bool {
    let on_one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let words = language.strip_prefix("text (upgrade: ").and_then(|rest| rest.strip_suffix(')'));
    words.is_some_and(|words| {
        !words.trim().is_empty() && on_one_line(&read("CHANGELOG.md")).contains(&on_one_line(words))
    })
}

struct Block<'a> {
    /// The last line of prose before it.
    lead: &'a str,
    language: &'a str,
    body: &'a str,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<&str> = page.split("\n```").collect();
    assert!(parts.len() % 2 == 1, "a block is not closed");
    let pairs = parts.chunks_exact(2).map(|pair| {
        let (language, body) = pair[1].split_once('\n').unwrap();
        Block { lead: pair[0].trim_end().lines().last().unwrap_or_default(), language, body }
    });
    pairs.collect()
}

/// Whether `text` is `pattern`, in which `...` stands for anything.
fn fits(text: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else { return text == pattern };
    text.strip_prefix(start).is_some_and(|text| {
        (0..=text.len()).any(|at| text.get(at..).is_some_and(|t| fits(t, rest)))
    })
}

/// Where one page's samples run.
struct Desk {
    dir: TempDir,
    url: String,
}

impl Desk {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        std::os::unix::fs::symlink(Path::new(ROOT).join("corpus"), dir.path().join("corpus"))
            .unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let reply = dir.path().join("reply.txt");
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                server::request(&stream);
                let text = fs::read_to_string(&reply).unwrap_or_default();
                let _ = stream.write_all(server::says(&text).as_bytes());
            }
        });
        Self { dir, url }
    }

    fn run(&self, command: &str) -> Output {
        let bin = PathBuf::from(env!("CARGO_BIN_EXE_suture")).with_file_name("");
        let bin = bin.display();
        Command::new("sh")
            .args(["-c", command])
            .current_dir(self.dir.path())
            .env_clear()
            .env("PATH", format!("{bin}:{bin}examples:{}", std::env::var("PATH").unwrap()))
            .env("LLM_URL", &self.url)
            .stdin(Stdio::null())
            .output()
            .unwrap()
    }

    fn try_block(
        &self,
        page: &str,
        Block { lead, language, body }: Block<'_>,
    ) -> Result<(), String> {
        match language {
            "console" => self.console(body),
            "sh" => body.replace("\\\n", " ").lines().try_for_each(|line| self.build_step(line)),
            "json" => {
                if let Some((_, name)) = lead.strip_suffix("`:").and_then(|s| s.rsplit_once('`'))
                    && name.contains(".json")
                    && !name.contains(['/', ' '])
                {
                    fs::write(self.dir.path().join(name), body).unwrap();
                }
                let mut values = serde_json::Deserializer::from_str(body).into_iter::<IgnoredAny>();
                values.try_for_each(|value| value.map(drop)).map_err(|e| format!("{e}:\n{body}"))
            }
            "rust" if read("src/lib.rs").contains(&format!("\"../{page}\"")) => Ok(()),
            "python" | "ts" => Ok(()),
            "text" | "toml" if !page.starts_with("corpus/") => Ok(()),
            _ if has_upgrade_step(language) => Ok(()),
            _ => Err(format!(
                "nothing runs this `{language}` block, nor is that an upgrade step:\n{body}"
            )),
        }
    }

    fn console(&self, body: &str) -> Result<(), String> {
        let body = format!("\n{}", body.replace("\\\n", " "));
        let exchanges = body.strip_prefix("\n$ ").ok_or(format!("no command starts{body}"))?;
        exchanges.split("\n$ ").try_for_each(|exchange| {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let Output { stdout, stderr, .. } = self.run(command);
            let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
            let same = fits(printed.trim_end(), shown.trim_end());
            same.then_some(()).ok_or(format!("$ {command}\n{printed}"))
        })
    }

    fn build_step(&self, line: &str) -> Result<(), String> {
        let line = line.split('#').next().unwrap();
        let words: Vec<_> = line.split_whitespace().skip_while(|word| word.contains('=')).collect();
        let after = |flag| words.iter().skip_while(|word| **word != flag).nth(1);
        let exists = |path: &str| Path::new(ROOT).join(path).exists();
        let works = match words[..] {
            [] => true,
            ["cargo", "run", ..] => {
                let arguments = line.split_once(" -- ").map_or("", |(_, arguments)| arguments);
                let program = after("--example").unwrap_or(&"suture");
                let Output { status, .. } = self.run(&format!("{program} {arguments}"));
                // `cargo test --test manual` builds no examples.
                status.success()
                    || status.code() == Some(127) && exists(&format!("examples/{program}.rs"))
            }
            ["cargo", ..] => after("--bench").is_none_or(|name| {
                exists(&format!("benches/{name}.rs")) || exists(&format!("benches/{name}"))
            }),
            ["npm", "--prefix", directory, "run", script, ..] => {
                read(&format!("{directory}/package.json")).contains(&format!("\"{script}\":"))
            }
            // It would run until it is stopped. clap reaches `--help` only past flags that it takes.
            ["suture", "proxy", ..] => self.run(&format!("{line} --help")).status.success(),
            // Its program is another project's, which may not be installed.
            ["suture", "fuzz", ..] => line.split_once(" -- ").is_some_and(|(flags, program)| {
                self.run(&format!("{flags} --help")).status.success()
                    && program.split(' ').filter(|word| word.contains('/')).all(exists)
            }),
            ["pip" | "npm" | "rustup" | "clang" | "afl-fuzz", ..] => true,
            ["python" | "python3", script, ..] | [script, ..] => exists(script),
        };
        works.then_some(()).ok_or(format!("this fails, or needs a `console` block: {line}"))
    }
}

#[test]
fn every_sample_does_what_its_page_shows() {
    try_pages(pages());
}

#[test]
fn the_samples_of_the_last_release_still_do() {
    try_pages(pages_in("corpus/release"));
}

#[test]
fn a_released_sample_is_left_out_only_for_a_step_in_the_changelog() {
    let leave_out = |language| {
        Desk::new()
            .try_block("corpus/release/cli.md", Block { lead: "", language, body: "$ false" })
    };
    assert_eq!(leave_out("text (upgrade: Changelog)"), Ok(()));
    for language in ["text", "text (upgrade: )", "text (upgrade: words that no step has)"] {
        assert!(leave_out(language).is_err(), "{language}");
    }
}

fn try_pages(pages: Vec<String>) {
    let (mut faults, mut tried) = (Vec::new(), 0);
    for page in pages {
        let desk = Desk::new();
        for block in blocks(&read(&page)) {
            tried += 1;
            faults.extend(desk.try_block(&page, block).err().map(|why| format!("{page}: {why}")));
        }
    }
    assert!(faults.is_empty() && tried > 0, "{}", faults.join("\n\n"));
}

#[test]
fn a_sample_that_shows_other_output_fails() {
    let desk = Desk::new();
    assert_eq!(desk.console("$ echo [1, | suture\n[1]\nsuture: partial..."), Ok(()));
    assert!(desk.console("$ echo [1, | suture\n[2]\n...").is_err());
    assert!(desk.build_step("cargo run -- --no-such-flag").is_err());
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let readme = read("README.md");
    for page in [pages(), ["CHANGELOG.md", "corpus/README.md"].map(String::from).into()].concat() {
        assert!(!page.starts_with("docs/") || readme.contains(&format!("]({page})")), "{page}");
        let (text, from) = (read(&page), Path::new(ROOT).join(&page));
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains([':', ' '])) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { from.clone() } else { from.with_file_name(file) };
            assert!(target.exists(), "{page} links to {link}");
            let is_target = |line: &str| {
                let title = line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
                line.starts_with('#') && title.replace(['`', ',', '\''], "") == anchor
            };
            let found = || fs::read_to_string(&target).unwrap().lines().any(is_target);
            assert!(anchor.is_empty() || found(), "{page} links to {link}");
        }
    }
}

#[test]
fn the_command_also_works_under_its_second_name() {
    // Another project's `suture` must get neither our usage nor our completions.
    let exchanges = r#"$ echo '{"cents":12' | json-suture 2>/dev/null
{"cents":null}
$ json-suture batch --help | grep Usage
Usage: json-suture batch ...
$ json-suture completions fish | grep -c '^complete -c suture'
0
$ json-suture completions fish | grep -m1 '^complete'
complete -c json-suture ...
$ bash -c 'source <(json-suture completions bash); COMP_WORDS=(json-suture batch --requ) COMP_CWORD=2; \
    $(complete -p json-suture | grep -o "_json[^ ]*") json-suture --requ batch; echo $COMPREPLY'
--require"#;
    assert_eq!(Desk::new().console(exchanges), Ok(()));
}

/// Every `.rs` file at or below `path`.
fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter((path.extension() == Some("rs".as_ref())).then(|| path.into())),
    }
}

#[test]
fn each_module_imports_only_from_those_above_it() {
    let page = read("src/README.md");
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    let layers: Vec<&str> = rows.flat_map(|(names, _)| names.split("`, `")).collect();
    let mut faults = Vec::new();
    for entry in fs::read_dir(Path::new(ROOT).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "bin", "README"].contains(&module) {
            continue;
        }
        let allowed = &layers[..=layers.iter().position(|name| *name == module).expect(module)];
        for file in sources(&path).into_iter().filter(|file| !file.ends_with("tests.rs")) {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            for line in code.filter(|line| !line.contains("//") && !line.contains("$crate")) {
                let Some((_, used)) = line.split_once("crate::") else { continue };
                let name = used.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                let is_export = module == "stream" && line.starts_with("pub use crate::provider");
                if !allowed.contains(&name) && !is_export {
                    faults.push(format!("{}: {line}", file.display()));
                }
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
