mod common;
use common::*;

fn misuse(grid: &mut Nodes, points: &mut Points, w: BSpline<2>) -> Result<()> {
    each!(points => p, { Σ m[p] * x[p] / Σ m[p] })?;
    each!(points => p, { Σ(m[p]).sqrt() })?;
    each!(points => p, { Σ m[p] * (1 + max(m[p])) })?;
    each!(points => p, { Σ m[p] * })?;
    each!(points => p, { m[p] = sum - m[p]; })?;
    each!(points => p, { let Σ = Σ m[p]; m[p] = Σ -m[p]; })?;
    each!(points => p, { if k[p] > 0 { m[p] = Σ m[p]; } })?;
    each!(points => p, { Σ { m[p] = 0; m[p] } })?;
    each!(points => p, { norm(v[p]) })?;
    each!(grid => i, points => p, { Σ 1 })?;
    each!(grid => i, points => p, { Σ m[i] * m[p] })?;
    p2g!(grid => i, points => p, w => ip, { m[i] = w[ip] * m[p]; })?;
    p2g!(grid => i, points => p, w => ip, { v[i] = Σ w[ip] * v[p] + F[p] * offset(ip); })?;
    p2g!(grid => i, points => p, w => ip, { m[p] = Σ w[ip] * m[i]; })?;
    p2g!(grid => i, points => p, w => ip, { for a in 0..2 { v[i][a] = Σ w[ip]; } })?;
    g2p!(grid => i, points => p, w => ip, { m[i] = Σ w[ip] * m[p]; })?;
    g2p!(grid => i, points => p, w => ip, { Σ m[i] })?;
    g2p2g!(grid => i, points => p, w => ip, { m[i] = Σ w[ip]; m[p] = Σ w[ip] * m[i]; })?;
    p2g!(grid => i, points => p, others => q, w => ip, w => iq, { m[i] = Σ 1; })?;
    p2g!(grid => i, points => p, others => q, w => ip, w => iq, { m[i] = Σ w[ip] * w[iq]; })?;
    p2g!(grid => i, points => p, others => q, w => ip, w => iq, { m[i] = Σ w[ip] * m[q]; })?;
    g2p!(grid => i, other => j, points => p, w => ip, w => jp, {
        if k[p] > 0 { m[p] = Σ w[ip] * m[i] + Σ w[jp] * m[j]; }
    })?;
    each!(points => p, { Σ (2 * m[p]) as f32 })?;
    each!(points => p, { if log { totals[0] += 1; totals[1] += Σ m[p]; } })?;
    Ok(())
}

fn main() {}
