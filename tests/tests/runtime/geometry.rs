//! Transfers hold wherever the particles lie: halos, periodic seams, far origins, partial batches.

use std::array::from_fn;

use summand::Result;
use summand::prelude::*;
use summand_tests::{assert_close, on_every_device};

use crate::reference::{assert_nodes, check_transfers, deposited};
use crate::scene::{Grid2, H, Point, at_rest, cloud, cube, deposit, node_mass};

#[test]
fn any_count_around_the_lanes_and_the_batch_works() {
    on_every_device(|device| {
        for count in [0, 1, 2, 3, 4, 5, 15, 16, 17, 31, 32, 33] {
            // In one cell they share a batch. Spread out, they fill several tiles.
            for cells in [1, 20] {
                let (plane, space) = (cube::<2>(20), cube::<3>(20));
                check_transfers(device, &plane, Pointer, 2, &cloud::<f64, 2>(&cube(cells), count))?;
                check_transfers(device, &space, Pointer, 2, &cloud::<f32, 3>(&cube(cells), count))?;
            }
        }
        Ok(())
    });
}

#[test]
fn an_empty_set_reduces_to_the_identities() {
    on_every_device(|device| {
        let points = Particles::new(device, cloud::<f64, 2>(&cube(1), 0))?;
        let totals = each!(points => p, { (Σ m[p], Σ 1, min(m[p]), max(m[p])) })?;
        assert_eq!(totals.get()?, (0.0, 0, f64::INFINITY, f64::NEG_INFINITY));
        assert!(points.is_empty());
        Ok(())
    });
}

#[test]
fn unused_lanes_do_not_count_in_reductions() {
    on_every_device(|device| {
        for count in [1, 3, 4, 5, 15, 16, 17] {
            let start = cloud::<f64, 2>(&cube(1), count);
            let lightest = start.iter().map(|p| p.m).fold(f64::INFINITY, f64::min);
            let points = Particles::new(device, start)?;
            let totals = each!(points => p, { (Σ 1, min(m[p]), max(-m[p])) })?;
            assert_eq!(totals.get()?, (count as i32, lightest, -lightest));
        }
        Ok(())
    });
}

/// The corners of a mesh, and the middles of its edges and faces.
fn on_the_boundary<const D: usize>(mesh: &Mesh<D>) -> Vec<Point<f64, D>> {
    let node = |n: i32| from_fn(|a| n / 3_i32.pow(a as u32) % 3 * mesh.cells()[a] / 2);
    (0..3_i32.pow(D as u32)).map(|n| at_rest(mesh.position(node(n)).0)).collect()
}

#[test]
fn particles_on_the_boundary_have_their_whole_stencil() {
    on_every_device(|device| {
        for degree in 1..=3 {
            check_transfers(device, &cube(32), Pointer, degree, &on_the_boundary::<1>(&cube(32)))?;
            check_transfers(device, &cube(16), Pointer, degree, &on_the_boundary::<2>(&cube(16)))?;
            check_transfers(device, &cube(8), Pointer, degree, &on_the_boundary::<3>(&cube(8)))?;
        }
        Ok(())
    });
}

#[test]
fn the_ends_that_were_asked_for_are_inside_whatever_the_rounding() {
    fn check<T: Float>(device: &Device, h: f64, low: f64, high: f64) -> Result<()> {
        let mesh = Mesh::new(h, [low..high, low..high])?;
        let corner = |x: [f64; 2]| Point {
            x: Vector(x).map(T::literal),
            m: T::literal(1.0),
            v: Vector::zero(),
        };
        let corners = [[low, low], [low, high], [high, low], [high, high]].map(corner);
        let mut grid = Grid::new(device, &mesh, Pointer)?;
        deposit(&mut grid, &Particles::new(device, corners)?)?;
        let mass: f64 = grid.get(|n| n.m)?.into_iter().map(Into::<f64>::into).sum();
        assert_close(&[mass], &[4.0], 1e-6);
        Ok(())
    }
    on_every_device(|device| {
        for (h, low, high) in
            [(0.1, 0.0, 0.3), (0.01, -0.07, 0.07), (0.3, 0.1, 1.0), (0.7, -1.0, 0.0)]
        {
            check::<f32>(device, h, low, high)?;
            check::<f64>(device, h, low, high)?;
        }
        Ok(())
    });
}

