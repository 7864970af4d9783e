use summand::prelude::*;

#[fields]
struct Counted {
    m: f64,
    count: usize,
}

#[fields]
struct Growing {
    history: Vec<f64>,
}

struct Unmarked;

#[fields]
struct Nesting {
    m: f64,
    inner: Unmarked,
}

#[fields]
struct Twice {
    #[position]
    x: Vec2<f64>,
    #[position]
    y: Vec2<f64>,
}

#[fields]
struct OnALine {
    #[position]
    x: f64,
}

#[fields]
enum WithData {
    Water,
    Snow(f64),
}

#[fields]
enum Numbered {
    Water = 1,
}

#[fields]
fn misplaced() {}

fn main() {}
