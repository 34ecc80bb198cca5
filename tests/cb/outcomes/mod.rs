//! What is read from the output of test runners and compilers.

mod evidence;
mod reruns;
mod tools;

use context_bridge::outcome::report;

/// Renders a report as its verdict, then a line for each failure.
fn read(command: &str, exit_code: Option<i32>, output: &str) -> String {
    let Some(report) = report(command, exit_code, output) else {
        return "no check".to_owned();
    };
    let mut text = format!(
        "{:?} {:?}: {}",
        report.check, report.outcome, report.summary
    );
    for failure in report.failures {
        text += &format!(
            "\n  {} => {}",
            failure.name,
            failure.message.replace('\n', " / ")
        );
    }
    text
}

fn sample(name: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cb/outcomes/output");
    std::fs::read_to_string(format!("{folder}/{name}.txt")).unwrap()
}
