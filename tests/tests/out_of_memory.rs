//! When memory runs out, a launch fails with an error and loses no particle.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use summand::Error;
use summand::prelude::*;

/// The most bytes that one tile or block may take. They alone are aligned to cache lines.
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Limited;

// SAFETY: the system allocator does the work, and any request may be refused.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() == 64 && layout.size() > LIMIT.load(Ordering::Relaxed) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's contract is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Limited = Limited;

#[fields]
struct Node {
    mx: Vec2<f64>,
}

#[fields]
struct Point {
    #[position]
    x: Vec2<f64>,
    label: i32,
}

#[test]
fn a_tile_that_cannot_grow_loses_no_particle() -> summand::Result<()> {
    let device = summand::cpu_with_threads(1)?;
    let mesh = Mesh::new(0.01, [0.0..1.0, 0.0..1.0])?;
    let mut grid = Grid::<Node>::new(&device, &mesh, Pointer)?;
    let point =
        |n: i32| Point { x: vec2(f64::from(n / 200), f64::from(n % 200)) / 200.0, label: n };
    let mut points = Particles::new(&device, (0..40_000).map(point))?;
    let mut scatter = |points: &Particles<Point>| {
        let w = BSpline::<2>;
        p2g!(grid => i, points => p, w => ip, { mx[i] = Σ w[ip] * x[p]; })?;
        each!(grid => i, { Σ mx[i] })?.get()
    };
    scatter(&points)?;

    LIMIT.store(100_000, Ordering::Relaxed);
    let crowding = each!(points => p, { x[p] = vec2(0.5, 0.25); });
    LIMIT.store(usize::MAX, Ordering::Relaxed);

    assert!(matches!(crowding, Err(Error::OutOfMemory { bytes: 100_000.., .. })), "{crowding:?}");
    assert_eq!(points.get(|p| p.label)?, (0..40_000).collect::<Vec<_>>());
    assert!(norm(scatter(&points)? - vec2(20_000.0, 10_000.0)) < 1e-6);
    Ok(())
}
