//! Random kernels, run as plain Rust loops, on the interpreter and on the CPU.
//!
//! `SUMMAND_SEEDS` chooses other seeds: a count such as `5000`, or a range such as `17..18`.

mod check;
mod generate;
mod number;
mod operations;
mod program;
mod record;
mod reference;
mod stencil;
mod storage;

use std::ops::Range;

use crate::check::Tightness;
use crate::program::Program;

/// Enough particles for the CPU to share them among threads.
const CROWD: usize = 6000;

fn seeds(usual: u64) -> Range<u64> {
    let Ok(text) = std::env::var("SUMMAND_SEEDS") else { return 0..usual };
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    let number = |word: &str| word.parse().expect("SUMMAND_SEEDS is a count or a range");
    number(first)..number(end)
}

/// Lists every seed that fails, and shows the shortest program among them.
fn check_all(
    seeds: Range<u64>,
    crowd: Option<usize>,
    mut check: impl FnMut(&Program) -> Result<(), String>,
) {
    let mut failures = Vec::new();
    for seed in seeds {
        let program = generate::program(seed, crowd);
        if let Err(message) = check(&program) {
            let text = program.to_string();
            eprintln!("seed {seed} ({} bytes): {message}", text.len());
            failures.push(format!("seed {seed}: {message}\n{text}"));
        }
    }
    if let Some(shortest) = failures.iter().min_by_key(|failure| failure.len()) {
        panic!("{} seed(s) failed. The shortest is {shortest}", failures.len());
    }
}

#[test]
fn devices_agree_with_plain_loops() {
    let mut tightness = Tightness::default();
    check_all(seeds(400), None, |program| check::against_loops(program, &mut tightness));
    // A loose bound would let anything pass.
    assert!(tightness.tight * 100 >= tightness.computed * 90, "bounds are loose: {tightness:?}");
}

#[test]
fn devices_agree_on_crowds() {
    let check = |program: &_| check::against_loops(program, &mut Tightness::default());
    check_all(seeds(12), Some(CROWD), check);
}

#[test]
fn threads_do_not_change_the_bits() {
    check_all(seeds(40), Some(CROWD), check::across_threads);
}
