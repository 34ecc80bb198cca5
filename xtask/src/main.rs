//! The project's own tasks: `cargo xtask --help` lists them.

mod agents;
mod bench;
mod package;
mod stress;
mod workspace;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the real agent CLIs offline against a mock model
    Agents(agents::Args),
    /// Measure cb beside its peers
    Bench(bench::Args),
    /// Run many cb processes at once, and kill them at random
    Stress(stress::Args),
    #[command(flatten)]
    Package(package::Task),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Agents(args) => agents::run(args),
        Task::Bench(args) => bench::run(args),
        Task::Stress(args) => stress::run(args),
        Task::Package(task) => package::run(task),
    }
}
