"""Time a program beside its peers on one scene, and check that they compute the same thing.

`benches/compare` builds the programs and runs this with --product and --ceiling filled in.

The programs take turns, and each is credited with its best round. The last line is the product's
speed as a multiple of the fastest rival's. Exit status 1 means wrong results or less than --need.
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

Result = dict[str, Any]

HERE = Path(__file__).parent
STEPS = {"small": 200, "medium": 40, "large": 10}
SHAPE, MOTION = ("centre_of_mass", "rms_radius"), ("momentum", "kinetic_energy")
# Relative. DFSPH is held to its shape alone, because each code has its own boundary handling.
TOLERANCE = {"fluid3d": 1e-4, "fluid2d": 1e-4, "snow3d": 1e-3, "wcsph3d": 1e-3, "dfsph3d": 0.08}


def rivals(scene: str, arch: str) -> dict[str, list[str]]:
    def peer(name: str, *flags: str) -> list[str]:
        return [sys.executable, str(HERE / f"{name}_peer.py"), *flags]

    if scene == "dfsph3d":
        return {"SPlisHSPlasH": peer("splishsplash")}
    where = ("--arch", "cpu" if arch == "cpu" else "cuda")
    return {
        "Taichi, tuned": peer("taichi", *where),
        "Taichi, plain": peer("taichi", *where, "--variant", "plain"),
        "Warp, tuned": peer("warp", *where),
    }


def run(command: list[str]) -> Result:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{done.stderr[-2000:]}\nfailed: {shlex.join(command)}")
    result: Result = json.loads(done.stdout.splitlines()[-1])
    return result


def difference(a: Result, b: Result) -> float:
    keys = SHAPE if b["scene"] == "dfsph3d" else SHAPE + MOTION
    pairs = ((np.array(a["diagnostics"][k]), np.array(b["diagnostics"][k])) for k in keys)
    return float(np.max([np.linalg.norm(x - y) / np.linalg.norm(y) for x, y in pairs]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--product", required=True, help="the command under test")
    parser.add_argument("--ceiling", help="a hand-tuned command, shown but not counted as a rival")
    parser.add_argument("--scene", choices=TOLERANCE, required=True)
    parser.add_argument("--size", choices=STEPS, default="small")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--arch", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--precision", choices=("f32", "f64"), default="f32")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--need", type=float, default=0.0)
    args = parser.parse_args()

    flags = ["--scene", args.scene, "--size", args.size, "--threads", str(args.threads)]
    flags += ["--steps", str(args.steps or STEPS[args.size]), "--precision", args.precision]
    others = rivals(args.scene, args.arch)
    commands = {"product": [*shlex.split(args.product), "--arch", args.arch], **others}
    if args.ceiling:
        commands["ceiling"] = shlex.split(args.ceiling)

    rounds = [{name: run(c + flags) for name, c in commands.items()} for _ in range(args.rounds)]
    best = {name: min((r[name] for r in rounds), key=lambda r: r["step_ms"]) for name in commands}
    ours = best["product"]

    print("| program | ms a step | M particles/s | first step, s | peak MB | product is |")
    print("|---|---|---|---|---|---|")
    for name, r in best.items():
        figures = f"{r['step_ms']:.3f} | {r['mpps']:.2f} | {r['compile_s']:.2f}"
        ratio = r["step_ms"] / ours["step_ms"]
        print(f"| {name} | {figures} | {r['peak_rss_mb']:.0f} | {ratio:.2f}x |")

    fastest = min(others, key=lambda name: best[name]["step_ms"])
    ratio = best[fastest]["step_ms"] / ours["step_ms"]
    error = difference(ours, best[fastest])
    case = f"{args.scene} {args.size} {args.precision}, {args.threads} thread(s)"
    print(f"{case}: {ratio:.2f}x {fastest}; results differ by {error:.1e}")
    sys.exit(0 if error <= TOLERANCE[args.scene] and ratio >= args.need else 1)


if __name__ == "__main__":
    main()
