mod common;
use common::*;

fn misuse(grid: &mut Nodes, points: &mut Points, w: BSpline<2>) -> Result<()> {
    each!()?;
    each!(points => p)?;
    each!({ m[p] = 0; })?;
    each!(points, { m[p] = 0; })?;
    each!(points => p, w = BSpline::<2> => ip, {})?;
    p2g!(grid => i, points => p, {})?;
    p2g!(grid => i, points => i, w => ii, {})?;
    p2g!(grid => i, points => p, BSpline::<2> => ip, {})?;
    p2g!(grid => i, points => p, w => ip where m[p] > 0, {})?;
    p2g!(grid => i, points => p, others => q, u = w => ab, {})?;
    p2g!(grid => i, points => p where m[i] > 0, w => ip, {})?;
    p2g!(grid => i, points => p, w = Hat::new(m[i]) => ip, {})?;
    each!(points => p where m[p] > Σ m[p], {})?;
    Ok(())
}

fn main() {}
