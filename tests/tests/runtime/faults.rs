//! Wild indices, integer division by zero, and checked mode.

use summand::Error;
use summand::prelude::*;
use summand_tests::on_every_device;

use crate::scene::{Grid2, Point, assert_fails, at_rest, cube, deposit};

#[fields]
struct Item {
    k: i32,
    slots: [f64; 3],
    out: f64,
}

const WILD: [i32; 5] = [-1, 3, 1 << 29, i32::MAX, i32::MIN];

/// Forty items whose `k` is 1, but for 21 and 35.
fn items(device: &Device, wild: i32) -> Particles<Item> {
    let item =
        |n| Item { k: if n == 21 || n == 35 { wild } else { 1 }, slots: [1.0, 2.0, 3.0], out: 0.0 };
    Particles::new(device, (0..40).map(item)).unwrap()
}

#[test]
fn a_wild_table_index_names_itself_and_its_particle() {
    on_every_device(|device| {
        for wild in WILD {
            let (mut items, mut table) =
                (items(device, wild), Table::<Vec3<f64>>::zeros(device, 3)?);
            let message = format!("the index {wild} is outside its table for particle 21");
            assert_fails(each!(items => p, { out[p] = table[k[p]].z; }), &message);
            assert_fails(each!(items => p, { table[k[p]].z += Σ 1.0; }), &message);
            assert_fails(each!(items => p, { out[p] = table[wild].x; }), "outside its table");
            let entries = table.to_vec()?;
            assert_eq!((entries[0], entries[2], items.len()), (Vec3::zero(), Vec3::zero(), 40));
        }
        Ok(())
    });
}

#[test]
fn no_index_is_inside_an_empty_table() {
    on_every_device(|device| {
        let (mut items, empty) = (items(device, 0), Table::<f64>::zeros(device, 0)?);
        assert_fails(
            each!(items => p, { out[p] = empty[k[p] - 1]; }),
            "outside its table for particle 0",
        );
        Ok(())
    });
}

#[test]
fn a_wild_array_index_names_its_particle() {
    on_every_device(|device| {
        for wild in WILD {
            let mut items = items(device, wild);
            let message = "an index is outside its vector, matrix or array for particle 21";
            assert_fails(each!(items => p, { out[p] = slots[p][k[p]]; }), message);
            assert_fails(each!(items => p, { slots[p][k[p]] = 2; }), message);
            assert_eq!(items.get(|p| p.slots)?[20], [1.0, 2.0, 3.0]);
            assert_eq!(items.get(|p| p.k)?[21], wild);
        }
        Ok(())
    });
}

#[test]
fn a_node_beyond_the_halo_reads_as_zero() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(4), Dense)?;
        each!(grid => i, { m[i] = 1; })?;
        for wild in [-100, 100, 1 << 29, i32::MAX, i32::MIN] {
            let items = items(device, wild);
            let found = each!(grid => i, items => p, {
                (Σ m[i.at(vec2(k[p], 0))], Σ m[i + vec2(0, wild)])
            })?;
            assert_eq!(found.get()?, (38.0, 0.0));
        }
        let found = each!(grid => i, { Σ m[i + [2147483647, 0]] + Σ m[i - [0, 2147483647]] })?;
        assert_eq!(found.get()?, 0.0);
        Ok(())
    });
}

#[test]
fn a_wild_node_index_wraps_on_a_periodic_axis() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(5).periodic([true; 2])?, Dense)?;
        each!(grid => i, { m[i] = index(i).x as f64; })?;
        for wild in WILD {
            let mut items = items(device, wild);
            each!(grid => i, items => p, { out[p] = m[i.at(vec2(k[p], k[p]))]; })?;
            assert_eq!(items.get(|p| p.out)?[21], f64::from(wild.rem_euclid(5)));
        }
        Ok(())
    });
}

#[test]
fn integer_division_by_zero_is_an_error() {
    on_every_device(|device| {
        let (mut items, zero) = (items(device, 0), 0);
        let message = "an integer is divided by zero for particle 21";
        assert_fails(each!(items => p, { out[p] = (7 / k[p]) as f64; }), message);
        assert_fails(each!(items => p, { out[p] = (7 % k[p]) as f64; }), message);
        assert_fails(each!(items => p, { k[p] = 7 / zero; }), "an integer is divided by zero");
        Ok(())
    });
}

