//! A program gives the same bits on every run and at every thread count.

use summand::prelude::*;
use summand::{Field, Result};

use crate::scene::{Node, cloud, cube, deposit};

fn record<F: Field>(bits: &mut Vec<u64>, values: &[F]) {
    values.iter().for_each(|value| value.encode(&mut |scalar| bits.push(scalar.0)));
}

/// Every bit of a run in which particles change tiles, cross a seam, leave and arrive.
fn run<T: Float, const D: usize>(threads: usize, cells: u32) -> Result<Vec<u64>> {
    let device = summand::cpu_with_threads(threads)?;
    let mesh = cube::<D>(cells).periodic(std::array::from_fn(|axis| axis == 0))?;
    let mut grid = Grid::<Node<T, D>, _>::new(&device, &mesh, Pointer)?;
    let mut points = Particles::new(&device, cloud::<T, D>(&mesh, 50_000))?;
    points.on_escape(Escape::Remove);
    let (mut load, mut bits) = (Table::<Vector<T, D>>::zeros(&device, 4)?, Vec::new());
    for _ in 0..4 {
        deposit(&mut grid, &points)?;
        g2p!(grid => i, points => p, w = BSpline::<2> => ip, {
            v[i] /= m[i];
            v[p] += 0.1 * Σ w[ip] * v[i];
            x[p] += 0.2 * v[p];
            load[(2 * m[p]) as i32 % 3] += Σ m[p] * v[p];
        })?;
        let totals = each!(grid => i, points => p, {
            load[3] += Σ v[i];
            (Σ m[p] * dot(v[p], v[p]), Σ m[i] * v[i], max(norm(v[p])))
        })?;
        record(&mut bits, &[totals.get()?]);
        points.extend(cloud(&mesh, 1000))?;
    }
    assert!(points.removed() > 100);
    record(&mut bits, &points.to_vec()?);
    record(&mut bits, &grid.get(|n| n.v)?);
    record(&mut bits, &load.to_vec()?);
    bits.extend(points.ids()?);
    Ok(bits)
}

fn check<T: Float, const D: usize>(cells: u32) -> Result<()> {
    let alone = run::<T, D>(1, cells)?;
    for threads in [1, 2, 3, 8] {
        assert!(run::<T, D>(threads, cells)? == alone, "{threads} threads differ from one");
    }
    Ok(())
}

#[test]
fn threads_do_not_show_in_2d_at_f64() -> Result<()> {
    check::<f64, 2>(200)
}

#[test]
fn threads_do_not_show_in_3d_at_f32() -> Result<()> {
    check::<f32, 3>(36)
}
