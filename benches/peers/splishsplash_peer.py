"""The DFSPH scene in SPlisHSPlasH, headless, with its default boundary handling."""

import argparse
import ctypes
import itertools
import json
import os
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import numpy as np

import scenes as S


def cube_obj() -> str:
    """A unit cube about the origin with outward normals; vertex 4x + 2y + z + 1."""
    lines = [f"v {x} {y} {z}" for x, y, z in itertools.product((-0.5, 0.5), repeat=3)]
    for axis, u, w in ((4, 2, 1), (2, 1, 4), (1, 4, 2)):
        for a, b, c, d in ((0, w, u + w, u), (axis, axis + u, axis + u + w, axis + w)):
            lines += [f"f {a + 1} {b + 1} {c + 1}", f"f {a + 1} {c + 1} {d + 1}"]
    return "\n".join(lines) + "\n"


def scene_file(sc: S.Scene, folder: Path) -> Path:
    (folder / "cube.obj").write_text(cube_obj())
    config = {
        "particleRadius": sc.cell / 4,
        "simulationMethod": 4,
        "gravitation": [0, -S.GRAVITY, 0],
        "timeStepSize": sc.dt,
        "cflMethod": 0,
        "enableZSort": True,
        "stepsPerZSort": 500,
        "DFSPH": {
            "minIterations": 2,
            "maxIterations": 100,
            "maxError": 0.05,
            "enableDivergenceSolver": True,
            "maxIterationsV": 100,
            "maxErrorV": 0.1,
        },
    }
    material = {
        "id": "Fluid",
        "density0": S.RHO0,
        "viscosityMethod": 1,
        "Standard viscosity": {"viscosity": 0.01},
    }
    box = {
        "geometryFile": "cube.obj",
        "translation": [0.5, 0.5, 0.5],
        "isWall": True,
        "mapInvert": True,
        "mapThickness": 0.0,
        "mapResolution": [15] * 3,
    }
    # The block only sets the particle count; run() overwrites positions and velocities.
    block = {"denseMode": 0, "start": [0, 0, 0], "end": [(sc.side + 1) * sc.cell / 2] * 3}
    path = folder / "scene.json"
    parts = {"Materials": [material], "RigidBodies": [box], "FluidBlocks": [block]}
    path.write_text(json.dumps({"Configuration": config, **parts}))
    return path


def run(args: argparse.Namespace, folder: Path) -> dict[str, object]:
    ctypes.CDLL("libGL.so.1", ctypes.RTLD_GLOBAL)  # without this the import can crash
    import pysplishsplash as sph

    sc = S.make_scene(args.scene, args.size)
    base = sph.Exec.SimulatorBase()
    base.init(
        sceneFile=str(scene_file(sc, folder)),
        outputDir=str(folder),
        useCache=False,
        useGui=False,
        initialPause=False,
        stopAt=1,
    )
    base.initSimulation()
    sim = sph.Simulation.getCurrent()
    # Only runSimulation completes the set-up; a clock past stopAt makes it take no step.
    clock = sph.TimeManager.getCurrent()
    clock.setTime(2)
    base.runSimulation()
    clock.setTime(0)
    fluid, solver = sim.getFluidModel(0), sim.getTimeStep()
    assert fluid.numActiveParticles() == sc.count

    def read() -> tuple[np.ndarray, np.ndarray]:
        x, v = (np.asarray(fluid.getFieldBuffer(name)) for name in ("position", "velocity"))
        return x[: sc.count], v[: sc.count]

    for buffer, values in zip(read(), S.initial_state(sc), strict=True):
        buffer[:] = values
    iterations = []

    def step() -> None:
        solver.step()
        counters = (solver.SOLVER_ITERATIONS, solver.SOLVER_ITERATIONS_V)
        iterations.append([solver.getValueUInt(counter) for counter in counters])

    version = metadata.version("pysplishsplash")
    result = S.measure("splishsplash", version, args, sc, step, lambda: None, read)
    means = np.mean(iterations[1:], axis=0).tolist()
    result["density_iterations"], result["divergence_iterations"] = means
    return result


if __name__ == "__main__":
    args = S.parse_args(("dfsph3d",), ("cpu",), ("f32",))
    os.environ["OMP_NUM_THREADS"] = str(args.threads)
    sys.stdout = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the library logs to descriptor 1
    with tempfile.TemporaryDirectory() as folder:
        S.emit(run(args, Path(folder)))
