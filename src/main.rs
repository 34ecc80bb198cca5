use std::process::ExitCode;

fn main() -> ExitCode {
    context_bridge::cli::main()
}
