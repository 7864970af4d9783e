//! Bad input to constructors and setters is refused, and changes nothing.

use summand::prelude::*;
use summand_tests::on_every_device;

use crate::scene::{Grid2, Node, assert_fails, at_rest, cloud, cube};

#[test]
fn a_mesh_needs_a_positive_spacing_and_finite_ranges() {
    for spacing in [0.0, -0.1, f64::NAN, f64::INFINITY, 1e-320] {
        assert_fails(
            Mesh::new(spacing, [0.0..1.0, 0.0..1.0]),
            "spacing must be positive and finite",
        );
    }
    for (start, end) in [(1.0, 1.0), (1.0, 0.0), (f64::NAN, 1.0), (0.0, f64::INFINITY)] {
        assert_fails(Mesh::new(0.1, [0.0..1.0, start..end]), "axis 1 of the mesh");
    }
}

#[test]
fn a_mesh_covers_its_ranges_with_the_fewest_cells() -> summand::Result<()> {
    let mesh = Mesh::new(0.1, [0.0..0.3, -0.7..0.0, 0.0..0.31])?;
    assert_eq!((mesh.cells(), mesh.shape()), ([3, 7, 4], [4, 8, 5]));
    assert_eq!(mesh.periodic([true, true, false])?.nodes().count(), 3 * 7 * 5);
    assert_fails(mesh.periodic([false, false, true]), "not a whole number of cells");
    assert_eq!(Mesh::new(5.0, [0.0..1e-9, 0.0..1.0])?.cells(), [1, 1]);
    Ok(())
}

#[test]
fn block_sizes_and_levels_are_checked() {
    on_every_device(|device| {
        for edge in [0, 1, 4, 12, 64, u32::MAX] {
            assert_fails(Grid2::new(device, &cube(8), Pointer.block(edge)), "a block's edge in 2D");
        }
        for levels in [vec![0], vec![1], vec![4, 3], vec![1 << 31], vec![2; 5]] {
            assert_fails(
                Grid2::new(device, &cube(8), Pointer.levels(levels)),
                "levels, each a power",
            );
        }
        Ok(())
    });
}

#[test]
fn nodes_beyond_the_halo_and_wrong_counts_are_refused() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(8), Pointer)?;
        grid.set_at(|n| n.m, [[1, 1]], &[3.0])?;
        for wild in [[0, 100], [-100, 0], [i32::MAX, i32::MIN]] {
            let message = format!("node {wild:?} is beyond the halo");
            assert_fails(grid.activate([[2, 2], wild]), &message);
            assert_fails(grid.get_at(|n| n.m, [wild]), &message);
            assert_fails(grid.set_at(|n| n.m, [[1, 1], wild], &[1.0, 2.0]), &message);
        }
        assert_fails(
            grid.set_at(|n| n.m, [[1, 1], [2, 2]], &[1.0]),
            "1 values were given for 2 nodes",
        );
        assert_fails(grid.set(|n| n.m, &[]), "0 values were given for 1 nodes");
        assert_eq!((grid.active_nodes()?, grid.get(|n| n.m)?), (vec![[1, 1]], vec![3.0]));
        Ok(())
    });
}

#[test]
fn the_host_may_name_a_periodic_node_by_any_image() {
    on_every_device(|device| {
        let mut ring = Grid::<Node<f64, 1>>::new(device, &cube(5).periodic([true])?, Pointer)?;
        ring.set_at(|n| n.m, [[-1]], &[3.0])?;
        assert_eq!(ring.active_nodes()?, [[4]]);
        assert_eq!(ring.get_at(|n| n.m, [[9], [5], [i32::MAX - 3]])?, [3.0, 0.0, 3.0]);
        Ok(())
    });
}

#[test]
fn a_field_of_particles_needs_one_value_each() {
    on_every_device(|device| {
        let start = cloud::<f64, 2>(&cube(8), 3);
        let mut points = Particles::new(device, start.clone())?;
        assert_fails(points.set(|p| p.m, &[1.0; 2]), "2 values were given for 3 particles");
        assert_fails(points.set(|p| p.m, &[1.0; 4]), "4 values were given for 3 particles");
        assert_eq!(points.to_vec()?, start);
        Ok(())
    });
}

#[test]
fn an_absurd_number_of_threads_is_refused() {
    assert_fails(summand::cpu_with_threads(usize::MAX), "a device has at most");
}

#[fields]
struct Nothing;

#[test]
fn a_struct_without_fields_can_still_be_counted() {
    on_every_device(|device| {
        let points = Particles::new(device, [Nothing; 20])?;
        let grid = Grid::<Nothing, _>::new(device, &cube::<2>(3).periodic([true; 2])?, Dense)?;
        assert_eq!(each!(points => p, { Σ 1 })?.get()?, 20);
        assert_eq!(each!(grid => i, { Σ 1 })?.get()?, 9);
        assert_eq!(Table::<Nothing>::zeros(device, 2)?.to_vec()?.len(), 2);
        Ok(())
    });
}

#[func]
fn ping<S: Real>(x: S) -> S {
    if x > 1.0 { pong(x / 2.0) + pong(x / 3.0) } else { x }
}

#[func]
fn pong<S: Real>(x: S) -> S {
    ping(x)
}

#[test]
fn functions_that_call_each_other_are_refused() {
    on_every_device(|device| {
        let mut points = Particles::new(device, [at_rest([1.0, 1.0])])?;
        let error = each!(points => p, { m[p] = ping(m[p]); }).unwrap_err().to_string();
        assert!(error.contains("nest more than 200 deep"), "{error}");
        Ok(())
    });
}

#[test]
fn a_negative_literal_is_no_u32() {
    on_every_device(|device| {
        let (points, count) = (Particles::new(device, [at_rest([1.0, 1.0])])?, 3u32);
        assert_fails(each!(points => p, { Σ (count > -1) }), "-1 is negative");
        assert_eq!(each!(points => p, { Σ (-1 as u32) })?.get()?, u32::MAX);
        Ok(())
    });
}

#[test]
fn a_pattern_of_one_capital_letter_is_a_constant() {
    const N: i32 = 2;
    on_every_device(|device| {
        let (points, k) = (Particles::new(device, [at_rest([1.0, 1.0])])?, 3);
        let arm = each!(points => p, { Σ { match (k, k) { (N, _) => 1, (_, _) => 0 } } })?;
        assert_eq!(arm.get()?, 0);
        Ok(())
    });
}
