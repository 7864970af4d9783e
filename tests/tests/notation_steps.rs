//! Whole time steps in the notation, against the same steps as plain loops.
#![allow(non_snake_case, mixed_script_confusables)]

use std::collections::BTreeMap;

use summand::prelude::*;
use summand::{Number, Result};
use summand_tests::{assert_close, on_every_device};

/// A node, with its weight, gradient and offset.
type Pair<const D: usize> = ([i32; D], f64, Vector<f64, D>, Vector<f64, D>);

/// The stencil of a quadratic B-spline.
fn stencil<const D: usize>(x: Vector<f64, D>, h: f64) -> Vec<Pair<D>> {
    let first = x.map(|x| (x / h - 0.5).floor());
    let f = x / h - first;
    let weights =
        f.map(|f| [0.5 * (1.5 - f).powi(2), 0.75 - (f - 1.0).powi(2), 0.5 * (f - 0.5).powi(2)]);
    let slopes = f.map(|f| [(f - 1.5) / h, 2.0 * (1.0 - f) / h, (f - 0.5) / h]);
    let pair = |number: usize| {
        let step = Vector::<usize, D>::from_fn(|a| number / 3_usize.pow(a as u32) % 3);
        let product =
            |along| (0..D).map(|a| if a == along { slopes } else { weights }[a][step[a]]).product();
        let node = first + step.map(|step| step as f64);
        (node.map(|index| index as i32).0, product(D), Vector::from_fn(product), node * h - x)
    };
    (0..3_usize.pow(D as u32)).map(pair).collect()
}

fn cloud<const D: usize>(
    count: usize,
    low: f64,
    high: f64,
) -> Vec<(Vector<f64, D>, Vector<f64, D>)> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut vector =
        move |low: f64, high: f64| Vector::from_fn(|_| low + (high - low) * random.f64());
    (0..count).map(|_| (vector(low, high), vector(-1.0, 1.0))).collect()
}

mod flip {
    use super::*;

    #[fields]
    #[derive(Default)]
    struct Node {
        m: f64,
        mv: Vec2<f64>,
        f: Vec2<f64>,
        u: Vec2<f64>,
        v: Vec2<f64>,
    }

    #[fields]
    #[derive(Debug)]
    struct Point {
        #[position]
        x: Vec2<f64>,
        v: Vec2<f64>,
        V: f64,
        F: Mat2<f64>,
        stress: Mat2<f64>,
    }

    #[func]
    fn neo_hookean<S: Real, const D: usize>(F: Matrix<S, D>, μ: S, λ: S) -> Matrix<S, D> {
        let J = det(F);
        (μ * (F * F.t() - I) + λ * ln(J) * I) / J
    }

    const H: f64 = 0.1;
    const STEPS: usize = 5;

    fn start() -> Vec<Point> {
        let point = |(x, v)| Point { x, v, V: 0.002, F: Mat2::identity(), stress: Mat2::zero() };
        cloud(60, 0.3, 0.6).into_iter().map(point).collect()
    }

    fn by_loops() -> Vec<Point> {
        let (Δt, mass, volume, μ, λ) = (0.001, 2.0, 0.002, 400.0, 600.0);
        let mut points = start();
        for _ in 0..STEPS {
            let mut grid = BTreeMap::<_, Node>::new();
            for point in &points {
                for (node, w, gradient, _) in stencil(point.x, H) {
                    let node = grid.entry(node).or_default();
                    node.m += w * mass;
                    node.mv += w * mass * point.v;
                    node.f -= point.V * point.stress * gradient;
                }
            }
            for node in grid.values_mut() {
                node.u = node.mv / node.m;
                node.v = node.u + Δt * node.f / node.m;
            }
            for point in &mut points {
                let mut L = Mat2::zero();
                for (node, w, gradient, _) in stencil(point.x, H) {
                    let Node { u, v, .. } = grid[&node];
                    point.v += w * (v - u);
                    point.x += w * v * Δt;
                    L += outer(v, gradient);
                }
                let identity = Mat2::identity();
                point.F = (identity + Δt * L) * point.F;
                let (F, J) = (point.F, det(point.F));
                point.stress = (μ * (F * F.t() - identity) + λ * J.ln() * identity) / J;
                point.V = volume * J;
            }
        }
        points
    }

