//! A `#[func]` gives the same answer on the host, in a kernel, and as the plain Rust beside it.
#![allow(non_snake_case)]

use summand::prelude::*;
use summand_tests::{assert_close, on_every_device};

#[fields]
struct Case {
    x: f64,
    k: i32,
    y: f64,
}

const REALS: [f64; 7] = [-2.5, -1.0, 0.0, 0.3, 1.0, 4.75, 40.0];

fn cases() -> impl Iterator<Item = Case> {
    REALS.into_iter().flat_map(|x| (-2..7).map(move |k| Case { x, k, y: f64::NAN }))
}

/// Tests `fn name<S: Real>(x: S, k: i32) -> S` against a closure.
macro_rules! agrees {
    ($test:ident, $function:ident, $plain:expr) => {
        #[test]
        fn $test() {
            let plain: fn(f64, i32) -> f64 = $plain;
            let expected: Vec<_> = cases().map(|case| plain(case.x, case.k)).collect();
            let on_host: Vec<_> = cases().map(|case| $function(case.x, case.k)).collect();
            assert_close(&on_host, &expected, 1e-13);
            on_every_device(|device| {
                let mut set = Particles::new(device, cases())?;
                each!(set => p, { y[p] = $function(x[p], k[p]); })?;
                assert_close(&set.get(|p| p.y)?, &expected, 1e-13);
                Ok(())
            });
        }
    };
}

#[func]
fn literals<S: Real>(x: S, k: i32) -> S {
    let half: S = 1.0 / 2;
    let parts = [1, x, 2.5];
    let positive = if x > 0 { x } else { 0 };
    1 + 2 * x / 3 - half
        + (7 / 7 + k / 2 + (1 << 3)) as S
        + parts[0]
        + positive
        + sqrt(4)
        + S::literal(0.25)
}
agrees!(literals_take_the_type_that_is_due, literals, |x, k| {
    1.0 + 2.0 * x / 3.0 - 0.5 + f64::from(1 + k / 2 + 8) + 1.0 + x.max(0.0) + 2.25
});

#[func]
fn bounds<S: Real>(x: S, k: i32) -> S {
    max(0, x) + clamp(vec2(x, -x), -1, 0.5).sum() + min(k, 3) as S + x.powi(2) + x.max(1)
}
agrees!(bounds_take_literals_on_either_side, bounds, |x, k| {
    x.max(0.0)
        + x.clamp(-1.0, 0.5)
        + (-x).clamp(-1.0, 0.5)
        + f64::from(k.min(3))
        + x * x
        + x.max(1.0)
});

#[func]
fn casts<S: Real>(x: S, k: i32) -> S {
    let hash = (k as u32 * 2_654_435_761_u32) >> 28;
    (x as i32 % 3) as S
        + hash as S
        + (x > 0.5) as i32 as S
        + (!k & 5 | k ^ 1) as S
        + 2.9 as usize as S
}
agrees!(casts_and_bits_are_rusts, casts, |x, k| {
    let hash = (k as u32).wrapping_mul(2_654_435_761) >> 28;
    f64::from(x as i32 % 3 + i32::from(x > 0.5) + (!k & 5 | k ^ 1) + 2) + f64::from(hash)
});

#[func]
fn guarded<S: Real>(x: S, k: i32) -> S {
    let items = [x, 2 * x, -x];
    let inside = k >= 0 && k < 3 && items[k] > 0;
    let divides = k == 0 || 12 / k > 2;
    if inside {
        items[k]
    } else if divides && !(x < 0) {
        7
    } else {
        -7
    }
}
agrees!(the_right_of_and_and_or_runs_only_if_needed, guarded, |x, k| {
    let item = [x, 2.0 * x, -x].get(k as usize).copied().filter(|&item| item > 0.0);
    item.unwrap_or(if (k == 0 || 12 / k > 2) && x >= 0.0 { 7.0 } else { -7.0 })
});

