//! Whole simulations with an outside answer. They take thousands of steps, so only the CPU runs them.

use std::f64::consts::TAU;

use summand::Result;
use summand::prelude::*;

use crate::scene::data;

#[fields]
struct Node<const D: usize> {
    m: f64,
    u: Vector<f64, D>,
    v: Vector<f64, D>,
}

#[fields]
struct DiskPoint {
    #[position]
    x: Vec2<f64>,
    v: Vec2<f64>,
    F: Mat2<f64>,
    τ: Mat2<f64>,
    lower: bool,
}

fn two_disks(h: f64) -> impl Iterator<Item = DiskPoint> {
    let site = move |n: i32| vec2(f64::from(n / 200) + 0.5, f64::from(n % 200) + 0.5) * (h / 2.0);
    (0..200 * 200).map(site).filter_map(|x| {
        let lower = x.x < 0.5;
        let (centre, speed) = if lower { (0.2, 0.1) } else { (0.8, -0.1) };
        let point =
            DiskPoint { x, v: Vec2::splat(speed), F: Mat2::identity(), τ: Mat2::zero(), lower };
        (norm(x - Vec2::splat(centre)) < 0.2).then_some(point)
    })
}

#[test]
fn colliding_disks_match_tesserae() -> Result<()> {
    let (h, Δt, E, ν, volume, mass) = (0.01, 0.001, 500.0, 0.3, 2.5e-5, 0.025);
    let (μ, λ) = (E / (2.0 * (1.0 + ν)), E * ν / ((1.0 + ν) * (1.0 - 2.0 * ν)));
    let (device, w) = (summand::cpu()?, BSpline::<2>);
    let mut grid = Grid::<Node<2>>::new(&device, &Mesh::new(h, [0.0..1.0, 0.0..1.0])?, Pointer)?;
    let mut points = Particles::new(&device, two_disks(h))?;
    let (rows, mut step, mut worst) = (data("disks2d"), 0, 0.0_f64);
    for row in rows {
        while f64::from(step) < row[0] {
            p2g!(grid => i, points => p, w => ip, {
                m[i] = Σ w[ip] * mass;
                u[i] = (Σ w[ip] * mass * v[p]) / m[i];
                v[i] = u[i] - Δt * (Σ volume * τ[p] * grad(w[ip])) / m[i];
                // The reference has no halo.
                if !on_mesh(i) {
                    u[i] = Vector::zero();
                    v[i] = Vector::zero();
                }
            })?;
            g2p!(grid => i, points => p, w => ip, {
                v[p] += Σ w[ip] * (v[i] - u[i]);
                x[p] += Δt * Σ w[ip] * v[i];
                F[p] = (I + Δt * Σ outer(v[i], grad(w[ip]))) * F[p];
                τ[p] = μ * (F[p] * F[p].t() - I) + λ * ln(det(F[p])) * I;
            })?;
            step += 1;
        }
        let (energy, J) =
            each!(points => p, { (Σ 0.5 * mass * dot(v[p], v[p]), (Σ det(F[p])) / (Σ 1.0)) })?
                .get()?;
        let centre = each!(points => p where lower[p], { (Σ x[p]) / (Σ 1.0) })?.get()?;
        for (found, expected) in [energy, centre.x, centre.y, J].into_iter().zip(&row[2..]) {
            assert!((found - expected).abs() <= 1e-9, "step {step}: {found}, not {expected}");
            worst = worst.max((found - expected).abs());
        }
    }
    println!("the largest deviation is {worst:e}");
    assert_eq!(step, 4000);
    Ok(())
}

/// The periodic unit interval, and two positions in each of its cells.
fn ring(cells: u32) -> Result<(Mesh<1>, Vec<f64>)> {
    let h = 1.0 / f64::from(cells);
    let sites = (0..2 * cells).map(|n| (f64::from(n) + 0.5) * h / 2.0).collect();
    Ok((Mesh::new(h, [0.0..1.0; 1])?.periodic([true])?, sites))
}

#[track_caller]
fn assert_second_order(errors: [f64; 3]) {
    println!("the errors are {errors:?}");
    assert!(errors.windows(2).all(|pair| (1.8..=2.2).contains(&(pair[0] / pair[1]).log2())));
}

