"""Scene constants, initial states, diagnostics and the command line shared by all peers."""

import argparse
import json
import math
import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Step = Callable[[], None]
Read = Callable[[], tuple[np.ndarray, np.ndarray]]  # positions and velocities, in any order

SIZES = ("small", "medium", "large")
GRAVITY = 9.8
DRIFT = (2.0, -3.2, 1.2)
SPIN = ((0.0, -5.0, 3.0), (5.0, 0.0, -2.0), (-3.0, 2.0, 0.0))

# MPM
YOUNG, POISSON, WALL = 400.0, 0.2, 3
MU = YOUNG / (2 * (1 + POISSON))
LAMBDA = YOUNG * POISSON / ((1 + POISSON) * (1 - 2 * POISSON))
SIGMA_MIN, SIGMA_MAX = 0.975, 1.0075
HARDENING, HARD_MIN, HARD_MAX = 10.0, 0.1, 3.0

# SPH
RHO0, SOUND, RESTITUTION = 1000.0, 20.0, 0.3
TAIT = RHO0 * SOUND**2 / 7


@dataclass(frozen=True)
class Scene:
    name: str
    size: str
    side: int  # particles along one edge of the block
    spacing: float
    corner: tuple[float, ...]
    jitter: float
    cell: float  # dx for MPM, the support radius h for SPH
    dt: float
    mass: float

    @property
    def dim(self) -> int:
        return len(self.corner)

    @property
    def count(self) -> int:
        return int(self.side**self.dim)


def make_scene(name: str, size: str) -> Scene:
    k = SIZES.index(size)
    if name == "wcsph3d":
        side = (30, 63, 100)[k]
        s = 0.5 / side
        h = 2.1 * s
        return Scene(name, size, side, s, (0.5 - 4 * h, 2 * h, 0.25), 0.05, h, h / 80, 985 * s**3)
    if name == "dfsph3d":
        side = (30, 50, 100)[k]
        s = 0.5 / side
        d = 0.985 * s  # the rest spacing: the block starts just short of compression
        return Scene(name, size, side, s, (s, s, s), 0.05, 2 * d, s / 10, RHO0 * d**3)
    if name == "fluid2d":
        dim, n, side = 2, (128, 512, 2048)[k], (100, 500, 2000)[k]
    else:
        dim, n, side = 3, (64, 128, 256)[k], (40, 100, 200)[k]
    dx, cells = 1 / n, side // 2
    corner = ((n - cells - 8) * dx, 5 * dx, (n - cells) // 2 * dx)[:dim]
    return Scene(name, size, side, dx / 2, corner, 0.5, dx, dx / 80, (dx / 2) ** dim)


def hash32(particle: np.ndarray, axis: int) -> np.ndarray:
    k = (particle * np.uint32(3) + np.uint32(axis + 1)) * np.uint32(0x9E3779B1)
    k = (k ^ (k >> 15)) * np.uint32(0x85EBCA77)
    return np.asarray(k ^ (k >> 13))


def initial_state(sc: Scene) -> tuple[np.ndarray, np.ndarray]:
    """Positions and velocities as f32 arrays of shape (count, dim)."""
    p = np.arange(sc.count, dtype=np.uint32)
    x = np.empty((sc.count, sc.dim), np.float32)
    v = np.zeros_like(x)
    for a in range(sc.dim):
        index = p // sc.side ** (sc.dim - 1 - a) % sc.side
        u = (hash32(p, a) >> 8) / 2.0**24
        x[:, a] = sc.corner[a] + ((index + 0.5) + sc.jitter * (u - 0.5)) * sc.spacing
    if sc.name != "dfsph3d":
        centre = [c + sc.side / 2 * sc.spacing for c in sc.corner]
        for a in range(sc.dim):
            total = np.full(sc.count, DRIFT[a])
            for b in range(sc.dim):
                total += SPIN[a][b] * (x[:, b].astype(np.float64) - centre[b])
            v[:, a] = total
    return x, v


def sph_coefficients(sc: Scene) -> tuple[float, float, float]:
    """Constant factors of the density, pressure and viscosity sums, mass included."""
    h = sc.cell
    spiky = sc.mass * 45 / (math.pi * h**6)
    return sc.mass * 315 / (64 * math.pi * h**9), spiky, spiky * 500 * h


def diagnostics(sc: Scene, x: np.ndarray, v: np.ndarray) -> dict[str, object]:
    x, v = x.astype(np.float64), v.astype(np.float64)
    if not (np.isfinite(x).all() and np.isfinite(v).all()):
        raise SystemExit("the state is not finite")
    centre = x.mean(axis=0)
    return {
        "centre_of_mass": centre.tolist(),
        "momentum": (sc.mass * v.sum(axis=0)).tolist(),
        "kinetic_energy": float(0.5 * sc.mass * np.square(v).sum()),
        "rms_radius": math.sqrt(np.square(x - centre).sum() / len(x)),
        "bbox_min": x.min(axis=0).tolist(),
        "bbox_max": x.max(axis=0).tolist(),
    }


def parse_args(
    scenes: Sequence[str], archs: Sequence[str], precisions: Sequence[str] = ("f32", "f64")
) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Time one scene and print one JSON line.")
    parser.add_argument("--scene", choices=scenes, required=True)
    parser.add_argument("--size", choices=SIZES, default="small")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--arch", choices=archs, default="cpu")
    parser.add_argument("--precision", choices=precisions, default="f32")
    parser.add_argument("--variant", choices=("tuned", "plain"), default="tuned")
    args = parser.parse_args()
    if args.steps < 2 or args.threads < 1:
        parser.error("--steps must be at least 2 and --threads at least 1")
    return args


def measure(
    peer: str, version: str, args: argparse.Namespace, sc: Scene, step: Step, sync: Step, read: Read
) -> dict[str, object]:
    """Run exactly args.steps steps; the first is reported as compile_s, the rest as step_ms."""
    start, start_cpu = time.perf_counter(), time.process_time()
    step()
    sync()
    warm, warm_cpu = time.perf_counter(), time.process_time()
    for _ in range(args.steps - 1):
        step()
    sync()
    wall = (time.perf_counter() - warm) / (args.steps - 1)
    cpu = (time.process_time() - warm_cpu) / (args.steps - 1)
    rss = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {
        "peer": peer,
        "version": version,
        "scene": sc.name,
        "size": sc.size,
        "particles": sc.count,
        "steps": args.steps,
        "threads": args.threads,
        "arch": args.arch,
        "precision": args.precision,
        "variant": args.variant,
        "compile_s": round(warm - start, 3),
        "cpu_compile_s": round(warm_cpu - start_cpu, 3),
        "step_ms": round(wall * 1e3, 4),
        "cpu_step_ms": round(cpu * 1e3, 4),
        "mpps": round(sc.count / wall / 1e6, 3),
        "peak_rss_mb": round(rss, 1),
        "diagnostics": diagnostics(sc, *read()),
    }


def emit(result: dict[str, object]) -> None:
    print(json.dumps(result), flush=True)
