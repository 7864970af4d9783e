//! Runs a program in every way, and compares the results.

use std::panic::{AssertUnwindSafe, catch_unwind};

use summand_runtime::Device;

use crate::number::{Number, epsilon};
use crate::program::{ENTRY, Program, Rows, columns};
use crate::record;
use crate::reference::World;

/// A bound counts as tight if it leaves this share of a type's digits, of 1 or of a larger value.
const TIGHT_DIGITS: f64 = 0.5;

/// How many computed reals were compared, and how many of them had a tight bound.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tightness {
    pub computed: usize,
    pub tight: usize,
}

type States = Vec<Vec<Rows>>;

fn run(device: &Device, program: &Program) -> Result<States, String> {
    let outcome = catch_unwind(AssertUnwindSafe(|| record::run(device, program)));
    let result = outcome.map_err(|_| format!("{}: panicked", device.name()))?;
    result.map_err(|error| format!("{}: {error}", device.name()))
}

fn cpu(threads: usize) -> Device {
    summand_cpu::device(threads).expect("this machine runs kernels")
}

/// The interpreter and the CPU must both agree with the plain loops, and so with each other.
pub fn against_loops(program: &Program, tightness: &mut Tightness) -> Result<(), String> {
    let devices = [summand_runtime::interpreter(), cpu(1)];
    let results = [run(&devices[0], program)?, run(&devices[1], program)?];
    let (kinds, mut world) = (columns(program.position, program.dimension), World::new(program));
    for (step, kernel) in program.kernels.iter().enumerate() {
        world.run(kernel);
        let sets = world
            .sets
            .iter()
            .map(|set| set.iter().map(|(key, item)| (key, &item.fields)).collect());
        let tables = world.tables.iter().map(|table| table.iter().collect());
        let expected: Vec<Vec<_>> = sets.chain(tables).collect();
        for (device, states) in devices.iter().zip(&results) {
            for (n, (expected, found)) in expected.iter().zip(&states[step]).enumerate() {
                let (name, kinds) = match n.checked_sub(world.sets.len()) {
                    Some(table) => (format!("t{table}"), &ENTRY[..]),
                    None => (format!("s{n}"), &kinds[..]),
                };
                let place = format!("{}, after kernel {step}: {name}", device.name());
                if !expected.iter().map(|item| item.0).eq(found.keys()) {
                    let missing =
                        expected.iter().map(|item| item.0).find(|key| !found.contains_key(*key));
                    let (found, expected) = (found.len(), expected.len());
                    return Err(format!(
                        "{place} has {found} items, not {expected}; lacks {missing:?}"
                    ));
                }
                for ((key, numbers), row) in expected.iter().zip(found.values()) {
                    for (column, (&number, &value)) in numbers.iter().zip(row).enumerate() {
                        if !agrees(number, kinds[column].exact, value, tightness) {
                            return Err(format!(
                                "{place}.{column} at {key:?} is {value}, not {number:?}"
                            ));
                        }
                    }
                }
            }
        }
    }
    Ok(())
}

fn agrees(expected: Number, is_exact: bool, found: f64, tightness: &mut Tightness) -> bool {
    let Number { ty, value, error, .. } = expected;
    if !is_exact && error != 0.0 && value.is_finite() {
        tightness.computed += 1;
        // Mixed programs put the error of an `f32` into an `f64`, so that one's digits count.
        let precision =
            epsilon(if error > epsilon(ty).sqrt() { summand_ir::Type::F32 } else { ty });
        tightness.tight +=
            usize::from(error <= precision.powf(TIGHT_DIGITS) * value.abs().max(1.0));
    }
    let is_same = found == value || found.is_nan() && value.is_nan();
    is_same || !is_exact && value.is_finite() && (found - value).abs() <= error
}

/// The CPU must give the same bits at any number of threads.
pub fn across_threads(program: &Program) -> Result<(), String> {
    let bits = |states: States| -> Vec<Vec<_>> {
        let row =
            |(key, row): (_, Vec<f64>)| (key, Vec::from_iter(row.into_iter().map(f64::to_bits)));
        states.into_iter().map(|state| state.into_iter().flatten().map(row).collect()).collect()
    };
    let (alone, together) = (bits(run(&cpu(1), program)?), bits(run(&cpu(3), program)?));
    match alone.iter().zip(&together).position(|(alone, together)| alone != together) {
        Some(step) => Err(format!("one thread and three differ after kernel {step}")),
        None => Ok(()),
    }
}
