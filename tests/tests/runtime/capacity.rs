//! There is no hidden capacity, and real exhaustion is an error.

use summand::prelude::*;
use summand::{Error, Layout, Result};
use summand_tests::{assert_close, on_every_device};

use crate::reference::{assert_nodes, check_transfers, deposited};
use crate::scene::{Grid2, H, Node, Point, assert_fails, at_rest, cloud, cube, deposit, drift};

#[test]
fn a_cell_holds_any_number_of_particles() -> Result<()> {
    // On this lattice every sum is exact, so a single lost particle shows.
    let site = |n: i32| at_rest([n % 16, n % 7].map(|steps| f64::from(steps) * H / 16.0));
    let crowd = Vec::from_iter((0..100_000).map(site));
    check_transfers(&summand::cpu()?, &cube(8), Pointer, 1, &crowd)
}

#[test]
fn blocks_grow_and_shrink_as_a_cell_bursts_and_collapses() -> Result<()> {
    let (device, mesh) = (summand::cpu()?, Mesh::new(0.125, [-99.0..99.0, -99.0..99.0])?);
    let mut grid = Grid2::new(&device, &mesh, Pointer)?;
    let mut points = Particles::new(&device, cloud(&cube(1), 5000))?;
    let mut bytes = Vec::new();
    for dt in [0.0, 4.0, 60.0, -64.0] {
        drift(&mut points, dt)?;
        deposit(&mut grid, &points)?;
        assert_nodes(&grid, &deposited(&mesh, &points.to_vec()?), 1e-11);
        bytes.push(grid.bytes());
    }
    assert!(bytes[2] > 100 * bytes[0] && bytes[3] == bytes[0], "{bytes:?}");
    Ok(())
}

#[test]
fn a_long_f32_sum_does_not_stall() -> Result<()> {
    let device = summand::cpu()?;
    let point = |m| Point { x: vec1(0.0_f32), m, v: vec1(0.0) };
    let points = Particles::new(&device, (0..100_000).map(|_| point(0.1)))?;
    assert_close(&[each!(points => p, { Σ m[p] })?.get()?], &[10_000.0], 1e-6);
    Ok(())
}

#[test]
fn a_dense_grid_beyond_memory_says_what_it_needs() {
    on_every_device(|device| {
        for cells in [20_000, 1 << 28] {
            let result = Grid::<Node<f64, 3>>::new(device, &cube(cells), Dense);
            let Err(Error::OutOfMemory { bytes, .. }) = result else { panic!("{result:?}") };
            assert!(bytes >= 32 * u128::from(cells).pow(3));
            assert_fails(result, "grid needs");
        }
        Ok(())
    });
}

#[test]
fn a_table_beyond_its_indices_or_memory_is_an_error() {
    on_every_device(|device| {
        assert_fails(Table::<f64>::zeros(device, usize::MAX), "more than an i32 can index");
        let beyond_addresses = Table::<[f64; 1 << 14]>::zeros(device, i32::MAX as usize);
        assert_fails(beyond_addresses, "out of memory: a table needs");
        Ok(())
    });
}

#[test]
fn a_mesh_too_large_to_index_is_an_error() {
    assert_fails(Mesh::new(1e-9, [0.0..1e-3, 0.0..1.0]), "axis 1 of the mesh has 1.000e9 cells");
    assert_fails(Mesh::new(1.0, [f64::MIN..f64::MAX]), "can be indexed");
}

#[test]
fn a_mesh_too_fine_for_f32_is_an_error_but_serves_f64() {
    on_every_device(|device| {
        for (h, start) in [(1e-8, 0.0), (0.01, 1e6)] {
            let mesh = Mesh::new(h, [start..start + 1.0, 0.0..1.0])?;
            let point = Point { x: vec2(start as f32, 0.5), m: 1.0, v: Vector::zero() };
            let mut grid = Grid::new(device, &mesh, Pointer)?;
            let result = deposit(&mut grid, &Particles::new(device, [point])?);
            assert_fails(result, "f32 positions cannot resolve cells");
            let mut grid = Grid2::new(device, &mesh, Pointer)?;
            deposit(&mut grid, &Particles::new(device, [at_rest([start, 0.5])])?)?;
            assert_eq!(grid.active_nodes()?.len(), 9);
        }
        Ok(())
    });
}

#[test]
fn a_thin_dense_grid_counts_its_whole_blocks() -> Result<()> {
    let needle = Mesh::new(1.0, [0.0..1.0, 0.0..1.0, 0.0..2.5e8])?.periodic([true; 3])?;
    let layout = Layout { dense: true, block: Some(32), levels: None };
    let result = Grid::<WideNode, _>::new(&summand::cpu()?, &needle, layout);
    let Err(Error::OutOfMemory { bytes, .. }) = result else { panic!("{result:?}") };
    assert!(bytes >= 32 * 32 * 250_000_000 * size_of::<WideNode>() as u128);
    Ok(())
}

#[fields]
struct WideNode {
    channels: [Mat3<f64>; 12],
}

#[test]
fn a_node_has_any_number_of_channels() {
    on_every_device(|device| {
        let mut grid = Grid::<WideNode, _>::new(device, &cube::<3>(8), Pointer.block(16))?;
        let mut points = Particles::new(device, [at_rest([0.3, 0.5, 0.7])])?;
        let w = BSpline::<2>;
        p2g!(grid => i, points => p, w => ip, {
            channels[i] = Σ {
                let mut terms = [Matrix::zero(); 12];
                for k in 0..12 {
                    terms[k] = w[ip] * (k as f64) * outer(x[p], x[p]);
                }
                terms
            };
        })?;
        g2p!(grid => i, points => p, w => ip, {
            for k in 0..12 {
                v[p] += Σ channels[i][k] * x[p];
            }
        })?;
        let x = vec3(0.3, 0.5, 0.7);
        assert_close(&points.get(|p| p.v)?, &[66.0 * dot(x, x) * x], 1e-13);
        Ok(())
    });
}
