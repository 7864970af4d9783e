//! A kernel is compiled once for each shape of its code, and never runs stale.

use summand::Result;
use summand::prelude::*;
use summand_tests::on_every_device;

use crate::scene::{Grid2, Point, at_rest, cloud, cube, deposit, drift};

/// The compilations and the launches of each kernel.
fn counts(device: &Device) -> Vec<(u64, u64)> {
    device.profile().kernels.iter().map(|kernel| (kernel.compilations, kernel.launches)).collect()
}

#[test]
fn captured_numbers_never_recompile_even_when_special_or_equal() {
    on_every_device(|device| {
        let mut points = Particles::new(device, [at_rest([3.0, 0.0])])?;
        for (a, b, k) in [(0.0, 0.0, 0), (1.0, 1.0, 1), (2.0, -1.0, 7), (1.0, 0.0, -1)] {
            let (g, flag) = (vec2(a, b), k > 0);
            each!(points => p, {
                m[p] = a * x[p].x + b + k as f64;
                v[p] = if flag { g } else { -g };
            })?;
            let Point { m, v, .. } = points.to_vec()?[0];
            assert_eq!((m, v), (a * 3.0 + b + f64::from(k), if flag { g } else { -g }));
        }
        assert_eq!(counts(device), [(1, 4)]);
        Ok(())
    });
}

#[test]
fn meshes_counts_and_tables_never_recompile() {
    on_every_device(|device| {
        let mut table = Table::<f64>::zeros(device, 1)?;
        for (h, origin, count) in [(1.0, 0.0, 1), (0.5, -1.0, 40), (0.03, 7.0, 0)] {
            let mesh = Mesh::new(h, [origin..9.0, 0.0..2.0])?;
            let mut grid = Grid2::new(device, &mesh, Pointer)?;
            let points = Particles::new(device, cloud(&mesh, count))?;
            deposit(&mut grid, &points)?;
            table.set(vec![h; count + 1])?;
            let total = each!(points => p, { Σ table[table.len() - 1] })?;
            assert_eq!(total.get()?, h * count as f64);
        }
        assert_eq!(counts(device), [(1, 3); 2]);
        Ok(())
    });
}

#[fields]
enum Wall {
    Sticky,
    Slip,
    Open,
}

#[test]
fn a_captured_enum_takes_its_own_arm_each_time() {
    on_every_device(|device| {
        let mut points = Particles::new(device, [at_rest([1.0, 2.0])])?;
        let cases =
            [(Wall::Slip, [1.0, 0.0]), (Wall::Sticky, [0.0, 0.0]), (Wall::Open, [1.0, 2.0])];
        for (wall, expected) in [cases, cases].concat() {
            each!(points => p, {
                v[p] = match wall {
                    Wall::Sticky => Vector::zero(),
                    Wall::Slip => vec2(x[p].x, 0.0),
                    Wall::Open => x[p],
                };
            })?;
            assert_eq!(points.get(|p| p.v)?, [Vector(expected)]);
        }
        assert!(counts(device)[0].0 <= 3);
        Ok(())
    });
}

#[test]
fn one_generic_kernel_runs_at_each_precision() {
    fn moved<T: Float>(device: &Device) -> Result<T> {
        let one = T::literal(1.0);
        let mut points = Particles::new(device, [Point { x: vec1(one), m: one, v: vec1(one) }])?;
        drift(&mut points, 1e-10)?;
        Ok(points.get(|p| p.x)?[0].x)
    }
    on_every_device(|device| {
        for _ in 0..2 {
            assert_eq!((moved::<f32>(device)?, moved::<f64>(device)?), (1.0, 1.0 + 1e-10));
        }
        assert_eq!(counts(device), [(2, 4)]);
        Ok(())
    });
}

#[test]
fn two_kernels_on_one_line_stay_apart() {
    on_every_device(|device| {
        let points = Particles::new(device, [at_rest([1.0, 2.0])])?;
        let x = [each!(points => p, { Σ x[p].x })?, each!(points => p, { Σ x[p].y })?];
        assert_eq!((x[0].get()?, x[1].get()?), (1.0, 2.0));
        Ok(())
    });
}

#[test]
fn the_profile_lists_kernels_in_the_order_of_first_launch() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(8), Pointer)?;
        let points = Particles::new(device, [at_rest([0.5; 2])])?;
        let line = line!() + 1;
        each!(grid => i, { m[i] = 1; })?;
        (0..3).try_for_each(|_| deposit(&mut grid, &points))?;
        let profile = device.profile();
        let [first, second] = profile.kernels[..] else { panic!("{profile}") };
        assert_eq!(first.site.to_string(), format!("each! at {}:{line}", file!()));
        assert_eq!((second.site.name, counts(device)), ("p2g!", vec![(1, 1), (1, 3)]));
        assert!(profile.to_string().lines().last().unwrap().ends_with(&second.site.to_string()));
        Ok(())
    });
}
