"""The MPM and WCSPH scenes in Taichi, or in its fork Quadrants where only that is installed."""

import itertools
import os
import sys
from importlib import metadata, util
from typing import no_type_check

import numpy as np

import scenes as S

os.environ["TI_SKIP_VERSION_CHECK"] = os.environ["QD_SKIP_VERSION_CHECK"] = "ON"
STDOUT, sys.stdout = sys.stdout, sys.stderr  # keep the banners out of the JSON
if util.find_spec("taichi"):
    import taichi as ti
else:
    import quadrants as ti

MAX_NEIGHBOURS = 128


def mpm(sc: S.Scene, real: type, lanes: int, tuned: bool) -> tuple[S.Step, S.Read]:
    """With lanes > 0, each CPU thread scatters into its own grid and needs no atomics."""
    d, count, dx, dt = sc.dim, sc.count, sc.cell, sc.dt
    n, snow, copies = round(1 / dx), sc.name == "snow3d", max(lanes, 1)
    stencil = list(itertools.product(range(3), repeat=d))
    spin = [list(row[:d]) for row in S.SPIN[:d]]

    x, v = (ti.Vector.field(d, float, count) for _ in range(2))
    C = ti.Matrix.field(d, d, float, 1 if tuned else count)
    F = ti.Matrix.field(d, d, float, count if snow else 1)
    J = ti.field(float, count)  # J for the fluid, Jp for snow
    # Momentum and mass, both in units of the particle mass.
    acc = ti.Vector.field(d + 1, float, (copies,) + (n,) * d)
    vel = ti.Vector.field(d, float, (n,) * d)
    box = ti.Vector.field(d, ti.i32, (copies, 2))
    for field, values in zip((x, v), S.initial_state(sc), strict=True):
        field.from_numpy(values.astype(real))
    C.fill(ti.Matrix(spin))
    F.fill(ti.Matrix(np.eye(d).tolist()))
    J.fill(1)

    @ti.func
    @no_type_check
    def locate(pos):
        base = ti.cast(pos * n - 0.5, ti.i32)
        f = pos * n - base
        w = ti.Matrix.rows([0.5 * (1.5 - f) ** 2, 0.75 - (f - 1) ** 2, 0.5 * (f - 0.5) ** 2])
        return base, f, w

    @ti.func
    @no_type_check
    def kirchhoff(p, c):
        eye = ti.Matrix.identity(float, d)
        tau = ti.Matrix.zero(float, d, d)
        if ti.static(snow):
            U, sigma, V = ti.svd((eye + dt * c) @ F[p])
            trial = ti.Vector([sigma[a, a] for a in ti.static(range(3))])
            s = ti.min(ti.max(trial, S.SIGMA_MIN), S.SIGMA_MAX)
            je = s[0] * s[1] * s[2]
            jp = J[p] * trial[0] * trial[1] * trial[2] / je
            hard = ti.min(ti.max(ti.exp(S.HARDENING * (1 - jp)), S.HARD_MIN), S.HARD_MAX)
            t = hard * (2 * S.MU * (s - 1) * s + S.LAMBDA * je * (je - 1))
            J[p] = jp
            F[p] = (U * ti.Matrix.rows([s, s, s])) @ V.transpose()
            tau = (U * ti.Matrix.rows([t, t, t])) @ U.transpose()
        else:
            j = J[p] * (1 + dt * c.trace())
            J[p] = j
            tau = S.YOUNG * (j - 1) * eye
        return tau

    @ti.func
    @no_type_check
    def scatter(lane, p, pos, u, c):
        base, f, w = locate(pos)
        A = dx * c - 4 * dt * n * kirchhoff(p, c)
        origin = u - A @ f
        for o in ti.static(stencil):
            weight, q = w[o[0], 0], origin
            for a in ti.static(range(d)):
                if ti.static(a > 0):
                    weight *= w[o[a], a]
                if ti.static(o[a] > 0):
                    q += o[a] * A[:, a]
            node = base + ti.Vector(o)
            share = weight * ti.Vector(
                [q[a] if ti.static(a < d) else 1.0 for a in ti.static(range(d + 1))]
            )
            if ti.static(lanes > 0):
                acc[lane, node] = acc[lane, node] + share
            else:
                acc[lane, node] += share
        return base

    @ti.func
    @no_type_check
    def gather(pos):
        base, f, w = locate(pos)
        u, B = ti.Vector.zero(float, d), ti.Matrix.zero(float, d, d)
        for o in ti.static(stencil):
            weight = w[o[0], 0]
            for a in ti.static(range(1, d)):
                weight *= w[o[a], a]
            share = weight * vel[base + ti.Vector(o)]
            u += share
            for a in ti.static(range(d)):
                if ti.static(o[a] > 0):
                    B[:, a] += o[a] * share
        return u, 4 * n * (B - u.outer_product(f))

    @ti.func
    @no_type_check
    def update(node):
        total = ti.Vector.zero(float, d + 1)
        for lane in ti.static(range(copies)):
            total += acc[lane, node]
        if total[d] > 0:
            for lane in ti.static(range(copies)):
                acc[lane, node] = ti.Vector.zero(float, d + 1)
            u = total[:d] / total[d]
            u[1] -= dt * S.GRAVITY
            for a in ti.static(range(d)):
                if (node[a] < S.WALL and u[a] < 0) or (node[a] >= n - S.WALL and u[a] > 0):
                    u[a] = 0
                vel[node][a] = u[a]

    @ti.func
    @no_type_check
    def transfer(lane, p, first):
        """G2P of one step fused with P2G of the next, so that C is never stored."""
        pos, u, c = x[p], ti.Vector.zero(float, d), ti.Matrix(spin)
        if first:
            u = v[p]
        else:
            u, c = gather(pos)
            pos += dt * u
            x[p], v[p] = pos, u
        return scatter(lane, p, pos, u, c)

    @ti.kernel
    @no_type_check
    def fused(first: ti.i32):
        if ti.static(lanes > 0):
            lo, hi = box[0, 0], box[0, 1]
            for lane in ti.static(range(1, lanes)):
                lo, hi = ti.min(lo, box[lane, 0]), ti.max(hi, box[lane, 1])
            for node in ti.grouped(ti.ndrange(*[(lo[a], hi[a]) for a in ti.static(range(d))])):
                update(node)
            ti.loop_config(block_dim=1)
            for lane in range(lanes):
                low, high = ti.Vector([n] * d), ti.Vector([0] * d)
                chunk = (count + lanes - 1) // lanes
                for p in range(lane * chunk, ti.min(count, (lane + 1) * chunk)):
                    base = transfer(lane, p, first)
                    low, high = ti.min(low, base), ti.max(high, base + 3)
                box[lane, 0], box[lane, 1] = low, high
        else:
            for node in ti.grouped(vel):
                update(node)
            for p in x:
                transfer(0, p, first)

    @ti.kernel
    @no_type_check
    def plain():
        for p in x:
            scatter(0, p, x[p], v[p], C[p])
        for node in ti.grouped(vel):
            update(node)
        for p in x:
            u, c = gather(x[p])
            x[p], v[p], C[p] = x[p] + dt * u, u, c

    calls = itertools.count()

    def step() -> None:
        if next(calls) == 0:
            fused(1)
        fused(0)

    return step if tuned else plain, lambda: (x.to_numpy(), v.to_numpy())


