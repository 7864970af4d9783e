//! Particles keep their ids and their order, however the device sorts them.

use summand::prelude::*;
use summand_tests::on_every_device;

use crate::reference::{assert_nodes, deposited};
use crate::scene::{Grid2, Point, cloud, cube, deposit, drift};

#[test]
fn insertion_order_survives_binning_and_set_positions() {
    on_every_device(|device| {
        let mesh = cube(64).periodic([true; 2])?;
        let mut expected = cloud::<f64, 2>(&mesh, 500);
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let mut points = Particles::new(device, expected.clone())?;
        for _ in 0..3 {
            deposit(&mut grid, &points)?;
            drift(&mut points, 2.0)?;
            expected.iter_mut().for_each(|p| p.x += 2.0 * p.v);
            assert_eq!(points.to_vec()?, expected);

            expected.rotate_left(7);
            points.set(|p| p.x, &Vec::from_iter(expected.iter().map(|p| p.x)))?;
            points.set(|p| p.m, &Vec::from_iter(expected.iter().map(|p| p.m)))?;
            deposit(&mut grid, &points)?;
            points.set(|p| p.v, &Vec::from_iter(expected.iter().map(|p| p.v)))?;
            deposit(&mut grid, &points)?;
            assert_nodes(&grid, &deposited(&mesh, &expected), 1e-12);
        }
        assert_eq!(points.ids()?, Vec::from_iter(0..500));
        Ok(())
    });
}

#[test]
fn ids_are_never_reused_as_particles_come_and_go() {
    on_every_device(|device| {
        let mesh = cube(32);
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let mut points = Particles::new(device, [])?;
        points.on_escape(Escape::Remove);
        let (mut expected, mut added) = (Vec::<(u64, Point<f64, 2>)>::new(), 0);
        for (count, dt) in [(100, 1.0), (0, 0.5), (33, 1.0), (1, 1e6), (50, 0.25), (17, 0.5)] {
            let batch = cloud(&mesh, count);
            points.extend(batch.clone())?;
            expected.extend((added..).zip(batch));
            added += count as u64;

            drift(&mut points, dt)?;
            deposit(&mut grid, &points)?;
            expected.iter_mut().for_each(|(_, p)| p.x += dt * p.v);
            expected.retain(|(_, p)| p.x.0.iter().all(|x| (0.0..=4.0).contains(x)));
            let (ids, survivors): (Vec<_>, Vec<_>) = expected.iter().copied().unzip();
            assert_eq!(points.removed(), added - ids.len() as u64);
            assert_eq!((points.ids()?, &points.to_vec()?), (ids, &survivors));
            assert_nodes(&grid, &deposited(&mesh, &survivors), 1e-12);

            expected.iter_mut().for_each(|(id, p)| p.m = *id as f64);
            points.set(|p| p.m, &Vec::from_iter(expected.iter().map(|(_, p)| p.m)))?;
        }
        assert!(points.removed() > 100 && !points.is_empty());
        Ok(())
    });
}

#[test]
fn large_batches_that_arrive_between_transfers_keep_their_order() -> summand::Result<()> {
    let (device, mesh) = (summand::cpu_with_threads(2)?, cube(64));
    let mut grid = Grid2::new(&device, &mesh, Pointer)?;
    let (mut points, mut expected) = (Particles::new(&device, [])?, Vec::new());
    for count in [4095, 70_000, 4097] {
        expected.extend(cloud(&mesh, count));
        points.extend(cloud(&mesh, count))?;
        deposit(&mut grid, &points)?;
        assert!(points.to_vec()? == expected);
    }
    assert_nodes(&grid, &deposited(&mesh, &expected), 1e-12);
    Ok(())
}

#[test]
fn a_large_set_alternates_between_two_meshes() -> summand::Result<()> {
    let (device, start) = (summand::cpu_with_threads(2)?, cloud(&cube(64), 80_000));
    let points = Particles::new(&device, start.clone())?;
    for mesh in [cube(64), Mesh::new(0.07, [-3.0..8.0, -0.5..8.0])?, cube(64)] {
        let mut grid = Grid2::new(&device, &mesh, Pointer)?;
        deposit(&mut grid, &points)?;
        assert_nodes(&grid, &deposited(&mesh, &start), 1e-12);
    }
    assert!(points.to_vec()? == start);
    Ok(())
}
