//! Devices inside a larger program: several of them, many threads, and the host's arithmetic.

use std::hint::black_box;

use rayon::prelude::*;
use summand::Result;
use summand::prelude::*;
use summand_tests::{devices, on_every_device};

use crate::reference::{assert_nodes, deposited};
use crate::scene::{Grid2, Points2, assert_fails, at_rest, cloud, cube, deposit, drift};

#[test]
fn a_kernel_refuses_data_of_two_devices() {
    on_every_device(|device| {
        for other in devices() {
            let mut points = Particles::new(device, [at_rest([0.5; 2])])?;
            let foreign = Particles::new(&other, [at_rest([0.5; 2])])?;
            let (table, total) = (Table::new(&other, [1.0])?, each!(foreign => p, { Σ m[p] })?);
            assert_fails(deposit(&mut Grid2::new(&other, &cube(8), Pointer)?, &points), "device");
            assert_fails(each!(points => p, foreign => q, { m[p] += Σ m[q]; }), "device");
            assert_fails(each!(points => p, { m[p] += table[0]; }), "device");
            assert_fails(each!(points => p, { m[p] += total; }), "device");
            assert_eq!(points.get(|p| p.m)?, [1.0]);
        }
        Ok(())
    });
}

#[test]
fn a_clone_is_the_same_device_and_data_outlives_its_handle() -> Result<()> {
    for device in devices() {
        let start = cloud(&cube(8), 9);
        let mut grid = Grid2::new(&device.clone(), &cube(8), Pointer)?;
        let points = Particles::new(&device, start.clone())?;
        drop(device);
        deposit(&mut grid, &points)?;
        assert_nodes(&grid, &deposited(&cube(8), &start), 1e-13);
    }
    Ok(())
}

#[test]
fn threads_share_a_device_and_a_set() {
    on_every_device(|device| {
        let start = cloud(&cube(40), 200);
        let shared = Particles::new(device, start.clone())?;
        let work = |thread: u32| -> Result<()> {
            // Each mesh bins the shared set in its own way.
            let mesh = Mesh::new(0.1 + 0.01 * f64::from(thread), [-1.0..6.0, -1.0..6.0])?;
            let mut grid = Grid2::new(device, &mesh, Pointer)?;
            let mut own = Particles::new(device, cloud(&cube(40), 50 + thread as usize))?;
            for _ in 0..5 {
                deposit(&mut grid, &shared)?;
                assert_nodes(&grid, &deposited(&mesh, &shared.to_vec()?), 1e-12);
                drift(&mut own, 0.1)?;
                deposit(&mut grid, &own)?;
                assert_nodes(&grid, &deposited(&mesh, &own.to_vec()?), 1e-12);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads = [0, 1, 2, 3].map(|thread| scope.spawn(move || work(thread)));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
        assert_eq!(shared.to_vec()?, start);
        assert!(device.profile().kernels.iter().all(|kernel| kernel.compilations == 1));
        Ok(())
    });
}

#[test]
fn the_host_keeps_its_denormals_after_a_launch() {
    // Bits are compared, as a flushing processor also takes denormal operands for zero.
    let has_denormals = || (black_box(f64::from_bits(2)) / 2.0).to_bits() == 1;
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(8), Pointer)?;
        deposit(&mut grid, &Particles::new(device, [at_rest([0.5; 2])])?)?;
        assert!(has_denormals());
        assert_fails(deposit(&mut grid, &Particles::new(device, [at_rest([9.0; 2])])?), "outside");
        assert!(has_denormals());
        Ok(())
    });
}

#[test]
fn a_panic_while_tracing_leaves_the_device_usable() {
    on_every_device(|device| {
        let mut points = Particles::new(device, [at_rest([0.5; 2])])?;
        let mut launch = |masses: &[f64]| each!(points => p, { m[p] += masses[0]; });
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| launch(&[]))).is_err());
        launch(&[2.0])?;
        assert_eq!(points.get(|p| p.m)?, [3.0]);
        Ok(())
    });
}

#[test]
fn the_tasks_of_a_users_thread_pool_share_a_device() -> Result<()> {
    let (device, mesh) = (summand::cpu_with_threads(8)?, cube(32));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    // A pool's thread that waits for the device's threads must not take up the next task meanwhile.
    let task = |_| {
        let mut grid = Grid2::new(&device, &mesh, Pointer)?;
        let mut points = Particles::new(&device, cloud(&mesh, 40_000))?;
        deposit(&mut grid, &points)?;
        each!(points => p, {
            while x[p].x > 3.9 && m[p] < 1e5 {
                m[p] += 1;
            }
            Σ 1
        })?
        .get()
    };
    let counts: Result<Vec<i32>> = pool.install(|| (0..8).into_par_iter().map(task).collect());
    assert_eq!(counts?, [40_000; 8]);
    Ok(())
}

#[test]
fn a_kernel_may_name_a_table_twice_but_not_a_set() {
    on_every_device(|device| {
        let points = Particles::new(device, [at_rest([0.5; 2]); 3])?;
        let (table, total) = (Table::new(device, [10.0])?, each!(points => p, { Σ m[p] })?);
        let (same_points, same_table, same_total) = (&points, &table, &total);
        let product = each!(points => p, { Σ table[0] * total * same_table[0] * same_total })?;
        assert_eq!(product.get()?, 2700.0);
        assert_fails(each!(points => p, same_points => q, { Σ m[p] + Σ m[q] }), "one set twice");
        Ok(())
    });
}

#[test]
fn a_captured_method_may_launch_a_kernel_of_its_own() {
    struct Body(Points2);

    impl Body {
        fn mass(&self) -> f64 {
            each!(self.0 => p, { Σ m[p] }).unwrap().get().unwrap()
        }
    }

    on_every_device(|device| {
        let body = Body(Particles::new(device, [at_rest([0.5; 2]); 3])?);
        let mut points = Particles::new(device, [at_rest([0.5; 2])])?;
        each!(points => p, { m[p] += body.mass(); })?;
        assert_eq!(points.get(|p| p.m)?, [4.0]);
        Ok(())
    });
}