def wcsph(sc: S.Scene, real: type, cpu: bool, tuned: bool) -> tuple[S.Step, S.Read]:
    """A counting sort every step; tuned keeps the density pass's neighbours for the force pass."""
    count, h, dt = sc.count, sc.cell, sc.dt
    poly6, spiky, viscous = S.sph_coefficients(sc)
    n = int(1 / h) + 3  # an empty layer of cells on every side

    x, v, xs, vs = (ti.Vector.field(3, float, count) for _ in range(4))
    state = ti.Vector.field(2, float, count)  # p / rho^2 and 1 / rho
    key, rank, found = (ti.field(ti.i32, count) for _ in range(3))
    fill, start = (ti.field(ti.i32, n**3) for _ in range(2))
    columns, planes = ti.field(ti.i32, (n, n)), ti.field(ti.i32, n)
    overflow = ti.field(ti.i32, ())
    near = ti.field(ti.i32)
    rows = count if tuned else 1
    if cpu:
        ti.root.dense(ti.i, rows).dense(ti.j, MAX_NEIGHBOURS).place(near)
    else:
        ti.root.dense(ti.j, MAX_NEIGHBOURS).dense(ti.i, rows).place(near)
    for field, values in zip((x, v), S.initial_state(sc), strict=True):
        field.from_numpy(values.astype(real))

    @ti.func
    @no_type_check
    def cell_of(pos):
        c = ti.cast(pos * (1 / h), ti.i32) + 1
        return (c[0] * n + c[1]) * n + c[2]

    @ti.func
    @no_type_check
    def pair(xi, vi, si, j):
        r, sj = xi - xs[j], state[j]
        length = ti.sqrt(r.norm_sqr())
        gap = h - length
        push = spiky * (si[0] + sj[0]) * gap * gap / ti.max(length, 1e-3 * h)
        return push * r + viscous * si[1] * sj[1] * gap * (vs[j] - vi)

    @ti.kernel
    @no_type_check
    def step():
        for p in x:
            key[p] = cell_of(x[p])
            rank[p] = ti.atomic_add(fill[key[p]], 1)
        for i, j in columns:
            total = 0
            for k in range(n):
                total += fill[(i * n + j) * n + k]
            columns[i, j] = total
        for i in planes:
            total = 0
            for j in range(n):
                total += columns[i, j]
            planes[i] = total
        for i, j in columns:
            total = 0
            for k in range(i):
                total += planes[k]
            for k in range(j):
                total += columns[i, k]
            for c in range((i * n + j) * n, (i * n + j + 1) * n):
                start[c] = total
                total += fill[c]
                fill[c] = 0
        for p in x:
            slot = start[key[p]] + rank[p]
            xs[slot], vs[slot] = x[p], v[p]
        for i in xs:
            xi, total, k = xs[i], 0.0, 0
            home = cell_of(xi)
            for a in range(-1, 2):
                for b in range(-1, 2):
                    c = home + (a * n + b) * n  # three cells along z are one run of particles
                    for j in range(start[c - 1], start[c + 2]):
                        q = h * h - (xi - xs[j]).norm_sqr()
                        if ti.static(tuned and cpu):  # no branch to mispredict
                            near[i, ti.min(k, MAX_NEIGHBOURS - 1)] = j
                            k += ti.select(q > 0, 1, 0)
                            q = ti.max(q, 0.0)
                            total += q * q * q
                        elif q > 0:
                            if ti.static(tuned):
                                near[i, ti.min(k, MAX_NEIGHBOURS - 1)] = j
                                k += 1
                            total += q * q * q
            if k >= MAX_NEIGHBOURS:
                overflow[None] = 1
            rho = poly6 * total
            pressure = ti.max(S.TAIT * ((rho / S.RHO0) ** 7 - 1), 0.0)
            state[i], found[i] = [pressure / (rho * rho), 1 / rho], ti.min(k, MAX_NEIGHBOURS)
        for i in xs:
            xi, vi, si = xs[i], vs[i], state[i]
            accel = ti.Vector([0.0, -S.GRAVITY, 0.0])
            if ti.static(tuned):
                for k in range(found[i]):
                    accel += pair(xi, vi, si, near[i, k])
            else:
                home = cell_of(xi)
                for a in range(-1, 2):
                    for b in range(-1, 2):
                        c = home + (a * n + b) * n
                        for j in range(start[c - 1], start[c + 2]):
                            if (xi - xs[j]).norm_sqr() < h * h:
                                accel += pair(xi, vi, si, j)
            u = vi + dt * accel
            pos = xi + dt * u
            for a in ti.static(range(3)):
                if (pos[a] < 0 and u[a] < 0) or (pos[a] > 1 and u[a] > 0):
                    u[a] *= -S.RESTITUTION
            x[i], v[i] = ti.min(ti.max(pos, 0.0), 1.0), u

    def read() -> tuple[np.ndarray, np.ndarray]:
        if overflow[None]:
            raise SystemExit("a neighbour list overflowed")
        return x.to_numpy(), v.to_numpy()

    return step, read


def main() -> None:
    args = S.parse_args(("fluid3d", "snow3d", "fluid2d", "wcsph3d"), ("cpu", "cuda", "vulkan"))
    sc = S.make_scene(args.scene, args.size)
    cpu, tuned, single = args.arch == "cpu", args.variant == "tuned", args.precision == "f32"
    ti.init(
        arch=getattr(ti, args.arch),
        enable_fallback=False,
        default_fp=ti.f32 if single else ti.f64,
        cpu_max_num_threads=args.threads,
        make_cpu_multithreading_loop=not tuned,  # it would put all the lanes on one thread
        fast_math=single,
        offline_cache=False,
    )
    real = np.float32 if single else np.float64
    if sc.name == "wcsph3d":
        step, read = wcsph(sc, real, cpu, tuned)
    else:
        step, read = mpm(sc, real, args.threads if cpu and tuned else 0, tuned)
    result = S.measure(ti.__name__, metadata.version(ti.__name__), args, sc, step, ti.sync, read)
    sys.stdout = STDOUT
    S.emit(result)


if __name__ == "__main__":
    main()
