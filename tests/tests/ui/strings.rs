mod common;
use common::*;

fn misuse(grid: &mut Nodes, points: &mut Points, w: BSpline<2>) -> Result<()> {
    p2g!(grid => i, points => p, w => ip, "
        m[i] = ∑ w[ip] * m[p];
        v[i] = ∑ v[p] ⊗ ∇w[ip] + m[p];
    ")?;
    p2g!(grid => i, points => p, w => ip, "m[i] = ∑ (w[ip] * m[p];")?;
    p2g!(grid => i, points => p, w => ip, "m[i] = ∑ √m[p];")?;
    p2g!(grid => i, points => p, w => ip, "v[i] = ∑ ∇(w[ip]);")?;
    p2g!(grid => i, points => p, w => ip, "v[i] = ∑ v[p] ⋅;")?;
    p2g!(grid => i, points => p, w => ip, "m[i] = ∑ v[p] ⋅ m[p];")?;
    p2g!(grid => i, points => p where m[i] > 0, w => ip, "m[i] = 0;")?;
    Ok(())
}

fn main() {}
