//! One broken kernel for each invariant. In the cases, `;` ends a line.

use summand_ir::{Inst, Kernel, Op, Stage, Type, Unary, Value, verify};

const DECLARATIONS: &str = "set particles f32 i32 f64; set grid 1 32 f32; set grid 1 32 f32;
    table given f32; channel sum f32";

/// A phase of the particles with a value of each kind.
const PARTICLES: &str = "relation 0 1 2 0 0; relation 0 2 2 0 0; phase items 0;
    x: f32 = load 0.0; n: i32 = load 0.1; b: bool = lt x x; s: void = stencil 0 x;
    r: void = row x; w: void = separable r";

fn kernel(text: &str) -> Kernel {
    let text = format!("{DECLARATIONS}; {text}").replace(';', "\n");
    text.parse().unwrap_or_else(|why| panic!("{why}\n{text}"))
}

fn complaint(kernel: Kernel, stage: Stage) -> String {
    let text = kernel.to_string();
    verify(kernel, stage).expect_err(&text).to_string()
}

/// Each case follows [`PARTICLES`], and gives the end of its message.
fn refuses(stage: Stage, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let message = complaint(kernel(&format!("{PARTICLES}; {text}")), stage);
        assert!(message.ends_with(expected), "`{text}` gives `{message}`, not `{expected}`");
    }
}

#[test]
fn the_common_part_of_the_cases_is_valid() {
    verify(kernel(PARTICLES), Stage::Scheduled).unwrap();
}

#[test]
fn relations_join_a_position_to_a_grid() {
    for (relation, message) in [
        ("relation 0 3 2 0 0", "no such set"),
        ("relation 2 1 2 0 0", "its first set must be particles"),
        ("relation 0 0 2 0 0", "its second set must be a grid"),
        ("relation 0 1 0 0 0", "the width is out of range"),
        ("relation 0 1 9 0 0", "the width is out of range"),
        ("relation 0 1 2 1 1", "the position must be a real vector"),
        ("relation 0 1 2 0 2", "the anchor must have the position's type"),
    ] {
        assert_eq!(complaint(kernel(relation), Stage::Recorded), format!("relation 0: {message}"));
    }
}

#[test]
fn every_instruction_is_in_a_phase() {
    let message = complaint(kernel("x: f32 = param 0"), Stage::Recorded);
    assert_eq!(message, "v0 = param 0: it is in no phase");
}

#[test]
fn operands_come_earlier() {
    let mut kernel = kernel("phase once");
    kernel.push(Inst::new(Op::Unary(Unary::Neg), Type::F32, &[Value(1)]));
    assert_eq!(complaint(kernel, Stage::Recorded), "v1 = neg v1: an operand is not defined yet");
}

#[test]
fn regions_nest_and_close() {
    let cases = [
        ("if b", "a region is never closed"),
        ("end", "no region is open"),
        ("if b; phase once", "a phase starts inside a region"),
        ("if b; end", "an if has no else"),
        ("loop; end", "a loop has no while"),
        ("loop; else", "it is not directly inside its region"),
        ("loop; if b; while b", "it is not directly inside its region"),
        ("if b; else; else", "its region has one already"),
        ("p: f32 = phi x x", "a phi must follow the end of an if"),
        ("if b; only b", "it is inside a region"),
        ("loop; while b; c: f32 = carry x", "it must open a loop"),
        ("loop; c: f32 = carry x; next c x; while b; end", "it must close a loop"),
        ("loop; while b; next x x; end", "it needs its loop's carry"),
        (
            "loop; c: f32 = carry x; while b; loop; while b; next c x; end",
            "it needs its loop's carry",
        ),
        (
            "loop; while b; loop; c: f32 = carry x; while b; end; next c x; end",
            "it needs its loop's carry",
        ),
    ];
    refuses(Stage::Recorded, &cases);
}

