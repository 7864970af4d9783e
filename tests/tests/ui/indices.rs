mod common;
use common::*;

fn misuse(grid: &mut Nodes, points: &mut Points, w: BSpline<2>) -> Result<()> {
    p2g!(grid => i, points => p, w => ip, { m[i] = m[p]; })?;
    p2g!(grid => i, points => p, w => ip, { let mass = m[p]; m[i] = mass; })?;
    p2g!(grid => i, points => p, w => ip, { m[i] = Σ m[ip]; })?;
    p2g!(grid => i, points => p, w => ip, { w[ip] = 1; })?;
    g2p!(grid => i, points => p, w => ip, { v[p] = Σ grad(m[i]); })?;
    g2p!(grid => i, points => p, w => ip, { m[p] = Σ w[ip] * m[i + [1, 0]]; })?;
    each!(points => p, { k[p] = p; })?;
    each!(points => p, { m[p] = v.x[p]; })?;
    each!(grid => i, { for i in 0..2 {} })?;
    each!(grid => i, { m[i + [1, 0]] = 0; })?;
    each!(grid => i, { if m[i] > 0 { m[i] = 0; v[i].x = m[i + [1, 0]]; } })?;
    each!(grid => i, { for _ in 0..2 { m[i] = m[i - [1, 0]]; } })?;
    each!(points => p, { table[k[p]] = m[p]; })?;
    each!(points => p, { if k[p] > 0 { table[0] += 1; m[p] = table[0]; } })?;
    each!(points => p, { total += m[p]; })?;
    Ok(())
}

fn main() {}
