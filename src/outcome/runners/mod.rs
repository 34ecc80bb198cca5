//! One reader for each family of test runners.
//!
//! A script can run any of them, so each sees all output and takes only the lines that are its own.

mod dotnet;
mod go;
mod javascript;
mod jvm;
mod mocha;
mod node;
mod playwright;
mod python;
mod rspec;
mod rust;

use super::findings::{Findings, Line};

pub fn read(lines: &[Line]) -> Findings {
    let mut found = Findings::default();
    let readers = [
        rust::read,
        python::pytest,
        python::unittest,
        go::read,
        javascript::read,
        mocha::read,
        playwright::read,
        node::read,
        jvm::maven,
        jvm::gradle,
        dotnet::read,
        rspec::read,
    ];
    for lines in lines.chunk_by(|a, b| a.package == b.package) {
        let known = found.failures.0.len();
        for reader in readers {
            reader(lines, &mut found);
        }
        if !lines[0].package.is_empty() {
            found.independent = true;
            found.failures.place_in(lines[0].package, known);
        }
    }
    found
}
