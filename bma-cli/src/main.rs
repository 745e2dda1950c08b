//! The `bma` command.

fn main() -> std::process::ExitCode {
    bma_cli::main(std::env::args_os()).into()
}
