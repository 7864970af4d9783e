//! Printing and parsing.

use summand_ir::Kernel;

/// Every declaration, and every operation with its own syntax. It need not be valid.
const EVERYTHING: &str = "\
set particles f32 f64 i32 u32 bool
set grid 2 16 f32
table given f32 i32
table max f64
relation 0 1 3 0 4
channel min f32
lazy once
  v1: f32 = const 0.1
  v2: f64 = const 5e-324
  v3: f64 = const -0.0
  v4: f32 = const -inf
  v5: f64 = const NaN
  v6: i32 = const -2147483648
  v7: u32 = const 4294967295
  v8: bool = const true
  v9: f32 = param 3
phase outside 0
  check escaped v8 v6
  remove
phase items 0
  only v8
  v15: f32 = load 0.0
  v16: f32 = load_at 1.0 v6 v6
  v17: f64 = cast v16
  v18: f32 = atan2 v15 v16
  v19: f32 = select v8 v15 v16
  store 0.0 v19
  v21: i32 = fetch 0.1 v6
  accumulate 1.0 max v6 v17
  if v8
    loop
      v25: f32 = carry v1
      while v8
      next v25 v9
    end
  else
    call svd
      v31: f32 = argument v1
      v32: f32 = result v31
    end
  end
  v35: f32 = phi v25 v32
  v36: void = stencil 0 v1 v1
  sum v36
    v38: i32 = index 1
    v39: f32 = step 0
    v40: f32 = tap 1 2 v1 v9
    v41: f32 = term min v40
    deposit 0 v39
  end
  v44: void = row v1
  v45: void = row v9 v44
  v46: void = ramp v45
  v47: void = separable v45 v46
  v48: f32 = moment 1.0 v36 v47
  spread 0 v36 v47 v48
phase items 1
  v51: f32 = received 0
  reach 1.0 extend
";

#[test]
fn printing_undoes_parsing() {
    assert_eq!(EVERYTHING.parse::<Kernel>().unwrap().to_string(), EVERYTHING);
}

#[test]
fn names_comments_and_indentation_mean_nothing() {
    let free = "# a comment\n\n   phase once # another\nx: f32 = param 0\ny: f32 = neg x";
    let plain = "phase once\n  v1: f32 = param 0\n  v2: f32 = neg v1\n";
    assert_eq!(free.parse::<Kernel>().unwrap().to_string(), plain);
}

#[test]
fn mistakes_are_named_with_their_line() {
    for (line, message) in [
        ("set cloud f32", "expected particles or grid, found `cloud`"),
        ("set particles f16", "expected a type, found `f16`"),
        ("set grid two 8", "expected a number, found `two`"),
        ("table mean f32", "expected sum, min or max, found `mean`"),
        ("relation 0 1 3", "expected a number"),
        ("channel sum f32 f32", "unexpected `f32`"),
        ("phase twice", "expected once, items or outside"),
        ("y: f32 neg x", "expected =, found `neg`"),
        ("y: f32 =", "expected an operation"),
        ("y: f32 = cube x", "unknown operation `cube`"),
        ("y: f32 = neg y", "expected an earlier value, found `y`"),
        ("y: f32 = add x x x x", "more than three operands"),
        ("y: f32 = load 3", "expected a component such as 0.1, found `3`"),
        ("y: f32 = const one", "expected a number, found `one`"),
        ("check luck x", "expected a fault, found `luck`"),
        ("call qr", "expected a built-in function, found `qr`"),
        ("reach 0.0 far", "expected a kind of reach, found `far`"),
    ] {
        let error = format!("x: f32 = param 0\n{line}").parse::<Kernel>().expect_err(line);
        assert_eq!(error.to_string(), format!("line 2: {message}"));
    }
}
