//! The fields, meshes and particles that most tests start from.

use std::array::from_fn;
use std::fmt::Debug;

use summand::Result;
use summand::prelude::*;

#[fields]
#[derive(Debug, PartialEq)]
pub struct Node<S: Real, const D: usize> {
    pub m: S,
    pub v: Vector<S, D>,
}

#[fields]
#[derive(Debug, PartialEq)]
pub struct Point<S: Real, const D: usize> {
    #[position]
    pub x: Vector<S, D>,
    pub m: S,
    pub v: Vector<S, D>,
}

pub type Grid2 = Grid<Node<f64, 2>>;
pub type Points2 = Particles<Point<f64, 2>>;

/// A power of two, so that positions on nodes and faces are exact.
pub const H: f64 = 0.125;

/// A cube of this many cells a side, from zero.
pub fn cube<const D: usize>(cells: u32) -> Mesh<D> {
    Mesh::new(H, from_fn(|_| 0.0..f64::from(cells) * H)).unwrap()
}

/// A particle of unit mass.
pub fn at_rest<const D: usize>(x: [f64; D]) -> Point<f64, D> {
    Point { x: Vector(x), m: 1.0, v: Vector::zero() }
}

/// Particles with random masses and velocities, all over a mesh. The same on every run.
pub fn cloud<T: Float, const D: usize>(mesh: &Mesh<D>, count: usize) -> Vec<Point<T, D>> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    let length = mesh.cells().map(|cells| f64::from(cells) * mesh.spacing());
    let point = |_| Point {
        x: Vector::from_fn(|a| T::literal(mesh.origin().0[a] + random.f64() * length[a])),
        m: T::literal(0.5 + random.f64()),
        v: Vector::from_fn(|_| T::literal(2.0 * random.f64() - 1.0)),
    };
    (0..count).map(point).collect()
}

/// Runs an expression with `$w` as the B-spline of a degree that is known only at run time.
macro_rules! with_spline {
    ($degree:expr, $w:ident => $body:expr) => {
        with_spline!($degree, $w => $body, 1 2 3)
    };
    ($degree:expr, $w:ident => $body:expr, $($known:literal)*) => {
        match $degree {
            $($known => {
                let $w = BSpline::<$known>;
                $body
            })*
            other => panic!("no B-spline has degree {other}"),
        }
    };
}
pub(crate) use with_spline;

/// Sums mass and momentum into a grid, with quadratic B-splines.
pub fn deposit<T: Float, const D: usize>(
    grid: &mut Grid<Node<T, D>, Mesh<D>>,
    points: &Particles<Point<T, D>>,
) -> Result<()> {
    p2g!(grid => i, points => p, w = BSpline::<2> => ip, {
        m[i] = Σ w[ip] * m[p];
        v[i] = Σ w[ip] * m[p] * v[p];
    })
}

/// Moves particles along their velocities.
pub fn drift<T: Float, const D: usize>(points: &mut Particles<Point<T, D>>, dt: f64) -> Result<()> {
    each!(points => p, { x[p] += dt * v[p]; })
}

pub fn node_mass(grid: &Grid2) -> Result<f64> {
    Ok(grid.get(|n| n.m)?.iter().sum())
}

/// Asserts that something failed with these words in its message.
#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}

/// The rows of a CSV file in `tests/data`. A label reads as NaN.
pub fn data(name: &str) -> Vec<Vec<f64>> {
    let path = format!("{}/data/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
    text.lines().skip(1).map(row).collect()
}
