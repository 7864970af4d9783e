"""The MPM and WCSPH scenes in NVIDIA Warp. Its CPU back end runs on one thread."""

import itertools
import tempfile
from functools import partial
from typing import no_type_check

import numpy as np
import warp as wp

import scenes as S

MAX_NEIGHBOURS = 128


def repeated(first: S.Step, rest: S.Step, graph: bool) -> S.Step:
    """Run `first` once and `rest` from then on, replayed as a CUDA graph if asked."""
    calls, action = itertools.count(), rest

    def step() -> None:
        nonlocal action
        if next(calls) > 0:
            return action()
        first()
        if graph:
            with wp.ScopedCapture() as capture:
                rest()
            action = partial(wp.capture_launch, capture.graph)

    return step


def mpm(sc: S.Scene, real: type, cpu: bool, tuned: bool) -> tuple[S.Step, S.Read]:
    d, count, n, snow = sc.dim, sc.count, round(1 / sc.cell), sc.name == "snow3d"
    dt, dx, inv_dx = real(sc.dt), real(sc.cell), real(n)
    vec, vec3 = wp.types.vector(d, real), wp.types.vector(3, real)
    mat, splines = wp.types.matrix((d, d), real), wp.types.matrix((d, 3), real)
    packet = wp.types.vector(4, real)  # momentum in 0..d and mass in 3, per unit particle mass
    packets = wp.types.matrix((d, 4), real)
    ivec = wp.types.vector(d, wp.int32)
    depth = 3 if d == 3 else 1
    row = n if d == 3 else 1  # node (i, j, k) is at (i * n + j) * row + k
    last = d - 1
    spin = mat(*np.array(S.SPIN)[:d, :d].flat)
    zero, half, one, two = (real(t) for t in (0, 0.5, 1, 2))

    @wp.struct
    class State:
        x: wp.array(dtype=vec)  # type: ignore[valid-type]
        v: wp.array(dtype=vec)  # type: ignore[valid-type]
        C: wp.array(dtype=mat)  # type: ignore[valid-type]
        F: wp.array(dtype=mat)  # type: ignore[valid-type]
        J: wp.array(dtype=real)  # type: ignore[valid-type]  # J for the fluid, Jp for snow
        acc: wp.array(dtype=packet)  # type: ignore[valid-type]
        vel: wp.array(dtype=packet)  # type: ignore[valid-type]

    @wp.func
    @no_type_check
    def locate(pos: vec):
        base, f, w = ivec(), vec(), splines()
        for a in range(d):
            base[a] = int(pos[a] * inv_dx - half)
            t = pos[a] * inv_dx - real(base[a])
            f[a] = t
            w[a, 0] = half * (real(1.5) - t) * (real(1.5) - t)
            w[a, 1] = real(0.75) - (t - one) * (t - one)
            w[a, 2] = half * (t - half) * (t - half)
        node = base[0] * n + base[1]
        if wp.static(d == 3):
            node = node * n + base[2]
        return node, f, w

    @wp.func
    @no_type_check
    def kirchhoff(s: State, p: int, c: mat):
        eye = wp.identity(d, dtype=real)
        if wp.static(snow):
            U, trial, V = wp.svd3((eye + dt * c) * s.F[p])
            sigma = wp.min(wp.max(trial, vec3(real(S.SIGMA_MIN))), vec3(real(S.SIGMA_MAX)))
            je = sigma[0] * sigma[1] * sigma[2]
            jp = s.J[p] * trial[0] * trial[1] * trial[2] / je
            hard = wp.exp(real(S.HARDENING) * (one - jp))
            hard = wp.clamp(hard, real(S.HARD_MIN), real(S.HARD_MAX))
            shear = two * real(S.MU) * wp.cw_mul(sigma - vec3(one), sigma)
            t = hard * (shear + vec3(real(S.LAMBDA) * je * (je - one)))
            s.J[p] = jp
            s.F[p] = U * wp.diag(sigma) * wp.transpose(V)
            return U * wp.diag(t) * wp.transpose(U)
        else:
            j = s.J[p] * (one + dt * wp.trace(c))
            s.J[p] = j
            return real(S.YOUNG) * (j - one) * eye

    @wp.func
    @no_type_check
    def scatter(s: State, p: int, pos: vec, u: vec, c: mat):
        node, f, w = locate(pos)
        A = dx * c - real(4.0) * dt * inv_dx * kirchhoff(s, p, c)
        origin = u - A * f
        q, along = packet(zero, zero, zero, one), packets()
        for a in range(d):
            q[a] = origin[a]
            for b in range(d):
                along[b, a] = A[a, b]
        for i in range(3):
            for j in range(3):
                for k in range(depth):
                    weight = w[0, i] * w[1, j]
                    share = q + real(i) * along[0] + real(j) * along[1]
                    if wp.static(d == 3):
                        weight *= w[2, k]
                        share += real(k) * along[2]
                    at = node + (i * n + j) * row + k
                    if wp.static(cpu):
                        s.acc[at] = s.acc[at] + weight * share
                    else:
                        wp.atomic_add(s.acc, at, weight * share)

    @wp.func
    @no_type_check
    def gather(s: State, pos: vec):
        node, f, w = locate(pos)
        total, bi, bj, bk = packet(), packet(), packet(), packet()
        for i in range(3):
            for j in range(3):
                for k in range(depth):
                    weight = w[0, i] * w[1, j]
                    if wp.static(d == 3):
                        weight *= w[2, k]
                    share = weight * s.vel[node + (i * n + j) * row + k]
                    total += share
                    bi += real(i) * share
                    bj += real(j) * share
                    bk += real(k) * share
        u, B = vec(), mat()
        for a in range(d):
            u[a] = total[a]
            B[a, 0] = bi[a]
            B[a, 1] = bj[a]
            if wp.static(d == 3):
                B[a, 2] = bk[a]
        return u, real(4.0) * inv_dx * (B - wp.outer(u, f))

    @wp.kernel
    @no_type_check
    def grid(s: State):
        node = wp.tid()
        total = s.acc[node]
        if total[3] > zero:
            s.acc[node] = packet()
            u = total / total[3]
            u[1] = u[1] - dt * real(S.GRAVITY)
            for a in range(d):
                index = node // wp.static(n ** (last - a)) % n
                if (index < S.WALL and u[a] < zero) or (index >= n - S.WALL and u[a] > zero):
                    u[a] = zero
            s.vel[node] = u

    s = State()
    s.x, s.v = (wp.array(values, dtype=vec) for values in S.initial_state(sc))
    s.C = wp.full(1 if tuned else count, spin, dtype=mat)
    s.F = wp.full(count if snow else 1, mat(*np.eye(d).flat), dtype=mat)
    s.J = wp.ones(count, dtype=real)
    s.acc, s.vel = (wp.zeros(n**d, dtype=packet) for _ in range(2))

    if tuned:

        @wp.kernel
        @no_type_check
        def transfer(s: State, first: int):
            """G2P of one step fused with P2G of the next, so that C is never stored."""
            p = wp.tid()
            pos, u, c = vec(s.x[p]), vec(s.v[p]), mat(s.C[0])
            if first == 0:
                u, c = gather(s, pos)
                pos += dt * u
                s.x[p] = pos
                s.v[p] = u
            scatter(s, p, pos, u, c)

        def rest() -> None:
            wp.launch(grid, n**d, [s])
            wp.launch(transfer, count, [s, 0])

        def first() -> None:
            wp.launch(transfer, count, [s, 1])
            rest()

    else:

        @wp.kernel
        @no_type_check
        def p2g(s: State):
            p = wp.tid()
            scatter(s, p, s.x[p], s.v[p], s.C[p])

        @wp.kernel
        @no_type_check
        def g2p(s: State):
            p = wp.tid()
            u, c = gather(s, s.x[p])
            s.x[p] = s.x[p] + dt * u
            s.v[p] = u
            s.C[p] = c

        def rest() -> None:
            wp.launch(p2g, count, [s])
            wp.launch(grid, n**d, [s])
            wp.launch(g2p, count, [s])

        first = rest

    return repeated(first, rest, not cpu), lambda: (s.x.numpy(), s.v.numpy())


