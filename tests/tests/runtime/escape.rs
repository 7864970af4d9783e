//! Particles that have no stencil: outside the mesh, not finite, or too large for their basis.

use summand::prelude::*;
use summand::{Error, Result};
use summand_tests::{assert_close, on_every_device};

use crate::reference::{assert_nodes, deposited};
use crate::scene::{
    Grid2, H, Point, Points2, assert_fails, at_rest, cloud, cube, deposit, drift, node_mass,
};

const OUTSIDE: [[f64; 2]; 6] =
    [[-1e-9, 0.5], [0.5, 1.0 + 1e-9], [1.3, -7.0], [3e9, 0.5], [0.5, -1e300], [f64::MAX, f64::MIN]];
const NOT_FINITE: [[f64; 2]; 3] = [[f64::NAN, 0.5], [0.5, f64::INFINITY], [f64::NEG_INFINITY, 0.5]];

/// Forty particles in the unit square, of which 17 and 30 are put elsewhere.
fn with_strays(x: [f64; 2]) -> Vec<Point<f64, 2>> {
    let mut points = cloud(&cube(8), 40);
    (points[17].x, points[30].x) = (Vector(x), Vector(x));
    points
}

/// Compares as text, in which NaN equals itself.
#[track_caller]
fn assert_same(found: impl std::fmt::Debug, expected: impl std::fmt::Debug) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}

#[track_caller]
fn assert_escaped(result: Result<()>, expected_id: u64, x: [f64; 2]) {
    let Err(Error::Escaped { id, position, .. }) = result else { panic!("{x:?} gave {result:?}") };
    assert_same((id, position), (expected_id, x));
}

fn push_and_deposit(grid: &mut Grid2, points: &mut Points2) -> Result<()> {
    p2g!(grid => i, points => p, w = BSpline::<2> => ip, {
        m[p] += 1;
        m[i] = Σ w[ip] * m[p];
    })
}

#[test]
fn a_stray_is_named_and_nothing_changes() {
    on_every_device(|device| {
        let (mesh, before) = (cube(8), cloud(&cube(8), 5));
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        deposit(&mut grid, &Particles::new(device, before.clone())?)?;
        for x in OUTSIDE.into_iter().chain(NOT_FINITE) {
            let mut points = Particles::new(device, with_strays(x))?;
            assert_escaped(push_and_deposit(&mut grid, &mut points), 17, x);
            let gathered =
                g2p!(grid => i, points => p, w = BSpline::<3> => ip, { m[p] = Σ w[ip] * m[i]; });
            assert_escaped(gathered, 17, x);
            assert_same(points.to_vec()?, with_strays(x));
            assert_nodes(&grid, &deposited(&mesh, &before), 1e-13);
        }
        Ok(())
    });
}

#[test]
fn the_message_says_where_and_what_to_do() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(8), Dense)?;
        let mut launch =
            |x| push_and_deposit(&mut grid, &mut Particles::new(device, with_strays(x))?);
        assert_fails(launch([2.0, 0.5]), "particle 17 at [2.0, 0.5] is outside the mesh");
        assert_fails(launch([2.0, 0.5]), &format!("p2g! at {}:", file!()));
        assert_fails(launch([f64::NAN, 0.5]), "particle 17 at [NaN, 0.5] is not finite");
        Ok(())
    });
}

#[test]
fn a_run_goes_on_once_a_particle_that_flew_out_is_put_back() {
    on_every_device(|device| {
        let (mesh, mut start) = (cube(8), vec![at_rest([0.5, 0.5]); 20]);
        start[11].v = vec2(0.0, -1.0);
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let mut points = Particles::new(device, start.clone())?;
        deposit(&mut grid, &points)?;
        drift(&mut points, 0.75)?;
        assert_escaped(deposit(&mut grid, &points), 11, [0.5, -0.25]);
        drift(&mut points, -0.75)?;
        deposit(&mut grid, &points)?;
        assert_nodes(&grid, &deposited(&mesh, &start), 1e-13);
        Ok(())
    });
}

#[test]
fn a_periodic_axis_does_not_hide_a_wild_position() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(8).periodic([true; 2])?, Pointer)?;
        for x in NOT_FINITE.into_iter().chain([[1e300, 0.5]]) {
            assert_escaped(deposit(&mut grid, &Particles::new(device, with_strays(x))?), 17, x);
        }
        Ok(())
    });
}

