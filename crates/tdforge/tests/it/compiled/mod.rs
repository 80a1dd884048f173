//! Seeded descriptions whose generated code is run, and judged by what the description says.

mod aliases;
mod compression;
mod matcher;
mod predicates;
mod round_trip;
mod tables;

use std::process::Command;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::run::{Folder, Run};

struct Dice(TestRng);

impl Dice {
    fn new() -> Dice {
        Dice(TestRng::deterministic_rng(RngAlgorithm::XorShift))
    }

    fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Compiles `program` after `stand_ins.h`, beside the `generated` files, and returns what it prints.
#[track_caller]
fn run_cpp(program: &str, generated: &[(&str, &str)]) -> String {
    let folder = Folder::new();
    generated.iter().for_each(|(name, code)| folder.write(name, code));
    folder.write("main.cpp", [include_str!("stand_ins.h"), program].concat());
    let compiled = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()))
        .args(["-std=c++17", "-pedantic-errors", "-I.", "main.cpp", "-o", "program"])
        .current_dir(folder.path(""))
        .output();
    Run::from(compiled.expect("this test needs a C++ compiler: `c++`, or the one that CXX names")).output();
    Run::from(Command::new(folder.path("program")).output().unwrap()).output()
}