#[test]
fn node_statements_cover_the_halo() {
    on_every_device(|device| {
        let mesh = cube(4);
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let mut points = Particles::new(device, on_the_boundary(&mesh))?;
        deposit(&mut grid, &points)?;
        assert_close(&[node_mass(&grid)?], &[9.0], 1e-14);
        each!(grid => i, { v[i] = position(i); })?;
        g2p!(grid => i, points => p, w = BSpline::<2> => ip, { v[p] = Σ w[ip] * v[i]; })?;
        assert_close(&points.get(|p| p.v)?, &points.get(|p| p.x)?, 1e-14);
        Ok(())
    });
}

#[test]
fn coordinates_may_be_negative() {
    on_every_device(|device| {
        let mesh = Mesh::new(0.1, [-3.3..-0.7, -1.0..1.0])?;
        (1..=3).try_for_each(|degree| {
            check_transfers(device, &mesh, Pointer, degree, &cloud::<f64, 2>(&mesh, 200))
        })
    });
}

#[test]
fn a_far_origin_costs_no_digits() {
    on_every_device(|device| {
        let far = Mesh::new(0.1, [1000.1..1002.1, -5000.3..-4999.0, 0.0..1.0])?;
        check_transfers(device, &far, Pointer, 2, &cloud::<f32, 3>(&far, 100))?;
        let farther = Mesh::new(0.1, [1e9 + 0.1..1e9 + 2.0, -1e11..-1e11 + 1.0])?;
        check_transfers(device, &farther, Pointer, 2, &cloud::<f64, 2>(&farther, 100))
    });
}

fn check_periodic_boxes<const D: usize>(device: &Device) -> Result<()> {
    let single_axes = (0..D).map(|axis| from_fn(|a| a == axis));
    for axes in single_axes.chain([[true; D]]) {
        for cells in [1, 2, 3, 5] {
            let mesh = cube::<D>(cells).periodic(axes)?;
            let points = [cloud(&mesh, 9), on_the_boundary(&mesh)].concat();
            (1..=3)
                .try_for_each(|degree| check_transfers(device, &mesh, Pointer, degree, &points))?;
        }
    }
    Ok(())
}

#[test]
fn each_axis_can_be_periodic_on_a_few_cells() {
    on_every_device(|device| {
        check_periodic_boxes::<1>(device)?;
        check_periodic_boxes::<2>(device)?;
        check_periodic_boxes::<3>(device)
    });
}

#[test]
fn a_periodic_seam_may_cut_a_block() {
    on_every_device(|device| {
        for cells in [15, 16, 17, 33] {
            let mesh = cube::<2>(cells).periodic([true; 2])?;
            check_transfers(device, &mesh, Pointer, 3, &cloud::<f64, 2>(&mesh, 300))?;
        }
        Ok(())
    });
}

#[test]
fn particles_that_are_laps_away_meet_the_same_nodes() {
    on_every_device(|device| {
        let mesh = cube::<2>(5).periodic([true; 2])?;
        let laps = Mesh::new(H, [-10.0..10.0, -10.0..10.0])?;
        check_transfers(device, &mesh, Pointer, 2, &cloud::<f64, 2>(&laps, 100))
    });
}

#[test]
fn a_transfer_brings_what_it_moves_back_into_a_periodic_box() {
    on_every_device(|device| {
        let mesh = cube::<2>(24).periodic([true, false])?;
        let mut expected = cloud::<f64, 2>(&mesh, 50);
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let mut points = Particles::new(device, expected.clone())?;
        for _ in 0..4 {
            g2p!(grid => i, points => p, w = BSpline::<2> => ip, { x[p].x += 7 * v[p].x * Σ w[ip]; })?;
            expected.iter_mut().for_each(|p| p.x.x = (p.x.x + 7.0 * p.v.x).rem_euclid(3.0));
            assert_close(&points.to_vec()?, &expected, 1e-13);
            deposit(&mut grid, &points)?;
            assert_nodes(&grid, &deposited(&mesh, &expected), 1e-12);
        }
        Ok(())
    });
}
