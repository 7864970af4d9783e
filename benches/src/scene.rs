//! The constants and initial states of the scenes, as `peers/scenes.py` defines them.

use std::array::from_fn;

use summand::prelude::*;

const DRIFT: [f64; 3] = [2.0, -3.2, 1.2];
const SPIN: [[f64; 3]; 3] = [[0.0, -5.0, 3.0], [5.0, 0.0, -2.0], [-3.0, 2.0, 0.0]];
const JITTER: f64 = 0.5;

/// A spinning block that is thrown into a corner of the unit box.
pub struct Scene<const D: usize> {
    /// Nodes along an edge of the box.
    pub nodes: i32,
    /// Particles along an edge of the block.
    side: usize,
    /// How many times as wide as the box the mesh is.
    mesh_scale: u32,
}

impl<const D: usize> Scene<D> {
    /// `size` is 0, 1 or 2 for small, medium or large.
    pub fn new(size: usize, mesh_scale: u32) -> Self {
        let sizes = if D == 2 {
            [(128, 100), (512, 500), (2048, 2000)]
        } else {
            [(64, 40), (128, 100), (256, 200)]
        };
        Self { nodes: sizes[size].0, side: sizes[size].1, mesh_scale }
    }

    pub fn dx(&self) -> f64 {
        1.0 / f64::from(self.nodes)
    }

    pub fn dt(&self) -> f64 {
        self.dx() / 80.0
    }

    /// Of one particle.
    pub fn mass(&self) -> f64 {
        (self.dx() / 2.0).powi(D as i32)
    }

    pub fn mesh(&self) -> summand::Result<Mesh<D>> {
        Mesh::new(self.dx(), from_fn(|_| 0.0..f64::from(self.mesh_scale)))
    }

    /// The position, velocity and velocity gradient of each particle. They are rounded to `f32`
    /// at every precision, as the peers' are.
    pub fn particles<T: Float>(
        &self,
    ) -> impl Iterator<Item = (Vector<T, D>, Vector<T, D>, Matrix<T, D>)> {
        let (spacing, free) = (self.dx() / 2.0, self.nodes - self.side as i32 / 2);
        let corner = [free - 8, 5, free / 2].map(|node| f64::from(node) * self.dx());
        let rounded = |value: f64| f64::from(value as f32);
        (0..self.side.pow(D as u32)).map(move |p| {
            let x: [f64; D] = from_fn(|a| {
                let index = (p / self.side.pow((D - 1 - a) as u32) % self.side) as f64;
                let u = f64::from(hash(p as u32, a as u32) >> 8) / f64::from(1 << 24);
                rounded(corner[a] + (index + 0.5 + JITTER * (u - 0.5)) * spacing)
            });
            let arm = |b: usize| x[b] - (corner[b] + self.side as f64 / 2.0 * spacing);
            let v = from_fn(|a| rounded((0..D).fold(DRIFT[a], |v, b| v + SPIN[a][b] * arm(b))));
            let spin = from_fn(|a| from_fn(|b| T::literal(SPIN[a][b])));
            (Vector(x.map(T::literal)), Vector(v.map(T::literal)), Matrix(spin))
        })
    }
}

fn hash(particle: u32, axis: u32) -> u32 {
    let k = (particle * 3 + axis + 1).wrapping_mul(0x9E37_79B1);
    let k = (k ^ (k >> 15)).wrapping_mul(0x85EB_CA77);
    k ^ (k >> 13)
}
