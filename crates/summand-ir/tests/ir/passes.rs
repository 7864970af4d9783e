//! Each `.ir` file under `tests/passes` goes through the pass that names its directory.
//!
//! `UPDATE_EXPECT=1` rewrites the `.expected` file beside it.

use std::fs;
use std::path::Path;

use expect_test::expect_file;
use summand_ir::passes::{Fusion, mark_reach, schedule, simplify, split};
use summand_ir::{Kernel, Stage, verify};

/// Checks that a kernel is valid and survives its text form, and gives that text.
fn checked(kernel: Kernel, stage: Stage, case: &Path) -> String {
    let text = kernel.to_string();
    assert_eq!(text.parse().as_ref(), Ok(&kernel), "{}", case.display());
    verify(kernel, stage).unwrap_or_else(|why| panic!("{}: {why}\n{text}", case.display()));
    text
}

fn each_case(directory: &str, stage: Stage, pass: impl Fn(&Kernel, &Path) -> String) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes").join(directory);
    let files = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files.filter(|path| path.extension() == Some("ir".as_ref())).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let input = fs::read_to_string(&case).unwrap().parse::<Kernel>();
        let input = input.unwrap_or_else(|why| panic!("{}: {why}", case.display()));
        checked(input.clone(), stage, &case);
        expect_file![case.with_extension("expected")].assert_eq(&pass(&input, &case));
    }
}

#[test]
fn reach_cases() {
    let pass = |kernel: &_, case: &_| checked(mark_reach(kernel), Stage::Recorded, case);
    each_case("reach", Stage::Recorded, pass);
}

#[test]
fn schedule_cases() {
    each_case("schedule", Stage::Recorded, |kernel, case| {
        match schedule(&mark_reach(kernel), Fusion::Fuse) {
            Ok(scheduled) => checked(scheduled, Stage::Scheduled, case),
            Err(why) => format!("# refused: {why}\n"),
        }
    });
}

#[test]
fn simplify_cases() {
    let pass = |kernel: &_, case: &_| checked(simplify(kernel), Stage::Scheduled, case);
    each_case("simplify", Stage::Scheduled, pass);
}

#[test]
fn split_cases() {
    each_case("split", Stage::Scheduled, |kernel, case| {
        let mut lowerings = Vec::new();
        let text = checked(simplify(&split(kernel, &mut lowerings)), Stage::Scheduled, case);
        format!("# {}\n{text}", lowerings.join("\n# "))
    });
}
