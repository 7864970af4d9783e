//! Times a simulation and sums up its last state, as `peers/scenes.py` does.

use std::hash::{DefaultHasher, Hasher};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::{Value, json};
use summand::prelude::*;

use crate::mpm::State;

/// Seconds on the clock, and of all threads on the processor.
#[derive(Clone, Copy, Default)]
pub struct Times {
    pub wall: f64,
    pub cpu: f64,
}

#[derive(Default)]
pub struct Cost {
    pub first_step: Times,
    /// The mean of the other steps.
    pub step: Times,
    pub peak_megabytes: f64,
}

/// Processor seconds so far, and the most megabytes ever resident.
fn usage() -> (f64, f64) {
    let usage = getrusage(UsageWho::RUSAGE_SELF).expect("a process can ask about itself");
    let unit = if cfg!(target_os = "macos") { 1024.0 * 1024.0 } else { 1024.0 };
    (
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 * 1e-6,
        usage.max_rss() as f64 / unit,
    )
}

pub fn cost(steps: u32, step: &mut dyn FnMut() -> summand::Result<()>) -> summand::Result<Cost> {
    let mut mean = |count: u32| -> summand::Result<Times> {
        let (wall, cpu) = (Instant::now(), usage().0);
        (0..count).try_for_each(|_| step())?;
        Ok(Times {
            wall: wall.elapsed().as_secs_f64() / f64::from(count),
            cpu: (usage().0 - cpu) / f64::from(count),
        })
    };
    Ok(Cost { first_step: mean(1)?, step: mean(steps - 1)?, peak_megabytes: usage().1 })
}

/// The diagnostics that `peers/compare.py` checks, unless the state is not finite.
pub fn diagnostics<T: Float, const D: usize>((x, v): &State<T, D>, mass: f64) -> Option<Value> {
    fn axis<T: Float, const D: usize>(
        vectors: &[Vector<T, D>],
        a: usize,
    ) -> impl Iterator<Item = f64> {
        vectors.iter().map(move |vector| vector.0[a].into())
    }
    let each_axis = |figure: &dyn Fn(usize) -> f64| (0..D).map(figure).collect::<Vec<f64>>();
    let centre = each_axis(&|a| axis(x, a).sum::<f64>() / x.len() as f64);
    let spread: f64 =
        each_axis(&|a| axis(x, a).map(|x| (x - centre[a]).powi(2)).sum()).iter().sum();
    let energy = 0.5 * mass * (0..D).flat_map(|a| axis(v, a)).map(|v| v * v).sum::<f64>();
    (spread + energy).is_finite().then(|| {
        json!({
            "centre_of_mass": centre,
            "momentum": each_axis(&|a| mass * axis(v, a).sum::<f64>()),
            "kinetic_energy": energy,
            "rms_radius": (spread / x.len() as f64).sqrt(),
            "bbox_min": each_axis(&|a| axis(x, a).fold(f64::MAX, f64::min)),
            "bbox_max": each_axis(&|a| axis(x, a).fold(f64::MIN, f64::max)),
        })
    })
}

/// A hash of the bits of all positions and velocities.
pub fn state_hash<T: Float, const D: usize>((x, v): &State<T, D>) -> String {
    let mut hasher = DefaultHasher::new();
    for scalar in x.iter().chain(v).flat_map(|vector| vector.0) {
        hasher.write_u64(f64::to_bits(scalar.into()));
    }
    format!("{:016x}", hasher.finish())
}