#[test]
fn values_stay_in_their_region() {
    let cases = [
        "if b; y: f32 = neg x; else; store 0.0 y",
        "if b; else; y: f32 = neg x; end; store 0.0 y",
        "if b; y: f32 = neg x; else; end; p: f32 = phi x y",
        "if b; if b; y: f32 = neg x; else; end; else; end; p: f32 = phi y x",
        "loop; y: f32 = neg x; while b; end; store 0.0 y",
        "sum s; y: f32 = load 1.0; end; store 0.0 y",
        "sum s; y: f32 = term sum x; z: f32 = neg y",
    ];
    refuses(Stage::Recorded, &cases.map(|text| (text, "an operand is out of scope")));
}

#[test]
fn what_is_named_exists() {
    let cases = [
        ("phase items 3", "no such domain"),
        ("phase outside 2", "no such domain"),
        ("y: f32 = load_at 3.0 n", "no such set"),
        ("y: f32 = load 0.3", "no such component"),
        ("y: f32 = fetch 1.0 n", "no such table"),
        ("y: f32 = fetch 0.1 n", "no such component"),
        ("sum s; deposit 1 x", "no such channel"),
        ("t: void = stencil 2 x", "no such relation"),
    ];
    refuses(Stage::Recorded, &cases);
}

#[test]
fn operations_suit_their_phase() {
    let cases = [
        ("lazy items 0; store 0.0 x", "a lazy phase has an effect"),
        ("y: f32 = load 1.0", "wrong set"),
        ("store 1.0 x", "wrong set, or inside a sum"),
        ("reach 1.0 replace", "wrong set, or inside a sum"),
        ("phase items 1; remove", "there is no particle"),
        ("i: i32 = index 0", "there is no such axis of a node"),
        ("phase items 1; i: i32 = index 1", "there is no such axis of a node"),
        ("y: f32 = received 0", "there is no node"),
        ("y: f32 = load_at 0.0 n", "it reads a grid"),
        ("phase items 1; sum s", "it is not in a phase of the stencil's particles"),
    ];
    refuses(Stage::Recorded, &cases);
}

#[test]
fn pair_operations_and_nothing_else_lie_in_sums() {
    let cases = [
        ("k: f32 = step 0", "there is no such axis of a sum"),
        ("sum s; k: f32 = tap 1 0 x x", "there is no such axis of a sum"),
        ("y: f32 = term sum x", "it is not directly inside a sum"),
        ("sum s; if b; deposit 0 x", "it is not directly inside a sum"),
        ("sum s; store 0.0 x", "wrong set, or inside a sum"),
        ("sum s; accumulate 0.0 sum n x", "it is inside a sum"),
        ("sum s; y: f32 = load 2.0", "wrong set"),
        ("sum s; sum s", "it needs a stencil, outside any sum"),
        ("sum r", "it needs a stencil, outside any sum"),
        ("y: f32 = moment 2.0 s w", "wrong set"),
    ];
    refuses(Stage::Recorded, &cases);
}

#[test]
fn types_match() {
    let cases = [
        ("param 0", "it needs a type"),
        ("c: bool = cast x", "it casts to numbers"),
        ("m: i32 = sqrt n", "not for this type"),
        ("y: f32 = not x", "not for this type"),
        ("y: f32 = rem x x", "not for this type"),
        ("c: bool = add b b", "not for this type"),
        ("sum s; k: i32 = step 0", "it is a real"),
        ("y: f32 = add x n", "its operands have the wrong types"),
        ("y: f32 = add x", "its operands have the wrong types"),
        ("store 0.0 n", "its operands have the wrong types"),
        ("if x", "its operands have the wrong types"),
        ("y: f32 = lt x x", "its result has the wrong type"),
        ("y: f64 = load 0.0", "its result has the wrong type"),
        ("q: void = ramp w", "an operand is of the wrong kind"),
        ("spread 0 s r x", "an operand is of the wrong kind"),
    ];
    refuses(Stage::Recorded, &cases);
}

#[test]
fn a_scheduled_phase_stands_alone() {
    let cases = [
        ("lazy once", "a lazy phase is left"),
        ("phase items 0; store 0.0 x", "an operand is out of scope"),
        ("t: void = stencil 1 x; sum s; end; sum t; end", "its phase sums over another relation"),
    ];
    refuses(Stage::Scheduled, &cases);
    for (text, _) in cases {
        verify(kernel(&format!("{PARTICLES}; {text}")), Stage::Recorded).unwrap();
    }
}
