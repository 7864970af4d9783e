//! Several sets on one grid, and one set on several grids.

use summand::prelude::*;
use summand_tests::{assert_close, on_every_device};

use crate::reference::{assert_nodes, deposited, scatter};
use crate::scene::{Grid2, H, Node, Point, cloud, cube, deposit, drift};

#[test]
fn a_second_set_adds_or_replaces() {
    on_every_device(|device| {
        let mesh = cube(40);
        let (sand, water) = (cloud(&cube(20), 90), cloud(&mesh, 60));
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let second = Particles::new(device, water.clone())?;
        deposit(&mut grid, &Particles::new(device, sand.clone())?)?;
        p2g!(grid => i, second => p, w = BSpline::<2> => ip, {
            m[i] += Σ w[ip] * m[p];
            v[i] -= Σ -w[ip] * m[p] * v[p];
        })?;
        assert_nodes(&grid, &deposited(&mesh, &[sand, water.clone()].concat()), 1e-13);
        deposit(&mut grid, &second)?;
        assert_nodes(&grid, &deposited(&mesh, &water), 1e-13);
        Ok(())
    });
}

#[test]
fn two_sets_in_one_kernel_sum_as_one() {
    on_every_device(|device| {
        let mesh = cube(40);
        let (sand, water) = (cloud(&cube(20), 90), cloud(&mesh, 60));
        let expected = deposited(&mesh, &[&sand[..], &water].concat());
        let (sand, water) = (Particles::new(device, sand)?, Particles::new(device, water)?);
        let (mut grid, w) = (Grid2::new(device, &mesh, Pointer)?, BSpline::<2>);
        for _ in 0..2 {
            p2g!(grid => i, sand => p, water => q, w => ip, w => iq, {
                m[i] = Σ w[ip] * m[p] + Σ w[iq] * m[q];
                v[i] = Σ w[ip] * m[p] * v[p];
                v[i] += Σ w[iq] * m[q] * v[q];
            })?;
            assert_nodes(&grid, &expected, 1e-13);
        }
        Ok(())
    });
}

#[test]
fn replacing_zeroes_the_active_nodes_that_the_sum_does_not_reach() {
    on_every_device(|device| {
        let (mesh, start) = (cube(40), cloud(&cube(4), 10));
        let mut grid = Grid2::new(device, &mesh, Dense)?;
        let nodes = grid.active_nodes()?;
        for start in [&start[..], &[]] {
            each!(grid => i, { (m[i], v[i]) = (7.0, position(i)); })?;
            deposit(&mut grid, &Particles::new(device, start.to_vec())?)?;
            let mut expected = deposited(&mesh, start);
            for &node in &nodes {
                expected.entry(node).or_insert(Node { m: 0.0, v: Vector::zero() });
            }
            assert_nodes(&grid, &expected, 1e-13);
        }
        Ok(())
    });
}

#[test]
fn one_moving_set_serves_staggered_and_coarser_grids() {
    on_every_device(|device| {
        let meshes = [
            Mesh::new(H, [-2.0..5.0, -2.0..5.0])?,
            Mesh::new(H, [-2.0 - H / 2.0..5.0, -2.0..5.0])?,
            Mesh::new(0.3, [-2.0..5.0, -2.1..5.0])?,
        ];
        let mut grids = meshes.map(|mesh| Grid2::new(device, &mesh, Pointer).unwrap());
        let mut points = Particles::new(device, cloud(&cube(24), 150))?;
        for _ in 0..3 {
            for grid in &mut grids {
                deposit(grid, &points)?;
                assert_nodes(grid, &deposited(grid.mesh(), &points.to_vec()?), 1e-12);
            }
            drift(&mut points, 0.6)?;
        }
        Ok(())
    });
}

#[test]
fn one_kernel_moves_a_set_between_two_grids() {
    on_every_device(|device| {
        let shifted = Mesh::new(0.1, [-1.05..4.0, -1.0..4.0])?;
        let (mesh, start) = (cube(24), cloud(&cube(24), 150));
        let mut centres = Grid2::new(device, &mesh, Pointer)?;
        let mut faces = Grid2::new(device, &shifted, Pointer.block(8))?;
        let mut points = Particles::new(device, start.clone())?;
        p2g!(centres => i, faces => j, points => p, w = BSpline::<2> => ip, u = BSpline::<1> => jp, {
            m[i] = Σ w[ip] * m[p];
            x[p] += 5 * v[p];
            m[j] = Σ u[jp] * m[p];
            v[i] = Σ w[ip] * m[p] * v[p];
        })?;
        assert_nodes(&centres, &deposited(&mesh, &start), 1e-12);
        let mass =
            scatter(&shifted, 1, &start, |p, tap| Node { m: tap.weight * p.m, v: Vec2::zero() });
        assert_nodes(&faces, &mass, 1e-12);
        let moved = start.iter().map(|p| Point { x: p.x + 5.0 * p.v, ..*p });
        assert_close(&points.to_vec()?, &Vec::from_iter(moved), 1e-14);
        Ok(())
    });
}

#[test]
fn a_grid_may_have_another_precision_than_its_particles() {
    on_every_device(|device| {
        let (mesh, start) = (cube(20), cloud::<f64, 2>(&cube(20), 50));
        let mut grid = Grid::<Node<f32, 2>>::new(device, &mesh, Pointer)?;
        let points = Particles::new(device, start.clone())?;
        p2g!(grid => i, points => p, w = BSpline::<2> => ip, {
            m[i] = Σ ((w[ip] * m[p]) as f32);
            v[i] = Σ vec2((w[ip] * m[p] * v[p].x) as f32, (w[ip] * m[p] * v[p].y) as f32);
        })?;
        assert_nodes(&grid, &deposited(&mesh, &start), 1e-6);
        Ok(())
    });
}
