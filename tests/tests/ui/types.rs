mod common;
use common::*;

fn misuse(grid: &mut Nodes, points: &mut Points, w: BSpline<2>) -> Result<()> {
    each!(points => p, { v[p] = v[p] + F[p]; })?;
    each!(points => p, { m[p] = v[p] * v[p]; })?;
    each!(points => p, { m[p] = m[p] * k[p]; })?;
    each!(points => p, { k[p] = k[p] * 0.5; })?;
    each!(points => p, { m[p] = v[p]; })?;
    each!(points => p, { v[p] = 0.0; })?;
    each!(points => p, { m[p] = 2 * rho[p] + 1; })?;
    each!(points => p, { rho[p] += 1; })?;
    each!(points => p, { if m[p] { m[p] = 0; } })?;
    each!(points => p, { m[p] = v[p][m[p]]; })?;
    each!(points => p, { for _ in 0..m[p] {} })?;
    each!(points => p, { v[p] = position(p); })?;
    each!(grid => i, { m[i] = m[i + [1, 0, 0]]; })?;
    g2p!(grid => i, points => p, w => ip, { v[p] = Σ w[ip] * x[i]; })?;
    #[allow(non_snake_case)]
    let I = 2.5_f64;
    each!(points => p, { v[p] = I * v[p]; })?;
    Ok(())
}

fn main() {}
