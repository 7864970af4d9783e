//! Transfers as plain loops, and the comparison of kernels with them.

use std::array::from_fn;
use std::collections::BTreeMap;

use summand::prelude::*;
use summand::{Layout, Result};
use summand_tests::assert_close;

use crate::scene::{Node, Point, with_spline};

pub type Nodes<const D: usize> = BTreeMap<[i32; D], Node<f64, D>>;

/// One node of a stencil.
pub struct Tap<const D: usize> {
    pub node: [i32; D],
    pub weight: f64,
    pub gradient: Vector<f64, D>,
    pub offset: Vector<f64, D>,
}

/// The centred B-spline by the recurrence of Cox and de Boor, which the library does not use.
fn spline(degree: i32, r: f64) -> f64 {
    if degree == 0 {
        return f64::from((-0.5..0.5).contains(&r));
    }
    let (half, lower) = (f64::from(degree + 1) / 2.0, |r| spline(degree - 1, r));
    ((half + r) * lower(r + 0.5) + (half - r) * lower(r - 0.5)) / f64::from(degree)
}

pub fn stencil<const D: usize>(mesh: &Mesh<D>, degree: i32, x: Vector<f64, D>) -> Vec<Tap<D>> {
    let (h, width) = (mesh.spacing(), degree + 1);
    let cells = ((x - mesh.origin()) / h).0;
    let first = cells.map(|x| (x - f64::from(degree - 1) / 2.0).floor() as i32);
    let tap = |number: i32| {
        let node: [i32; D] = from_fn(|a| first[a] + number / width.pow(a as u32) % width);
        let r: [f64; D] = from_fn(|a| cells[a] - f64::from(node[a]));
        let slope = |r: f64| (spline(degree - 1, r + 0.5) - spline(degree - 1, r - 0.5)) / h;
        let product = |along: Option<usize>| {
            let factor = |a| if along == Some(a) { slope(r[a]) } else { spline(degree, r[a]) };
            (0..D).map(factor).product()
        };
        let wrap = |a: usize| node[a].rem_euclid(mesh.cells()[a]);
        Tap {
            node: from_fn(|a| if mesh.periodic_axes()[a] { wrap(a) } else { node[a] }),
            weight: product(None),
            gradient: Vector::from_fn(|a| product(Some(a))),
            offset: Vector(r) * -h,
        }
    };
    (0..width.pow(D as u32)).map(tap).collect()
}

/// Sums a term into the nodes that the particles' stencils cover.
pub fn scatter<const D: usize>(
    mesh: &Mesh<D>,
    degree: i32,
    points: &[Point<f64, D>],
    term: impl Fn(&Point<f64, D>, &Tap<D>) -> Node<f64, D>,
) -> Nodes<D> {
    let mut nodes = Nodes::new();
    for point in points {
        for tap in stencil(mesh, degree, point.x) {
            let node = nodes.entry(tap.node).or_insert(Node { m: 0.0, v: Vector::zero() });
            let Node { m, v } = term(point, &tap);
            *node = Node { m: node.m + m, v: node.v + v };
        }
    }
    nodes
}

/// What [`crate::scene::deposit`] must give.
pub fn deposited<const D: usize>(mesh: &Mesh<D>, points: &[Point<f64, D>]) -> Nodes<D> {
    scatter(mesh, 2, points, |p, tap| Node { m: tap.weight * p.m, v: tap.weight * p.m * p.v })
}

/// Asserts that exactly these nodes are active, with these values.
#[track_caller]
pub fn assert_nodes<T: Float, const D: usize>(
    grid: &Grid<Node<T, D>, Mesh<D>>,
    expected: &Nodes<D>,
    tolerance: f64,
) {
    assert_eq!(grid.active_nodes().unwrap(), Vec::from_iter(expected.keys().copied()));
    let fields = grid.get(|n| n.m).unwrap().into_iter().zip(grid.get(|n| n.v).unwrap());
    let found = fields.map(|(m, v)| Node { m: m.into(), v: v.map(Into::into) });
    assert_close(&Vec::from_iter(found), &Vec::from_iter(expected.values().copied()), tolerance);
}

fn widen<T: Float, const D: usize>(p: &Point<T, D>) -> Point<f64, D> {
    Point { x: p.x.map(Into::into), m: p.m.into(), v: p.v.map(Into::into) }
}

/// Scatters and gathers with weights, gradients and offsets, and compares with plain loops.
pub fn check_transfers<T: Float, const D: usize>(
    device: &Device,
    mesh: &Mesh<D>,
    layout: impl Into<Layout>,
    degree: i32,
    start: &[Point<T, D>],
) -> Result<()> {
    println!("degree {degree}, {} particles, {mesh:?}", start.len());
    let mut grid = Grid::new(device, mesh, layout)?;
    let mut points = Particles::new(device, start.iter().copied())?;
    there_and_back(&mut grid, &mut points, degree)?;

    let (h, start) = (mesh.spacing(), Vec::from_iter(start.iter().map(widen)));
    let tolerance = if size_of::<T>() == 4 { 1e-4 } else { 1e-12 };
    let nodes = scatter(mesh, degree, &start, |p, tap| Node {
        m: tap.weight * p.m,
        v: tap.weight * (p.v + tap.offset / h) + tap.gradient * h,
    });
    assert_nodes(&grid, &nodes, tolerance);
    let gather = |p: &Point<f64, D>| {
        let nothing = Point { m: 0.0, v: Vector::zero(), ..*p };
        stencil(mesh, degree, p.x).iter().fold(nothing, |total, tap| {
            let Node { m, v } = nodes[&tap.node];
            let v = total.v + tap.weight * (v + m * tap.offset / h) + m * tap.gradient * h;
            Point { m: total.m + tap.weight * m * m, v, ..total }
        })
    };
    let found = Vec::from_iter(points.to_vec()?.iter().map(widen));
    assert_close(&found, &Vec::from_iter(start.iter().map(gather)), tolerance);
    Ok(())
}

fn there_and_back<T: Float, const D: usize>(
    grid: &mut Grid<Node<T, D>, Mesh<D>>,
    points: &mut Particles<Point<T, D>>,
    degree: i32,
) -> Result<()> {
    let h = grid.mesh().spacing();
    with_spline!(degree, w => {
        p2g!(grid => i, points => p, w => ip, {
            m[i] = Σ w[ip] * m[p];
            v[i] = Σ (w[ip] * (v[p] + offset(ip) / h) + grad(w[ip]) * h);
        })?;
        // The square is not linear in the node, so it takes the general loop.
        g2p!(grid => i, points => p, w => ip, {
            m[p] = Σ w[ip] * m[i] * m[i];
            v[p] = Σ (w[ip] * (v[i] + m[i] * offset(ip) / h) + m[i] * grad(w[ip]) * h);
        })
    })
}