#[test]
fn integer_overflow_wraps_and_casts_saturate() {
    on_every_device(|device| {
        let values = [f64::NAN, 1e300, -1e300, -2.9];
        let item = |out| Item { k: i32::MIN, slots: [0.0; 3], out };
        let (mut items, minus_one) = (Particles::new(device, values.map(item))?, -1);
        each!(items => p, {
            slots[p] = [(k[p] / minus_one) as f64, (k[p] % minus_one) as f64, (k[p] - 1) as f64];
            k[p] = out[p] as i32;
        })?;
        assert_eq!(items.get(|p| p.slots)?[0], [i32::MIN, 0, i32::MAX].map(f64::from));
        assert_eq!(items.get(|p| p.k)?, values.map(|value| value as i32));
        Ok(())
    });
}

#[test]
fn a_fault_in_a_scatter_leaves_nothing_behind_for_the_next() {
    on_every_device(|device| {
        let (mut grid, table) =
            (Grid2::new(device, &cube(8), Pointer)?, Table::new(device, [0.0, 1.0])?);
        let mut launch = |m| {
            let points =
                Particles::new(device, [at_rest([0.5; 2]), Point { m, ..at_rest([0.5; 2]) }])?;
            p2g!(grid => i, points => p, w = BSpline::<2> => ip, {
                m[i] = Σ w[ip] * table[m[p] as i32];
                Σ m[i]
            })?
            .get()
        };
        assert_fails(launch(2.0), "the index 2 is outside its table for particle 1");
        assert_eq!(launch(1.0)?, 2.0);
        Ok(())
    });
}

#[test]
fn checked_mode_names_the_first_kernel_field_and_particle() {
    on_every_device(|device| {
        let launch = || {
            let mut items = items(device, 0);
            each!(items => p, {
                slots[p][1] = 1 / k[p] as f64;
                out[p] = sqrt(-slots[p][1]);
            })
        };
        launch()?;
        device.set_checked(true);
        let Err(Error::NonFinite { kernel, field, item, value }) = launch() else {
            panic!("the infinity went unnoticed")
        };
        assert_eq!((kernel.name, kernel.file), ("each!", file!()));
        assert_eq!((&*field, &*item, value), ("slots[1]", "particle 21", f64::INFINITY));
        Ok(())
    });
}

#[test]
fn checked_mode_names_a_node() {
    on_every_device(|device| {
        device.set_checked(true);
        let mut grid = Grid2::new(device, &cube(8), Pointer)?;
        let points =
            Particles::new(device, [Point { v: vec2(0.0, f64::NAN), ..at_rest([0.5; 2]) }])?;
        assert_fails(deposit(&mut grid, &points), "of node [3, 3] became NaN");
        Ok(())
    });
}

#[test]
fn a_fault_ends_the_loop_that_it_is_in() {
    on_every_device(|device| {
        let (mut items, table) = (items(device, 2), Table::new(device, [0.0, 5.0, 0.0])?);
        let searched = each!(items => p, {
            while table[k[p]] != 5 {
                k[p] = min(k[p] + 1, 3);
            }
        });
        assert_fails(searched, "the index 3 is outside its table for particle 21");
        let mut items = self::items(device, 2);
        let divided = each!(items => p, {
            while 1 / (k[p] / 2 - 1) != -1 {
                out[p] += 1;
            }
        });
        assert_fails(divided, "an integer is divided by zero for particle 21");
        Ok(())
    });
}

#[test]
fn absent_particles_and_inactive_nodes_neither_fault_nor_loop() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(8), Pointer)?;
        grid.set_at(|n| n.m, [[3, 3]], &[4.0])?;
        let (mut items, table) = (items(device, -1), Table::new(device, [7.0])?);
        each!(grid => i, items => p where k[p] > 0, {
            while m[i] != 1 {
                m[i] -= 1;
            }
            m[i] = table[m[i] as i32 - 1];
            while slots[p][0] * k[p] as f64 != 3 {
                slots[p][0] += 1;
            }
            out[p] = table[1 / k[p] - 1];
        })?;
        assert_eq!(grid.get(|n| n.m)?, [7.0]);
        assert_eq!(items.get(|p| p.out)?.iter().sum::<f64>(), 38.0 * 7.0);
        Ok(())
    });
}

#[test]
fn checked_mode_does_not_blame_a_kernel_for_what_it_left_alone() {
    on_every_device(|device| {
        device.set_checked(true);
        let unset = Item { k: 0, slots: [0.0; 3], out: f64::INFINITY };
        let mut items = Particles::new(device, [unset, Item { k: 1, ..unset }])?;
        each!(items => p where k[p] == 1, { out[p] = 2; })?;
        assert_eq!(items.get(|p| p.out)?, [f64::INFINITY, 2.0]);
        let result = each!(items => p where k[p] == 1, { out[p] /= slots[p][0]; });
        assert_fails(result, "`out` of particle 1 became inf");
        Ok(())
    });
}