#[func]
fn shadowing<S: Real>(mut x: S, k: i32) -> S {
    let (mut a, mut b) = (1.0, 2.0);
    if k > 1 {
        a += x;
        let mut a = a * 10;
        if x > 0 {
            a -= 1;
            x = 3;
        }
        b = a;
    } else {
        (a, b) = (b, a);
    }
    let [first, .., last] = [a, 0, b];
    first + 100 * last + x
}
agrees!(branches_assign_the_right_variables, shadowing, |x, k| match (k > 1, x > 0.0) {
    (true, true) => 1.0 + x + 100.0 * ((1.0 + x) * 10.0 - 1.0) + 3.0,
    (true, false) => 1.0 + x + 100.0 * ((1.0 + x) * 10.0) + x,
    (false, _) => 102.0 + x,
});

const LIMIT: i32 = 5;

#[func]
fn matching<S: Real>(x: S, k: i32) -> S {
    let first = match k {
        -2 | 0 => x,
        LIMIT => 50,
        n @ 1..3 if x > 0 => n as S,
        ..=-1 => -1,
        n => (n * n) as S,
    };
    let second = match (x < 1, k % 2 == 0) {
        (true, true) => 0.25,
        (true, false) => 0.5,
        (false, even) => even as S,
    };
    first + second
}
agrees!(match_takes_the_first_arm_that_fits, matching, |x, k| {
    let first = match k {
        -2 | 0 => x,
        LIMIT => 50.0,
        1..3 if x > 0.0 => f64::from(k),
        ..=-1 => -1.0,
        _ => f64::from(k * k),
    };
    first + [[0.0, 1.0], [0.5, 0.25]][usize::from(x < 1.0)][usize::from(k % 2 == 0)]
});

#[func]
fn returning<S: Real>(x: S, k: i32) -> S {
    if k == 0 {
        return 0;
    }
    let share = match 12 / k {
        6 => return x,
        share => share,
    };
    if x < 0 {
        if k > 3 {
            return -x;
        } else {
            return 2 * x;
        }
    }
    share as S
}
agrees!(nothing_runs_after_a_return, returning, |x, k| match k {
    0 => 0.0,
    2 => x,
    _ if x < 0.0 =>
        if k > 3 {
            -x
        } else {
            2.0 * x
        },
    _ => f64::from(12 / k),
});

#[func]
fn counting<S: Real>(x: S, k: i32) -> S {
    let mut total = 0.0;
    for n in 0..k {
        total += x * n as S;
    }
    for n in (1..=3).rev() {
        total = total / 2 + n as S;
    }
    for _ in 0..40 {
        total += 1;
    }
    for n in (k..4).rev() {
        total = 0.5 * total - n as S;
    }
    total
}
agrees!(for_counts_up_and_down, counting, |x, k| {
    let total: f64 = (0..k).map(|n| x * f64::from(n)).sum();
    let total = (1..=3).rev().fold(total, |total, n| total / 2.0 + f64::from(n)) + 40.0;
    (k..4).rev().fold(total, |total, n| 0.5 * total - f64::from(n))
});

/// Writes one body both as a `#[func]` and as plain Rust.
macro_rules! both_ways {
    ($test:ident, $name:ident, |$x:ident, $k:ident| $body:block) => {
        #[func]
        fn $name<S: Real>($x: S, $k: i32) -> S $body

        agrees!($test, $name, |$x, $k| {
            type S = f64;
            $body
        });
    };
}

both_ways!(while_takes_break_and_continue, halving, |x, k| {
    let (mut y, mut rounds) = (x, 0);
    while y > 0.1 {
        rounds += 1;
        if rounds == k {
            continue;
        }
        y /= 2.0;
        if rounds > 5 {
            break;
        }
        y -= 0.01;
    }
    y + rounds as S
});

both_ways!(loop_gives_the_value_of_its_break, doubling, |x, k| {
    let (mut y, mut rounds) = (x * x + 0.5, 0);
    let last = loop {
        if y > 100.0 {
            break y;
        }
        if rounds == k {
            return -y;
        }
        y *= 2.0;
        rounds += 1;
    };
    last + rounds as S
});

