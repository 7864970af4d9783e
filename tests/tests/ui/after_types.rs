mod common;
use common::*;

fn not_mutable(points: Points) -> Result<()> {
    each!(points => p, { m[p] = 0; })
}

fn not_covered(points: &mut Points) -> Result<()> {
    each!(points => p, { m[p] = match kind[p] { Kind::Water => 1, Kind::Snow => 2 }; })
}

#[func]
fn changed_in_place<S: Real>(pair: [S; 2]) -> S {
    pair.reverse();
    pair[0]
}

fn main() {}
