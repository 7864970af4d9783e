//! The sets that the cases misuse.

pub use summand::Result;
pub use summand::prelude::*;

#[fields]
pub enum Kind {
    Water,
    Snow,
    Sand,
}

#[fields]
pub struct Node {
    pub m: f64,
    pub v: Vec2<f64>,
}

#[fields]
pub struct Point {
    #[position]
    pub x: Vec2<f64>,
    pub m: f64,
    pub v: Vec2<f64>,
    pub F: Mat2<f64>,
    pub k: i32,
    pub kind: Kind,
}

pub type Nodes = Grid<Node>;
pub type Points = Particles<Point>;