#[test]
fn clamping_moves_strays_to_the_nearest_point() {
    on_every_device(|device| {
        let mesh = cube(8);
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        for x in OUTSIDE {
            let mut points = Particles::new(device, with_strays(x))?;
            points.on_escape(Escape::Clamp);
            deposit(&mut grid, &points)?;
            let expected = with_strays(x.map(|x| x.clamp(0.0, 1.0)));
            assert_eq!((points.to_vec()?, points.removed()), (expected.clone(), 0));
            assert_nodes(&grid, &deposited(&mesh, &expected), 1e-13);
        }
        Ok(())
    });
}

#[test]
fn clamping_does_not_mend_a_position_that_is_not_finite() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(8), Pointer)?;
        for x in NOT_FINITE {
            let mut points = Particles::new(device, with_strays(x))?;
            points.on_escape(Escape::Clamp);
            assert_escaped(deposit(&mut grid, &points), 17, x);
            assert_same(points.to_vec()?, with_strays(x));
        }
        Ok(())
    });
}

#[test]
fn removal_drops_and_counts_strays() {
    on_every_device(|device| {
        let mesh = cube(8);
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        for x in OUTSIDE.into_iter().chain(NOT_FINITE) {
            let mut expected = with_strays(x);
            let mut points = Particles::new(device, expected.clone())?;
            points.on_escape(Escape::Remove);
            deposit(&mut grid, &points)?;
            expected.remove(30);
            expected.remove(17);
            assert_eq!((points.len(), points.removed()), (38, 2));
            assert_eq!(points.to_vec()?, expected);
            assert_nodes(&grid, &deposited(&mesh, &expected), 1e-13);
        }
        Ok(())
    });
}

#[test]
fn particles_that_a_filter_drops_may_be_anywhere() {
    on_every_device(|device| {
        let mesh = cube(8);
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        for escape in [Escape::Fail, Escape::Clamp, Escape::Remove] {
            for x in OUTSIDE.into_iter().chain(NOT_FINITE) {
                let (kept, dropped) = (at_rest([0.4, 0.6]), Point { m: -1.0, ..at_rest(x) });
                let mut points = Particles::new(device, [dropped, kept])?;
                points.on_escape(escape);
                g2p2g!(grid => i, points => p where m[p] > 0, w = BSpline::<2> => ip, {
                    x[p] += 0 * Σ w[ip] * v[i];
                    m[i] = Σ w[ip] * m[p];
                })?;
                assert_same(points.to_vec()?, [dropped, kept]);
                assert_nodes(&grid, &deposited(&mesh, &[kept]), 1e-14);
            }
        }
        Ok(())
    });
}

/// A hat whose half-width belongs to the particle.
#[fields]
struct Hat<S: Real> {
    reach: S,
}

#[func]
impl<S: Real> Basis<S> for Hat<S> {
    const WIDTH: usize = 4;

    fn weight<R: Over<S>>(&self, r: R) -> R {
        let reach = R::constant(self.reach);
        max(0, 1 - abs(r) / reach) / reach
    }

    fn in_cells(self, spacing: S) -> Self {
        Self { reach: self.reach / spacing }
    }

    fn radius(&self) -> Option<S> {
        Some(self.reach)
    }
}

#[test]
fn a_particle_larger_than_its_basis_allows_is_named() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(8), Pointer)?;
        let mut launch = |cells: [f64; 3]| {
            let points = Particles::new(device, cells.map(|m| Point { m, ..at_rest([0.3, 0.7]) }))?;
            p2g!(grid => i, points => p, w = Hat { reach: m[p] * H } => ip, { m[i] = Σ w[ip]; })
        };
        launch([1.0, 2.0, 2.0])?;
        for cells in [2.01, f64::NAN] {
            let result = launch([1.0, cells, 9.0]);
            assert!(matches!(result, Err(Error::Oversize { id: 1, .. })), "{result:?}");
            assert_fails(result, "particle 1 at [0.3, 0.7] is larger than its basis allows");
        }
        assert_close(&[node_mass(&grid)?], &[3.0], 1e-14);
        Ok(())
    });
}
