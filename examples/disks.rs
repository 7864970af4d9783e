//! Two elastic disks collide and part (Sulsky, Chen and Schreyer, 1994).

#![allow(non_snake_case, mixed_script_confusables, confusable_idents)]

use std::path::PathBuf;

use clap::Parser;
use summand::io::{ColorScale, History, Movie, Picture, progress};
use summand::prelude::*;

/// Two elastic disks collide and part.
#[derive(Parser)]
struct Args {
    /// The folder for disks.gif and history.csv.
    #[arg(long, value_name = "DIR", default_value = "out/disks")]
    out: PathBuf,
}

#[fields]
struct Node {
    m: f64,
    mv: Vec2<f64>,
    f: Vec2<f64>,
    u: Vec2<f64>,
    v: Vec2<f64>,
}

#[fields]
struct Point {
    #[position]
    x: Vec2<f64>,
    v: Vec2<f64>,
    V: f64,
    F: Mat2<f64>,
    σ: Mat2<f64>,
    disk: i32,
}

#[func]
fn neo_hookean<S: Real, const D: usize>(F: Matrix<S, D>, μ: S, λ: S) -> Matrix<S, D> {
    let J = det(F);
    (μ * (F * F.t() - I) + λ * ln(J) * I) / J
}

/// Four particles a cell, in two disks that move towards each other.
fn two_disks(h: f64) -> impl Iterator<Item = Point> {
    let lattice =
        (0..200).flat_map(|a| (0..200).map(move |b| vec2(f64::from(a) + 0.5, f64::from(b) + 0.5)));
    lattice.map(move |site| site * (h / 2.0)).filter_map(move |x| {
        let (disk, _, speed) = [(0, 0.2, 0.1), (1, 0.8, -0.1)]
            .into_iter()
            .find(|disk| norm(x - Vec2::splat(disk.1)) < 0.2)?;
        Some(Point {
            x,
            v: Vec2::splat(speed),
            V: h * h / 4.0,
            F: Mat2::identity(),
            σ: Mat2::zero(),
            disk,
        })
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = Args::parse().out;
    let (h, Δt, E, ν, ρ) = (0.01, 0.001, 500.0, 0.3, 1000.0);
    let (μ, λ) = (E / (2.0 * (1.0 + ν)), E * ν / ((1.0 + ν) * (1.0 - 2.0 * ν)));
    let volume = h * h / 4.0;
    let mass = ρ * volume;

    let device = summand::cpu()?;
    let mesh = Mesh::new(h, [0.0..1.0, 0.0..1.0])?;
    let mut grid = Grid::<Node>::new(&device, &mesh, Pointer)?;
    let mut points = Particles::new(&device, two_disks(h))?;
    let w = BSpline::<2>;

    let columns = ["step", "time", "kinetic_energy", "com_x", "com_y", "mean_det_F"];
    let mut history = History::create(out.join("history.csv"), columns)?;
    let mut movie = Movie::create(out.join("disks.gif"), 25)?;
    for step in progress(0..=4000) {
        if step % 100 == 0 {
            let (energy, J) =
                each!(points => p, { (Σ 0.5 * mass * dot(v[p], v[p]), (Σ det(F[p])) / (Σ 1.0)) })?
                    .get()?;
            let centre = each!(points => p where disk[p] == 0, { (Σ x[p]) / (Σ 1.0) })?.get()?;
            history.row([step.into(), f64::from(step) * Δt, energy, centre.x, centre.y, J])?;
        }
        if step % 40 == 0 {
            let mut picture = Picture::new(512, [0.0..1.0, 0.0..1.0])?;
            let stress = points.get(|p| p.σ)?.into_iter().map(norm);
            picture.dots(points.get(|p| p.x)?, stress, 0.4 * h, &ColorScale::new(0.0..150.0));
            movie.add(&picture)?;
        }
        p2g!(grid => i, points => p, w => ip, "
            m[i]  = ∑ w[ip] * mass;
            mv[i] = ∑ w[ip] * mass * v[p];
            f[i]  = ∑ -V[p] * σ[p] * ∇w[ip];
            u[i]  = mv[i] / m[i];
            v[i]  = u[i] + Δt * f[i] / m[i];
        ")?;
        g2p!(grid => i, points => p, w => ip, "
            v[p] += ∑ w[ip] * (v[i] - u[i]);
            let L = ∑ v[i] ⊗ ∇w[ip];
            x[p] += ∑ w[ip] * v[i] * Δt;
            F[p] = (I + Δt * L) * F[p];
            σ[p] = neo_hookean(F[p], μ, λ);
            V[p] = volume * det(F[p]);
        ")?;
    }
    movie.finish()?;
    println!("wrote disks.gif and history.csv to {}", out.display());
    Ok(())
}