#[fields]
struct BarPoint {
    #[position]
    x: Vec1<f64>,
    v: Vec1<f64>,
    C: Mat1<f64>,
    strain: Mat1<f64>,
    displacement: Vec1<f64>,
}

/// The displacement left after one period, relative to its peak. Modulus and density are 1.
fn bar_error(device: &Device, cells: u32) -> Result<f64> {
    let ((mesh, sites), speed) = (ring(cells)?, 1e-4);
    let point = |x: f64| BarPoint {
        x: vec1(x),
        v: vec1(speed * (TAU * x).sin()),
        C: Matrix([[speed * TAU * (TAU * x).cos()]]),
        strain: Matrix::zero(),
        displacement: Vector::zero(),
    };
    let mut grid = Grid::<Node<1>>::new(device, &mesh, Dense)?;
    let mut points = Particles::new(device, sites.into_iter().map(point))?;
    let (w, dt) = (Mls(BSpline::<2>), 0.1 * mesh.spacing());
    for _ in 0..10 * cells {
        p2g!(grid => i, points => p, w => ip, {
            m[i] = Σ w[ip];
            v[i] = (Σ w[ip] * (v[p] + C[p] * offset(ip)) - dt * Σ strain[p] * grad(w[ip])) / m[i];
        })?;
        g2p!(grid => i, points => p, w => ip, {
            v[p] = Σ w[ip] * v[i];
            C[p] = Σ outer(v[i], grad(w[ip]));
            strain[p] += dt * C[p];
            x[p] += dt * v[p];
            displacement[p] += dt * v[p];
        })?;
    }
    let rms = each!(points => p, { sqrt((Σ norm_squared(displacement[p])) / (Σ 1.0)) })?.get()?;
    Ok(rms / (speed / TAU / 2.0_f64.sqrt()))
}

#[test]
fn a_vibrating_bar_converges_at_second_order() -> Result<()> {
    let device = summand::cpu()?;
    let errors = [bar_error(&device, 32)?, bar_error(&device, 64)?, bar_error(&device, 128)?];
    assert_second_order(errors);
    assert!(errors[1] < 0.02);
    Ok(())
}

#[fields]
struct HeatNode {
    capacity: f64,
    T: f64,
    ΔT: f64,
}

#[fields]
struct HeatPoint {
    #[position]
    x: Vec1<f64>,
    T: f64,
    flux: Vec1<f64>,
}

/// The relative error in the amplitude of a decaying sine, at unit diffusivity.
fn heat_error(device: &Device, cells: u32) -> Result<f64> {
    let ((mesh, sites), end) = (ring(cells)?, 0.02);
    let point = |x: f64| HeatPoint { x: vec1(x), T: (TAU * x).sin(), flux: Vector::zero() };
    let mut grid = Grid::<HeatNode, _>::new(device, &mesh, Pointer)?;
    let mut points = Particles::new(device, sites.into_iter().map(point))?;
    let steps = (end / (0.1 * mesh.spacing().powi(2))).round();
    let (w, dt) = (BSpline::<2>, end / steps);
    for _ in 0..steps as u32 {
        p2g!(grid => i, points => p, w => ip, {
            capacity[i] = Σ w[ip];
            T[i] = (Σ w[ip] * T[p]) / capacity[i];
        })?;
        g2p2g!(grid => i, points => p, w => ip, {
            flux[p] = -Σ T[i] * grad(w[ip]);
            ΔT[i] = dt * (Σ dot(flux[p], grad(w[ip]))) / capacity[i];
        })?;
        g2p!(grid => i, points => p, w => ip, { T[p] += Σ w[ip] * ΔT[i]; })?;
    }
    let amplitude = each!(points => p, { 2 * (Σ T[p] * sin(TAU * x[p].x)) / (Σ 1.0) })?.get()?;
    Ok(amplitude / (-TAU * TAU * end).exp() - 1.0)
}

#[test]
fn heat_conduction_converges_at_second_order() -> Result<()> {
    let device = summand::cpu()?;
    let errors = [heat_error(&device, 16)?, heat_error(&device, 32)?, heat_error(&device, 64)?];
    assert_second_order(errors);
    assert!(errors[2].abs() < 0.005);
    Ok(())
}