def wcsph(sc: S.Scene, real: type, cpu: bool, tuned: bool) -> tuple[S.Step, S.Read]:
    """Particles are put in hash-grid order every step; tuned keeps neighbours between passes."""
    count, h, dt = sc.count, real(sc.cell), real(sc.dt)
    poly6, spiky, viscous = (real(t) for t in S.sph_coefficients(sc))
    vec, vec2 = wp.types.vector(3, real), wp.types.vector(2, real)
    zero, one = real(0), real(1)
    by_particle, by_slot = (MAX_NEIGHBOURS, 1) if cpu else (1, count)

    @wp.struct
    class State:
        grid: wp.uint64
        x: wp.array(dtype=vec)  # type: ignore[valid-type]
        v: wp.array(dtype=vec)  # type: ignore[valid-type]
        x_next: wp.array(dtype=vec)  # type: ignore[valid-type]
        v_next: wp.array(dtype=vec)  # type: ignore[valid-type]
        terms: wp.array(dtype=vec2)  # type: ignore[valid-type]  # p / rho^2 and 1 / rho
        near: wp.array(dtype=int)  # type: ignore[valid-type]
        found: wp.array(dtype=int)  # type: ignore[valid-type]
        overflow: wp.array(dtype=int)  # type: ignore[valid-type]

    @wp.kernel
    @no_type_check
    def density(s: State):
        t = wp.tid()
        i = wp.hash_grid_point_id(s.grid, t)
        xi, total, k = s.x[i], real(0.0), int(0)  # noqa: RUF046, UP018 (makes k mutable)
        for j in wp.hash_grid_query(s.grid, xi, h):
            q = h * h - wp.length_sq(xi - s.x[j])
            if wp.static(tuned and cpu):  # no branch to mispredict
                s.near[t * by_particle + wp.min(k, MAX_NEIGHBOURS - 1) * by_slot] = j
                k += wp.where(q > zero, 1, 0)
                q = wp.max(q, zero)
                total += q * q * q
            elif q > zero:
                if wp.static(tuned):
                    s.near[t * by_particle + wp.min(k, MAX_NEIGHBOURS - 1) * by_slot] = j
                    k += 1
                total += q * q * q
        if k >= MAX_NEIGHBOURS:
            s.overflow[0] = 1
        rho = poly6 * total
        r = rho / real(S.RHO0)
        r3 = r * r * r
        pressure = wp.max(real(S.TAIT) * (r3 * r3 * r - one), zero)
        s.terms[i] = vec2(pressure / (rho * rho), one / rho)
        s.found[t] = wp.min(k, MAX_NEIGHBOURS)

    @wp.func
    @no_type_check
    def pair(s: State, xi: vec, vi: vec, ti: vec2, j: int):
        r, tj = xi - s.x[j], s.terms[j]
        length = wp.length(r)
        gap = h - length
        push = spiky * (ti[0] + tj[0]) * gap * gap / wp.max(length, real(1e-3) * h)
        return push * r + viscous * ti[1] * tj[1] * gap * (s.v[j] - vi)

    @wp.kernel
    @no_type_check
    def advance(s: State):
        t = wp.tid()
        i = wp.hash_grid_point_id(s.grid, t)
        xi, vi, ti = s.x[i], s.v[i], s.terms[i]
        accel = vec(zero, -real(S.GRAVITY), zero)
        if wp.static(tuned):
            for k in range(s.found[t]):
                accel += pair(s, xi, vi, ti, s.near[t * by_particle + k * by_slot])
        else:
            for j in wp.hash_grid_query(s.grid, xi, h):
                if wp.length_sq(xi - s.x[j]) < h * h:
                    accel += pair(s, xi, vi, ti, j)
        u = vi + dt * accel
        pos = xi + dt * u
        for a in range(3):
            if (pos[a] < zero and u[a] < zero) or (pos[a] > one and u[a] > zero):
                u[a] = -real(S.RESTITUTION) * u[a]
        s.x_next[t] = wp.min(wp.max(pos, vec(zero)), vec(one))
        s.v_next[t] = u

    cells = int(1 / sc.cell) + 3
    grid = wp.HashGrid(cells, cells, cells, dtype=real)
    s = State()
    s.grid = grid.id
    s.x, s.v = (wp.array(values, dtype=vec) for values in S.initial_state(sc))
    s.x_next, s.v_next = wp.empty_like(s.x), wp.empty_like(s.v)
    s.terms = wp.empty(count, dtype=vec2)
    s.near = wp.empty(count * MAX_NEIGHBOURS if tuned else 1, dtype=int)
    s.found, s.overflow = wp.empty(count, dtype=int), wp.zeros(1, dtype=int)

    def step() -> None:
        grid.build(s.x, sc.cell)
        wp.launch(density, count, [s])
        wp.launch(advance, count, [s])
        wp.copy(s.x, s.x_next)
        wp.copy(s.v, s.v_next)

    def read() -> tuple[np.ndarray, np.ndarray]:
        if s.overflow.numpy()[0]:
            raise SystemExit("a neighbour list overflowed")
        return s.x.numpy(), s.v.numpy()

    return repeated(step, step, not cpu), read


def main() -> None:
    args = S.parse_args(("fluid3d", "snow3d", "fluid2d", "wcsph3d"), ("cpu", "cuda"))
    args.threads = 1
    sc = S.make_scene(args.scene, args.size)
    single = args.precision == "f32"
    with tempfile.TemporaryDirectory() as cache:
        wp.config.kernel_cache_dir = cache
        wp.config.log_level = wp.LOG_WARNING
        wp.set_module_options(
            {"enable_backward": False, "fast_math": single, "optimization_level": 3}
        )
        wp.set_device(args.arch)
        build = wcsph if sc.name == "wcsph3d" else mpm
        real = wp.float32 if single else wp.float64
        step, read = build(sc, real, args.arch == "cpu", args.variant == "tuned")
        S.emit(S.measure("warp", wp.__version__, args, sc, step, wp.synchronize, read))


if __name__ == "__main__":
    main()