both_ways!(labels_lead_out_of_nested_loops, searching, |x, k| {
    let mut total = x;
    'rows: for row in 0..4 {
        for column in 0..1_000_000_000 {
            if column > row {
                continue 'rows;
            }
            if row * column == k {
                break 'rows;
            }
            total += (row - 2 * column) as S;
        }
        total = -1.0;
    }
    'checked: {
        if total < 0.0 {
            break 'checked 0.5;
        }
        total
    }
});

both_ways!(a_loop_may_end_only_by_returning, collatz, |x, k| {
    let (mut n, mut steps) = (k * k + 1, 0);
    loop {
        if n == 1 {
            return x + steps as S;
        }
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
});

#[func]
fn identity_or<S: Real>(F: Mat2<S>, keep: bool) -> Mat2<S> {
    if !keep {
        return 2 * I;
    }
    F
}

#[func]
fn parts<S: Real>(x: S, k: i32) -> S {
    let mut F: Mat2<S> = I;
    let axis = abs(k) % 2;
    F[(0, axis)] += x;
    F[1][axis] = 3;
    let mut v = F[0];
    v.y *= 2;
    v[axis] -= 1;
    let unit = I;
    det(identity_or(F, k > 0)) + dot(v, Vector::unit(1)) + v.x + tr(identity_or(unit * x, true))
}
agrees!(parts_of_tensors_are_assigned, parts, |x, k| {
    let (mut F, axis) = (Mat2::<f64>::identity(), k.unsigned_abs() as usize % 2);
    F[(0, axis)] += x;
    F[(1, axis)] = 3.0;
    (if k > 0 { det(F) } else { 4.0 }) + F[(0, 0)] + 2.0 * F[(0, 1)] - 1.0 + 2.0 * x
});

#[fields]
struct Spring<S: Real> {
    stiffness: S,
    power: S::Int,
}

trait Force<S: Real> {
    fn force(&self, stretch: S) -> S;
}

#[func]
impl<S: Real> Force<S> for Spring<S> {
    fn force(&self, stretch: S) -> S {
        -self.stiffness * powi(stretch, self.power)
    }
}

impl<S: Real> Spring<S> {
    #[func]
    fn hardened(mut self, by: S) -> Self {
        if by > 0 {
            self.stiffness *= 1 + by;
        }
        Self { power: self.power + 1, ..self }
    }
}

/// Holds plain numbers, which become constants.
struct Scale {
    factor: f64,
}

impl Scale {
    #[func]
    fn apply<R>(&self, x: R) -> R
    where
        R: Real,
    {
        self.factor * x
    }
}

#[func]
fn methods<S: Real>(x: S, k: i32) -> S {
    let spring = Spring { stiffness: 2, power: abs(k) }.hardened(x);
    let Spring { stiffness, .. } = spring;
    spring.force(0.5) + stiffness * std::f64::consts::PI
}
agrees!(methods_and_structs_work, methods, |x, k| {
    2.0 * (1.0 + x.max(0.0)) * (std::f64::consts::PI - 0.5_f64.powi(k.abs() + 1))
});

#[test]
fn the_plain_numbers_of_self_are_lifted() {
    assert_eq!(Scale { factor: 1.5 }.apply(2.0_f32), 3.0);
}

#[func]
fn names<T: Real>(sum: T, index: i32) -> T {
    let (I, S, __real, __state, __value) = (2.0, 3.0, 4.0, 5.0, 6.0);
    let mut __operand = sum - 1;
    if index > 0 {
        __operand = 1 + I * S + __operand * __real + __state * __value;
    }
    __operand
}
agrees!(no_name_is_reserved, names, |x, k| if k > 0 { 37.0 + 4.0 * (x - 1.0) } else { x - 1.0 });

#[test]
#[should_panic(expected = "index out of range")]
fn an_index_out_of_range_panics_on_the_host() {
    #[func]
    fn component<S: Real>(v: Vec2<S>, axis: usize) -> S {
        v[axis]
    }
    component(vec2(1.0, 2.0), 2);
}
