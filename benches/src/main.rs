//! Times one scene and prints one JSON line, like the programs in `peers`.

#![allow(non_snake_case, mixed_script_confusables, confusable_idents)]

mod measure;
mod mpm;
mod scene;

use std::error::Error;
use std::process::ExitCode;

use clap::{Parser, ValueEnum, value_parser};
use serde_json::json;
use summand::prelude::*;

use crate::mpm::{Driver, State};
use crate::scene::Scene;

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Fluid2d,
    Fluid3d,
    Snow3d,
}

#[derive(Clone, Copy, ValueEnum)]
enum Size {
    Small,
    Medium,
    Large,
}

#[derive(Clone, Copy, ValueEnum)]
enum Arch {
    Cpu,
}

#[derive(Clone, Copy, ValueEnum)]
enum Precision {
    F32,
    F64,
}

/// Time one scene and print one JSON line.
#[derive(Parser)]
struct Args {
    #[arg(long)]
    scene: Name,
    #[arg(long, default_value = "small")]
    size: Size,
    /// The first step is reported as compile_s, and the mean of the rest as step_ms.
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(2..))]
    steps: u32,
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    threads: u16,
    #[arg(long, default_value = "cpu")]
    arch: Arch,
    #[arg(long, default_value = "f32")]
    precision: Precision,
    /// Run the same scene, spacing and walls on a mesh this many times as wide.
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    mesh_scale: u32,
    /// Print the time of each kernel to standard error.
    #[arg(long)]
    profile: bool,
    /// Print what became of each kernel to standard error.
    #[arg(long)]
    explain: bool,
}

fn word(value: impl ValueEnum) -> Option<String> {
    value.to_possible_value().map(|value| value.get_name().into())
}

fn run<T: Float, const D: usize>(
    args: &Args,
    simulation: impl Fn(&Device, &Scene<D>, Driver<'_>) -> summand::Result<State<T, D>>,
) -> Result<(), Box<dyn Error>> {
    let device = summand::cpu_with_threads(args.threads.into())?;
    let (scene, mut cost) =
        (Scene::new(args.size as usize, args.mesh_scale), measure::Cost::default());
    let state = simulation(&device, &scene, &mut |step| {
        measure::cost(args.steps, step).map(|measured| cost = measured)
    })?;
    let rounded = |value: f64| (value * 1e4).round() / 1e4;
    let line = json!({
        "peer": "summand",
        "version": env!("CARGO_PKG_VERSION"),
        "scene": word(args.scene),
        "size": word(args.size),
        "particles": state.0.len(),
        "steps": args.steps,
        "threads": args.threads,
        "arch": word(args.arch),
        "precision": word(args.precision),
        "variant": "plain",
        "mesh_scale": args.mesh_scale,
        "compile_s": rounded(cost.first_step.wall),
        "cpu_compile_s": rounded(cost.first_step.cpu),
        "step_ms": rounded(cost.step.wall * 1e3),
        "cpu_step_ms": rounded(cost.step.cpu * 1e3),
        "mpps": rounded(state.0.len() as f64 / cost.step.wall / 1e6),
        "peak_rss_mb": rounded(cost.peak_megabytes),
        "state_hash": measure::state_hash(&state),
        "diagnostics": measure::diagnostics(&state, scene.mass()).ok_or("the state is not finite")?,
    });
    if args.explain {
        device.explain()?.iter().for_each(|explanation| eprintln!("{explanation}"));
    }
    if args.profile {
        eprint!("{}", device.profile());
    }
    println!("{line}");
    Ok(())
}

fn run_scene<T: Float>(args: &Args) -> Result<(), Box<dyn Error>> {
    match args.scene {
        Name::Fluid2d => run::<T, 2>(args, mpm::fluid),
        Name::Fluid3d => run::<T, 3>(args, mpm::fluid),
        Name::Snow3d => run::<T, 3>(args, mpm::snow),
    }
}

fn main() -> ExitCode {
    let args = Args::parse();
    let result = match args.precision {
        Precision::F32 => run_scene::<f32>(&args),
        Precision::F64 => run_scene::<f64>(&args),
    };
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
