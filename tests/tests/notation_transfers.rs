//! `p2g!`, `g2p!` and `g2p2g!`: headers, bases and what each sum runs over.
#![allow(non_snake_case, mixed_script_confusables)]

use summand::prelude::*;
use summand::{Result, Traced};
use summand_tests::{assert_close, on_every_device};

#[fields]
struct Node {
    m: f64,
    count: i32,
    v: Vec2<f64>,
}

#[fields]
struct Point {
    #[position]
    x: Vec2<f64>,
    m: f64,
    v: Vec2<f64>,
    H: Mat2<f64>,
}

const H: f64 = 0.25;

fn mesh() -> Mesh<2> {
    Mesh::new(H, [0.0..2.0, 0.0..2.0]).unwrap()
}

/// Masses 1, 2 and 3. The last lies on a node.
fn points(device: &Device) -> Result<Particles<Point>> {
    let point = |(x, m)| Point { x, m, v: Vector::zero(), H: Matrix::zero() };
    Particles::new(
        device,
        [(vec2(0.3, 0.45), 1.0), (vec2(0.35, 0.4), 2.0), (vec2(1.5, 1.25), 3.0)].map(point),
    )
}

fn node_mass(grid: &Grid<Node>) -> Result<f64> {
    each!(grid => i, { Σ m[i] })?.get()
}

/// Checks that a basis reproduces a linear field and its gradient.
fn is_linear(device: &Device, w: impl Basis<Traced<f64>>) -> Result<()> {
    let (mut grid, mut points) = (Grid::<Node>::new(device, &mesh(), Dense)?, points(device)?);
    let A = mat2([1.0, 2.0], [-3.0, 4.0]);
    each!(grid => i, { v[i] = A * position(i); })?;
    g2p!(grid => i, points => p, w => ip, {
        m[p] = Σ w[ip] + norm(Σ w[ip] * offset(ip));
        v[p] = Σ w[ip] * v[i] - A * x[p];
        H[p] = Σ outer(v[i], grad(w[ip]));
    })?;
    let found: Vec<_> = points.to_vec()?.iter().map(|p| (p.m, p.v, p.H)).collect();
    assert_close(&found, &[(1.0, Vector::zero(), A); 3], 1e-13);
    Ok(())
}

#[test]
fn the_standard_bases_reproduce_linear_fields() {
    on_every_device(|device| {
        is_linear(device, BSpline::<1>)?;
        is_linear(device, BSpline::<2>)?;
        is_linear(device, BSpline::<3>)?;
        is_linear(device, Mls(BSpline::<1>))?;
        is_linear(device, Mls(BSpline::<2>))?;
        is_linear(device, Mls(BSpline::<3>))
    });
}

