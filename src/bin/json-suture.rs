//! The `suture` command under a second name, since another project also has a `suture`.
//!
//! It must work where ours is not installed, so it is the whole program and not a launcher. All of
//! the code is in the library, which is compiled once.

fn main() -> std::process::ExitCode {
    json_suture::cli::run(std::env::args_os()).into()
}
