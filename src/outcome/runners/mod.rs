//! One reader for each family of test runners.
//!
//! A script can run any of them, so each sees all output and takes only the lines that are its own.

mod dotnet;
mod go;
mod javascript;
mod jvm;
mod node;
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
        node::read,
        jvm::maven,
        jvm::gradle,
        dotnet::read,
        rspec::read,
    ];
    for reader in readers {
        reader(lines, &mut found);
    }
    found
}