#[test]
fn the_hessian_of_a_quadratic_field_is_exact() {
    on_every_device(|device| {
        let (mut grid, mut points) = (Grid::<Node>::new(device, &mesh(), Dense)?, points(device)?);
        g2p!(grid => i, points => p, w = BSpline::<3> => ip, "
            let y = position(i);
            m[i] = y ⋅ y + 3 * y.x * y.y;
            H[p] = 0.5 * (∑ m[i] * ∇∇w[ip] + ∑ m[i] * hessian(w[ip]));
        ")?;
        assert_close(&points.get(|p| p.H)?, &[mat2([2.0, 3.0], [3.0, 2.0]); 3], 1e-12);
        Ok(())
    });
}

#[test]
fn a_term_without_a_weight_still_runs_over_the_stencil() {
    on_every_device(|device| {
        let (mut grid, mut points) =
            (Grid::<Node>::new(device, &mesh(), Pointer)?, points(device)?);
        let w = BSpline::<1>;
        let reached = p2g!(points => p, grid => i, w => pi, {
            count[i] = Σ 1;
            m[i] = max(m[p]);
            (Σ count[i], max(count[i]))
        })?;
        assert_eq!(reached.get()?, (12, 2));
        assert_eq!(grid.get(|n| n.m)?, [2.0, 2.0, 2.0, 2.0, 3.0, 3.0, 3.0, 3.0]);
        g2p!(grid => n, points => q, w => pair, {
            v[q] = vec2(Σ m[n], (Σ 1) as f64);
            m[q] = m[q] / Σ m[q] + min(position(n).x);
        })?;
        assert_eq!(points.get(|p| p.v)?, [vec2(8.0, 4.0), vec2(8.0, 4.0), vec2(12.0, 4.0)]);
        assert_close(&points.get(|p| p.m)?, &[1.0 / 6.0 + 0.25, 2.0 / 6.0 + 0.25, 2.0], 1e-15);
        Ok(())
    });
}

#[test]
fn a_gather_may_stand_in_branches_and_loops() {
    on_every_device(|device| {
        let (mut grid, mut points) = (Grid::<Node>::new(device, &mesh(), Dense)?, points(device)?);
        g2p!(grid => i, points => p, w = BSpline::<2> => ip, {
            let y = position(i);
            if m[p] > 1.5 {
                for a in 0..2 {
                    v[p][a] = Σ w[ip] * y[a];
                }
            }
            while m[p] < 3.5 {
                m[p] += Σ { let half = w[ip] / 2; 2 * half };
            }
            count[i] = 1;
        })?;
        assert_close(
            &points.get(|p| p.v)?,
            &[vec2(0.0, 0.0), vec2(0.35, 0.4), vec2(1.5, 1.25)],
            1e-14,
        );
        assert_close(&points.get(|p| p.m)?, &[4.0; 3], 1e-14);
        Ok(())
    });
}

#[test]
fn sums_replace_or_add_and_filters_choose_the_particles() {
    on_every_device(|device| {
        let (mut grid, points) = (Grid::<Node>::new(device, &mesh(), Pointer)?, points(device)?);
        let w = BSpline::<2>;
        p2g!(grid => i, points => p, w => ip, { (m[i], v[i]) = Σ (w[ip] * m[p], w[ip] * x[p]); })?;
        p2g!(grid => i, points => p where m[p] > 2.5, w => ip, { m[i] = Σ w[ip] * m[p]; })?;
        assert_close(&[node_mass(&grid)?], &[3.0], 1e-14);
        p2g!(grid => i, points => p where m[p] < 1.5, w => ip, { m[i] += Σ w[ip] * m[p]; })?;
        assert_close(&[node_mass(&grid)?], &[4.0], 1e-14);
        assert_close(&[each!(grid => i, { Σ v[i] })?.get()?], &[vec2(2.15, 2.1)], 1e-14);
        Ok(())
    });
}

#[test]
fn a_header_binds_several_sets_grids_and_bases() {
    on_every_device(|device| {
        let mut fine = Grid::<Node>::new(device, &mesh(), Pointer.block(8).levels([4]))?;
        let mut coarse =
            Grid::<Node>::new(device, &Mesh::new(1.0, [0.0..2.0, 0.0..2.0])?, Pointer)?;
        let (sand, mut water, w) = (points(device)?, points(device)?, BSpline::<2>);
        p2g!(fine => i, coarse => j, sand => p, water => q,
             w => ip, w => qi, u = BSpline::<1> => jq, {
            m[i] = Σ w[ip] * m[p] + Σ w[qi] * 10 * m[q];
            m[j] = Σ u[jq] * m[q];
            count[j] = Σ 1;
        })?;
        assert_close(&[node_mass(&fine)?, node_mass(&coarse)?], &[66.0, 6.0], 1e-14);
        g2p!(fine => i, coarse => j, water => q, w => iq, u = BSpline::<1> => jq, {
            v[q] = Σ w[iq] * position(i) + Σ u[jq] * position(j);
            m[q] = (Σ count[j]) as f64;
        })?;
        let doubled: Vec<_> = water.get(|p| p.x)?.into_iter().map(|x| 2.0 * x).collect();
        assert_close(&water.get(|p| p.v)?, &doubled, 1e-14);
        assert_eq!(water.get(|p| p.m)?, [9.0, 9.0, 6.0]);
        Ok(())
    });
}

#[test]
fn transfers_add_to_tables() {
    on_every_device(|device| {
        let (mut grid, points) = (Grid::<Node>::new(device, &mesh(), Pointer)?, points(device)?);
        let (w, mut totals) = (BSpline::<2>, Table::<f64>::zeros(device, 5)?);
        p2g!(grid => i, points => p, w => ip, {
            totals[0] += Σ m[p];
            totals[1] += Σ w[ip] * m[p];
            m[i] = Σ w[ip];
            totals[2] -= Σ m[i];
        })?;
        g2p!(grid => i, points => p, w => ip, {
            totals[3 + (m[p] > 2.5) as i32] += Σ w[ip] * position(i).x;
        })?;
        assert_close(&totals.to_vec()?, &[6.0, 6.0, -3.0, 0.65, 1.5], 1e-14);
        Ok(())
    });
}

#[test]
fn the_second_half_of_g2p2g_uses_the_new_positions() {
    on_every_device(|device| {
        let (mut grid, mut points) =
            (Grid::<Node>::new(device, &mesh(), Pointer)?, points(device)?);
        g2p2g!(grid => i, points => p where x[p].x < 0.5, w = BSpline::<2> => ip, {
            let share = m[p] * Σ w[ip];
            x[p].x += 1;
            m[i] = Σ w[ip] * share;
        })?;
        let moment = each!(grid => i, { Σ m[i] * position(i).x })?.get()?;
        assert_close(&[moment], &[1.3 + 2.0 * 1.35], 1e-14);
        Ok(())
    });
}

/// A hat whose half-width depends on the particle.
#[fields]
struct Hat<S: Real> {
    reach: S,
}

#[func]
impl<S: Real> Basis<S> for Hat<S> {
    const WIDTH: usize = 4;

    fn weight<R: Over<S>>(&self, r: R) -> R {
        max(0, 1 - abs(r) / R::constant(self.reach))
    }

    fn in_cells(self, spacing: S) -> Self {
        Self { reach: self.reach / spacing }
    }
}

/// The same hat, as a plain struct.
#[derive(Clone, Copy)]
struct FixedHat {
    cells: f64,
}

#[func]
impl<S: Real> Basis<S> for FixedHat {
    const WIDTH: usize = 4;

    fn weight<R: Over<S>>(&self, r: R) -> R {
        max(0, 1 - abs(r) / self.cells)
    }
}

#[test]
fn a_users_basis_is_made_for_each_particle_lifted_or_used_as_it_is() {
    on_every_device(|device| {
        let (grid, mut points) = (Grid::<Node>::new(device, &mesh(), Dense)?, points(device)?);
        let (lifted, plain) = (Hat { reach: 2.0 * H }, FixedHat { cells: 2.0 });
        g2p!(grid => i, points => p, w = Hat { reach: min(m[p], 2) * H } => ip, {
            v[p].x = Σ w[ip];
        })?;
        g2p!(grid => i, points => p, lifted => ip, { v[p].y = Σ lifted[ip]; })?;
        g2p!(grid => i, points => p, plain => ip, { v[p].y += Σ plain[ip]; })?;
        assert_close(
            &points.get(|p| p.v)?,
            &[vec2(1.0, 8.0), vec2(4.0, 8.0), vec2(4.0, 8.0)],
            1e-14,
        );
        Ok(())
    });
}

#[test]
fn a_term_may_divide_by_the_mass_of_an_empty_node() {
    on_every_device(|device| {
        let (mut grid, w) = (Grid::<Node>::new(device, &mesh(), Pointer)?, BSpline::<2>);
        // Midway between two nodes, so that a third has a weight of exactly zero.
        let (x, v) = (vec2(2.5 * H, 0.3), vec2(3.0, 4.0));
        let mut points = Particles::new(device, [Point { x, m: 2.0, v, H: Matrix::zero() }])?;
        let zero = 0.0;
        let (empty, infinite) = p2g!(grid => i, points => p, w => ip, {
            m[i] = Σ w[ip] * m[p];
            let twice = 2 * m[i];
            v[i] = Σ w[ip] * m[p] * v[p] / m[i]
                + Σ w[ip] * m[p] * v[p] / twice
                + Σ { let mass = 2 * m[i]; let mut part = w[ip] * m[p]; part /= mass; part * v[p] };
            let by_another = Σ m[p] / zero;
            (Σ { (m[i] == 0) as i32 }, min(by_another))
        })?
        .get()?;
        assert_eq!((empty, infinite), (3, f64::INFINITY));
        g2p!(grid => i, points => p, w => ip, { m[p] = norm(Σ w[ip] * v[i]); })?;
        assert!((points.get(|p| p.m)?[0] - 10.0).abs() < 1e-13);
        Ok(())
    });
}
