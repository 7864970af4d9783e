//! Tests of summand through its public interface.

use std::fmt::Debug;

use summand::{Device, Field, Result};

/// A fresh device of every kind.
pub fn devices() -> Vec<Device> {
    vec![summand::interpreter(), summand::cpu().expect("the CPU is always there")]
}

/// Runs a test on every device.
#[track_caller]
pub fn on_every_device(test: impl Fn(&Device) -> Result<()>) {
    for device in devices() {
        // Shown if the test fails.
        println!("on {}", device.name());
        if let Err(error) = test(&device) {
            panic!("{error}");
        }
    }
}

/// Asserts that every real agrees within `tolerance`, relative to its size or to 1.
#[track_caller]
pub fn assert_close<T: Field + Debug>(actual: &[T], expected: &[T], tolerance: f64) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ");
    for (place, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let close = |(a, b): (f64, f64)| a == b || (a - b).abs() <= tolerance * b.abs().max(1.0);
        assert!(
            scalars(actual).into_iter().zip(scalars(expected)).all(close),
            "item {place} is {actual:?}, not {expected:?}"
        );
    }
}

fn scalars<T: Field>(value: &T) -> Vec<f64> {
    let (mut components, mut scalars) = (Vec::new(), Vec::new());
    T::describe("", &mut components);
    value.encode(&mut |bits| scalars.push(bits.to_f64(components[scalars.len()].ty)));
    scalars
}
