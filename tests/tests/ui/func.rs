use summand::prelude::*;

#[func]
fn concrete(x: f64) -> f64 {
    x * x
}

#[func]
fn in_place<S: Real>(x: &mut S) {
    *x = 0;
}

#[func]
fn recursive<S: Real>(x: S) -> S {
    if x > 1 { recursive(x / 2) } else { x }
}

#[func]
fn narrowed<S: Real>(k: i32) -> S {
    k as f32
}

#[func]
fn not_mutable<S: Real>(x: S) -> S {
    x += 1;
    x
}

#[func]
fn wrong_shape<S: Real>(v: Vec2<S>) -> Vec2<S> {
    v + 1
}

#[func]
struct Misplaced;

fn main() {
    let _ = (concrete(1.0), recursive(1.0), Misplaced);
}