    #[test]
    fn in_blocks() {
        on_every_device(|device| {
            let (Δt, mass, volume, μ, λ) = (0.001, 2.0, 0.002, 400.0, 600.0);
            let mesh = Mesh::new(H, [0.0..1.0, 0.0..1.0])?;
            let mut grid = Grid::<Node>::new(device, &mesh, Pointer)?;
            let mut points = Particles::<Point>::new(device, start())?;
            let w = BSpline::<2>;
            for _ in 0..STEPS {
                p2g!(grid => i, points => p, w => ip, {
                    m[i]  = Σ w[ip] * mass;
                    mv[i] = Σ w[ip] * mass * v[p];
                    f[i]  = Σ -V[p] * stress[p] * grad(w[ip]);
                    u[i]  = mv[i] / m[i];
                    v[i]  = u[i] + Δt * f[i] / m[i];
                })?;
                g2p!(grid => i, points => p, w => ip, {
                    v[p] += Σ w[ip] * (v[i] - u[i]);
                    let L = Σ outer(v[i], grad(w[ip]));
                    x[p] += Σ w[ip] * v[i] * Δt;
                    F[p] = (I + Δt * L) * F[p];
                    stress[p] = neo_hookean(F[p], μ, λ);
                    V[p] = volume * det(F[p]);
                })?;
            }
            assert_close(&points.to_vec()?, &by_loops(), 1e-11);
            assert!(device.profile().kernels.iter().all(|kernel| kernel.compilations == 1));
            Ok(())
        });
    }

