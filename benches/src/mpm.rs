//! MLS-MPM with a fluid or with snow, as `peers/SCENES.md` writes it.

use summand::prelude::*;

use crate::scene::Scene;

const GRAVITY: f64 = 9.8;
const WALL: i32 = 3;
const YOUNG: f64 = 400.0;
const POISSON: f64 = 0.2;
const MU: f64 = YOUNG / (2.0 * (1.0 + POISSON));
const LAMBDA: f64 = YOUNG * POISSON / ((1.0 + POISSON) * (1.0 - 2.0 * POISSON));

#[fields]
struct Node<S: Real, const D: usize> {
    m: S,
    mv: Vector<S, D>,
    v: Vector<S, D>,
}

#[fields]
struct FluidPoint<S: Real, const D: usize> {
    #[position]
    x: Vector<S, D>,
    v: Vector<S, D>,
    C: Matrix<S, D>,
    J: S,
}

#[fields]
struct SnowPoint<S: Real, const D: usize> {
    #[position]
    x: Vector<S, D>,
    v: Vector<S, D>,
    C: Matrix<S, D>,
    F: Matrix<S, D>,
    Jp: S,
}

/// Returns the new `F` and `Jp`, and the Kirchhoff stress.
#[func]
fn snow_model<S: Real, const D: usize>(
    trial: Matrix<S, D>,
    Jp: S,
) -> (Matrix<S, D>, S, Matrix<S, D>) {
    let (U, σ, V) = svd(trial);
    let s = clamp(σ, 0.975, 1.0075);
    let Je = s.product();
    let Jp = Jp * σ.product() / Je;
    let k = clamp(exp(10.0 * (1.0 - Jp)), 0.1, 3.0);
    let τ = k * (2.0 * MU * (diag(s) - I) * diag(s) + LAMBDA * Je * (Je - 1.0) * I);
    (U * diag(s) * V.t(), Jp, U * τ * U.t())
}

/// Stops motion into the walls of a box of `n` nodes a side.
#[func]
fn walls<S: Real, const D: usize>(
    v: Vector<S, D>,
    node: Vector<S::Int, D>,
    n: S::Int,
) -> Vector<S, D> {
    let mut v = v;
    for a in 0..D {
        if (node[a] < WALL && v[a] < 0.0) || (node[a] >= n - WALL && v[a] > 0.0) {
            v[a] = 0.0;
        }
    }
    v
}

/// Every position and every velocity, in the order of the ids.
pub type State<T, const D: usize> = (Vec<Vector<T, D>>, Vec<Vector<T, D>>);

/// Takes the steps of a simulation.
pub type Driver<'a> =
    &'a mut dyn FnMut(&mut dyn FnMut() -> summand::Result<()>) -> summand::Result<()>;

fn gravity<const D: usize>() -> Vector<f64, D> {
    Vector(std::array::from_fn(|axis| if axis == 1 { -GRAVITY } else { 0.0 }))
}

/// Runs the fluid scene.
pub fn fluid<T: Float, const D: usize>(
    device: &Device,
    scene: &Scene<D>,
    drive: Driver<'_>,
) -> summand::Result<State<T, D>> {
    let mut grid = Grid::<Node<T, D>>::new(device, &scene.mesh()?, Pointer)?;
    let point = |(x, v, C)| FluidPoint { x, v, C, J: T::literal(1.0) };
    let mut points = Particles::new(device, scene.particles::<T>().map(point))?;
    let (dt, dx, mass, n, g) = (scene.dt(), scene.dx(), scene.mass(), scene.nodes, gravity::<D>());
    let w = BSpline::<2>;
    drive(&mut || {
        p2g!(grid => i, points => p, w => ip, {
            J[p] *= 1.0 + dt * tr(C[p]);
            let τ = YOUNG * (J[p] - 1.0) * I;
            m[i] = Σ w[ip] * mass;
            mv[i] = Σ w[ip] * mass * (v[p] + (C[p] - 4.0 * dt / (dx * dx) * τ) * offset(ip));
            v[i] = walls(mv[i] / m[i] + dt * g, index(i), n);
        })?;
        g2p!(grid => i, points => p, w => ip, {
            v[p] = Σ w[ip] * v[i];
            C[p] = 4.0 / (dx * dx) * Σ w[ip] * outer(v[i], offset(ip));
            x[p] += dt * v[p];
        })
    })?;
    Ok((points.get(|p| p.x)?, points.get(|p| p.v)?))
}

/// Runs the snow scene.
pub fn snow<T: Float, const D: usize>(
    device: &Device,
    scene: &Scene<D>,
    drive: Driver<'_>,
) -> summand::Result<State<T, D>> {
    let mut grid = Grid::<Node<T, D>>::new(device, &scene.mesh()?, Pointer)?;
    let point = |(x, v, C)| SnowPoint { x, v, C, F: Matrix::identity(), Jp: T::literal(1.0) };
    let mut points = Particles::new(device, scene.particles::<T>().map(point))?;
    let (dt, dx, mass, n, g) = (scene.dt(), scene.dx(), scene.mass(), scene.nodes, gravity::<D>());
    let w = BSpline::<2>;
    drive(&mut || {
        p2g!(grid => i, points => p, w => ip, {
            let (elastic, plastic, τ) = snow_model((I + dt * C[p]) * F[p], Jp[p]);
            F[p] = elastic;
            Jp[p] = plastic;
            m[i] = Σ w[ip] * mass;
            mv[i] = Σ w[ip] * mass * (v[p] + (C[p] - 4.0 * dt / (dx * dx) * τ) * offset(ip));
            v[i] = walls(mv[i] / m[i] + dt * g, index(i), n);
        })?;
        g2p!(grid => i, points => p, w => ip, {
            v[p] = Σ w[ip] * v[i];
            C[p] = 4.0 / (dx * dx) * Σ w[ip] * outer(v[i], offset(ip));
            x[p] += dt * v[p];
        })
    })?;
    Ok((points.get(|p| p.x)?, points.get(|p| p.v)?))
}
