//! Times single kernels of many kinds, the cost of a launch, and moving data in and out.

#![allow(non_snake_case, mixed_script_confusables, confusable_idents)]

use std::time::{Duration, Instant};

use clap::Parser;
use summand::Result;
use summand::prelude::*;

/// Time single kernels and print a Markdown table.
#[derive(Parser)]
struct Args {
    /// Particles along the edge of a cube, two to a cell.
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..=400))]
    side: u16,
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// Time only the rows whose names hold this text.
    #[arg(long, default_value = "")]
    only: String,
}

#[fields]
struct Node {
    m: f32,
    mv: Vec3<f32>,
    f: Vec3<f32>,
    u: Vec3<f32>,
    v: Vec3<f32>,
}

#[fields]
struct Point {
    #[position]
    x: Vec3<f32>,
    v: Vec3<f32>,
    m: f32,
    F: Mat3<f32>,
    σ: Mat3<f32>,
    body: i32,
}

#[fields]
struct Cell {
    T: f32,
}

const SPACING: f64 = 1.0 / 256.0;

/// A jittered cube of particles that lie `gap` cells apart.
fn cube(side: u16, gap: f32) -> impl Iterator<Item = Point> {
    let side = u32::from(side);
    (0..side.pow(3)).map(move |n| {
        let jitter = (n.wrapping_mul(0x9E37_79B1) >> 8) as f32 / (1 << 25) as f32;
        let site = [n / side / side, n / side % side, n % side].map(|index| index as f32 + jitter);
        let x = Vector(site) * (gap * SPACING as f32);
        Point { x, v: x, m: 1.0, F: Mat3::identity(), σ: Mat3::identity(), body: (n % 4) as i32 }
    })
}

impl Args {
    /// Prints the best of several rounds, in nanoseconds for each of `items`.
    fn time(&self, name: &str, items: usize, mut work: impl FnMut() -> Result<()>) -> Result<()> {
        if !name.contains(&self.only) {
            return Ok(());
        }
        work()?;
        let mut best = f64::INFINITY;
        for _ in 0..5 {
            let (start, mut runs) = (Instant::now(), 0.0);
            while start.elapsed() < Duration::from_millis(40) {
                work()?;
                runs += 1.0;
            }
            best = best.min(start.elapsed().as_secs_f64() / runs);
        }
        println!("| {name} | {:.1} |", best * 1e9 / items as f64);
        Ok(())
    }

    /// Times a FLIP step with stored stress. With no time step, every run does the same work.
    fn flip<const DEGREE: usize>(
        &self,
        name: &str,
        items: usize,
        grid: &mut Grid<Node>,
        points: &mut Particles<Point>,
    ) -> Result<()>
    where
        BSpline<DEGREE>: Basis<summand::Traced<f32>>,
    {
        let (w, Δt) = (BSpline::<DEGREE>, 0.0);
        self.time(&format!("{name}, `p2g!`"), items, || {
            p2g!(grid => i, points => p, w => ip, {
                m[i] = Σ w[ip] * m[p];
                mv[i] = Σ w[ip] * m[p] * v[p];
                f[i] = Σ -m[p] * σ[p] * grad(w[ip]);
                u[i] = mv[i] / m[i];
                v[i] = u[i] + Δt * f[i] / m[i];
            })
        })?;
        self.time(&format!("{name}, `g2p!`"), items, || {
            g2p!(grid => i, points => p, w => ip, {
                v[p] += Σ w[ip] * (v[i] - u[i]);
                x[p] += Σ w[ip] * v[i] * Δt;
                F[p] = (I + Δt * Σ outer(v[i], grad(w[ip]))) * F[p];
                σ[p] = (F[p] * F[p].t() - I + ln(det(F[p])) * I) / det(F[p]);
            })
        })
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let device = summand::cpu_with_threads(args.threads)?;
    let mesh = Mesh::new(SPACING, [0.0..16.0, 0.0..16.0, 0.0..16.0])?;
    let mut grid = Grid::<Node>::new(&device, &mesh, Pointer)?;
    let (w, Δt) = (BSpline::<2>, 0.0);
    println!("| work | ns |\n|---|---|");

    let mut few = Particles::new(&device, cube(2, 0.5))?;
    args.time("a launch on 8 particles: `each!`", 1, || each!(few => p, { x[p] += Δt * v[p]; }))?;
    args.time("a launch on 8 particles: a reduction", 1, || {
        each!(few => p, { max(norm(v[p])) })?.get().map(drop)
    })?;
    args.flip::<2>("a launch on 8 particles: FLIP", 1, &mut grid, &mut few)?;

    let mut points = Particles::new(&device, cube(args.side, 0.5))?;
    let count = points.len();
    args.flip::<1>("linear FLIP", count, &mut grid, &mut points)?;
    args.flip::<3>("cubic FLIP", count, &mut grid, &mut points)?;
    args.flip::<2>("quadratic FLIP", count, &mut grid, &mut points)?;
    let mut spray = Particles::new(&device, cube(args.side.div_ceil(4), 8.0))?;
    args.flip::<2>("FLIP with one particle in 512 cells", spray.len(), &mut grid, &mut spray)?;

    args.time("a scatter under `where`, a quarter chosen", count, || {
        p2g!(grid => i, points => p where body[p] == 0, w => ip, { mv[i] = Σ w[ip] * m[p] * v[p]; })
    })?;
    args.time(
        "a scatter that does not split",
        count,
        || p2g!(grid => i, points => p, w => ip, { mv[i] = Σ w[ip] * norm(offset(ip)) * v[p]; }),
    )?;
    args.time("a gather that does not split", count, || {
        g2p!(grid => i, points => p, w => ip, { F[p][(0, 0)] += Δt * Σ w[ip] * norm(v[i] - v[p]); })
    })?;
    args.time("`x += Δt v`", count, || each!(points => p, { x[p] += Δt * v[p]; }))?;
    args.time("a reduction", count, || each!(points => p, { max(norm(v[p])) })?.get().map(drop))?;
    let mut table = Table::<Vec3<f32>>::zeros(&device, 4)?;
    args.time("reading a table", count, || each!(points => p, { v[p] += Δt * table[body[p]]; }))?;
    args.time(
        "summing into a table",
        count,
        || each!(points => p, { table[body[p]] += Σ m[p] * v[p]; }),
    )?;

    let edge = 0.0..f64::from(args.side) * SPACING;
    let small = Mesh::new(SPACING, [edge.clone(), edge.clone(), edge])?.periodic([true; 3])?;
    let mut cells = Grid::<Cell, Mesh<3>>::new(&device, &small, Dense)?;
    args.time("a 7-point grid stencil, for each node", count, || {
        each!(cells => i, {
            T[i] = (T[i + [1, 0, 0]] + T[i - [1, 0, 0]] + T[i + [0, 1, 0]] + T[i - [0, 1, 0]]
                + T[i + [0, 0, 1]] + T[i - [0, 0, 1]] + T[i]) * 0.14;
        })
    })?;

    args.time("`Particles::new` and the first binning", count, || {
        let fresh = Particles::new(&device, cube(args.side, 0.5))?;
        p2g!(grid => i, fresh => p, w => ip, { m[i] = Σ w[ip] * m[p]; })
    })?;
    let v = points.get(|p| p.v)?;
    args.time("`get` of a vector", count, || points.get(|p| p.v).map(drop))?;
    args.time("`set` of a vector", count, || points.set(|p| p.v, &v))?;
    args.time("`get` of a grid's scalar, for each node", count, || cells.get(|i| i.T).map(drop))
}
