mod common;
use common::*;

#[fields]
struct Nowhere {
    m: f64,
}

fn roles(grid: &mut Nodes, points: &mut Points, w: BSpline<2>) -> Result<()> {
    p2g!(points => p, grid => n, w => np, { m[p] = Σ w[np]; })
}

fn not_a_set(points: Vec<Point>) -> Result<()> {
    each!(points => p, { Σ m[p] })?;
    Ok(())
}

fn shared(points: &Points, table: &Table<f64>) -> Result<()> {
    each!(points => p, { m[p] = 0; })?;
    each!(points => p, { table[0] += m[p]; })
}

fn not_a_basis(grid: &mut Nodes, points: &Points, w: f64) -> Result<()> {
    p2g!(grid => i, points => p, w => ip, { m[i] = Σ w[ip]; v[i] = Σ grad(w[ip]); })
}

fn no_position(grid: &mut Nodes, points: &Particles<Nowhere>, w: BSpline<2>) -> Result<()> {
    p2g!(grid => i, points => p, w => ip, { m[i] = Σ w[ip]; })
}

fn other_dimension(grid: &mut Grid<Nowhere, Mesh<3>>, points: &Points, w: BSpline<2>) -> Result<()> {
    p2g!(grid => i, points => p, w => ip, { m[i] = Σ w[ip]; })
}

fn captures(points: &mut Points, density: Vec<f64>) -> Result<()> {
    each!(points => p, { m[p] = density[k[p]]; })?;
    each!(points => p, { m[p] = mass; })
}

fn main() {}
