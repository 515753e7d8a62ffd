//! The `suture` command.

fn main() -> std::process::ExitCode {
    json_suture::cli::run(std::env::args_os()).into()
}
