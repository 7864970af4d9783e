use summand::prelude::*;

macro_rules! doubled {
    ([] $($body:tt)*) => { each!(points => p, { $($body)* 1 }) };
    ([x $($more:tt)*] $($body:tt)*) => { doubled!([$($more)*] $($body)* $($body)*) };
}

fn main() {
    let _ = doubled!([x x x x x x x x x x x x x x] -);
}