    #[test]
    fn in_strings_and_fused() {
        on_every_device(|device| {
            let (Δt, mass, volume, μ, λ) = (0.001, 2.0, 0.002, 400.0, 600.0);
            let mesh = Mesh::new(H, [0.0..1.0, 0.0..1.0])?;
            let mut grid = Grid::<Node>::new(device, &mesh, Dense)?;
            let mut points = Particles::<Point>::new(device, start())?;
            let w = BSpline::<2>;
            p2g!(grid => i, points => p, w => ip, "
                m[i] = ∑w[ip] * mass;
                u[i] = (∑ w[ip] * mass * v[p]) / m[i];
                v[i] = u[i];
            ")?;
            for _ in 0..STEPS {
                g2p2g!(grid => i, points => p, w => ip, "
                    v[p] += ∑ w[ip] * (v[i] - u[i]);
                    F[p] = (I + Δt * ∑ v[i] ⊗ ∇w[ip]) * F[p];
                    x[p] += ∑ w[ip] * v[i] * Δt;
                    let σ = neo_hookean(F[p], μ, λ);
                    stress[p] = σ;
                    V[p] = volume * det(F[p]);
                    m[i] = ∑ w[ip] * mass;
                    u[i] = (∑ w[ip] * mass * v[p]) / m[i];
                    v[i] = u[i] + Δt * (∑ -V[p] * σ ⋅ ∇w[ip]) / m[i];
                ")?;
            }
            assert_close(&points.to_vec()?, &by_loops(), 1e-11);
            Ok(())
        });
    }
}

mod mls {
    use super::*;

    #[fields]
    struct Node<T: Float, const D: usize> {
        m: T,
        v: Vector<T, D>,
    }

    #[fields]
    struct Point<T: Float, const D: usize> {
        #[position]
        x: Vector<T, D>,
        v: Vector<T, D>,
        C: Matrix<T, D>,
        F: Matrix<T, D>,
    }

    #[fields]
    struct Clay<S: Real> {
        mu: S,
        limit: S,
    }

    #[func]
    impl<S: Real> Clay<S> {
        /// The elastic part of `F`, and its Kirchhoff stress.
        fn relax<const D: usize>(&self, F: Matrix<S, D>) -> (Matrix<S, D>, Matrix<S, D>) {
            let (U, Σ, V) = svd(F);
            let F = U * diag(clamp(Σ, 1 - self.limit, 1 + self.limit)) * V.t();
            (F, 2 * self.mu * (F - U * V.t()) * F.t())
        }
    }

    const WALL: usize = 2;
    const CELLS: usize = 8;
    const DT: f64 = 0.004;
    const CLAY: Clay<f64> = Clay { mu: 30.0, limit: 0.01 };

    struct Simulation<T: Float, const D: usize> {
        grid: Grid<Node<T, D>>,
        points: Particles<Point<T, D>>,
        material: Clay<f64>,
        gravity: Vector<f64, D>,
    }

    impl<T: Float, const D: usize> Simulation<T, D> {
        fn step(&mut self, dt: f64) -> Result<()> {
            let (w, n) = (Mls(BSpline::<2>), CELLS);
            p2g!(self.grid => i, self.points => p, w => ip, {
                let (elastic, stress) = self.material.relax((I + dt * C[p]) * F[p]);
                F[p] = elastic;
                m[i] = Σ w[ip];
                let mv = Σ (w[ip] * (v[p] + C[p] * offset(ip)) - dt * stress * grad(w[ip]));
                v[i] = mv / m[i] + dt * self.gravity;
                for a in 0..D {
                    if (index(i)[a] < WALL && v[i][a] < 0.0)
                        || (index(i)[a] >= n - WALL && v[i][a] > 0.0)
                    {
                        v[i][a] = 0.0;
                    }
                }
            })?;
            g2p!(self.grid => i, self.points => p, w => ip, {
                v[p] = Σ w[ip] * v[i];
                C[p] = Σ outer(v[i], grad(w[ip]));
                x[p] += dt * v[p];
            })
        }
    }

    fn step_by_loops<const D: usize>(points: &mut [Point<f64, D>]) {
        let h = 1.0 / CELLS as f64;
        let mut grid = BTreeMap::new();
        for point in &mut *points {
            let stress;
            (point.F, stress) = CLAY.relax((Matrix::<f64, D>::identity() + DT * point.C) * point.F);
            for (node, w, _, offset) in stencil(point.x, h) {
                let node = grid.entry(node).or_insert(Node { m: 0.0, v: Vector::<f64, D>::zero() });
                node.m += w;
                node.v += w * (point.v + (point.C - DT * 4.0 / (h * h) * stress) * offset);
            }
        }
        for (index, node) in &mut grid {
            node.v = node.v / node.m + Vector::splat(-9.0 * DT);
            for (&index, v) in index.iter().zip(&mut node.v.0) {
                if index < WALL as i32 && *v < 0.0 || index >= (CELLS - WALL) as i32 && *v > 0.0 {
                    *v = 0.0;
                }
            }
        }
        for point in points {
            (point.v, point.C) = (Vector::zero(), Matrix::zero());
            for (node, w, _, offset) in stencil(point.x, h) {
                point.v += w * grid[&node].v;
                point.C += 4.0 / (h * h) * w * outer(grid[&node].v, offset);
            }
            point.x += DT * point.v;
        }
    }

    fn start<T: Float, const D: usize>() -> Vec<Point<T, D>> {
        let point = |(x, v): (Vector<f64, D>, Vector<f64, D>)| Point {
            x: x.cast(),
            v: v.cast(),
            C: Matrix::zero(),
            F: Matrix::identity(),
        };
        cloud(40, 0.15, 0.85).into_iter().map(point).collect()
    }

    fn agrees<T: Float, const D: usize>(tolerance: f64) {
        on_every_device(|device| {
            let mesh = Mesh::new(1.0 / CELLS as f64, [const { 0.0..1.0 }; D])?;
            let mut simulation = Simulation::<T, D> {
                grid: Grid::new(device, &mesh, Pointer)?,
                points: Particles::new(device, start())?,
                material: CLAY,
                gravity: Vector::splat(-9.0),
            };
            let mut expected = start();
            for _ in 0..4 {
                simulation.step(DT)?;
                step_by_loops(&mut expected);
            }
            let state =
                |point: &Point<T, D>| (point.x.cast(), point.v.cast(), point.F.map(Number::cast));
            let actual: Vec<_> = simulation.points.to_vec()?.iter().map(state).collect();
            let expected: Vec<_> =
                expected.iter().map(|point| (point.x, point.v, point.F)).collect();
            assert_close(&actual, &expected, tolerance);
            Ok(())
        });
    }

    #[test]
    fn in_every_dimension_and_precision() {
        agrees::<f64, 1>(1e-10);
        agrees::<f64, 2>(1e-10);
        agrees::<f64, 3>(1e-10);
        agrees::<f32, 2>(1e-4);
        agrees::<f32, 3>(1e-4);
    }
}
