//! Weights, gradients and Hessians against Tesserae.jl's tables and against differences.

use std::array::from_fn;

use summand::prelude::*;
use summand::{Result, Traced};
use summand_tests::{assert_close, on_every_device};

use crate::reference::stencil;
use crate::scene::{Grid2, H, Node, at_rest, cloud, cube, data, with_spline};

fn table_mesh<const D: usize>() -> Mesh<D> {
    Mesh::new(0.25, from_fn(|axis| [-0.5..1.5, 0.25..2.0, 1.0..3.25][axis].clone())).unwrap()
}

/// Compares a basis with a table on all nodes of the mesh, at the points that `compared` picks.
fn check_table<const D: usize>(
    device: &Device,
    w: impl Basis<Traced<f64>>,
    name: &str,
    compared: impl Fn(Vector<f64, D>) -> bool,
) -> Result<()> {
    let (mesh, table) = (table_mesh::<D>(), data(&format!("basis/{name}_{D}d")));
    let mut grid = Grid::<Node<f64, D>, _>::new(device, &mesh, Pointer)?;
    let mut count = 0;
    for point in data(&format!("basis/points_{D}d")) {
        let (x, rows) = (from_fn(|a| point[2 + a]), table.iter().filter(|row| row[0] == point[0]));
        if rows.clone().count() == 0 || !compared(Vector(x)) {
            continue;
        }
        println!("{name} in {D}D at point {}", point[0]);
        let points = Particles::new(device, [at_rest(x)])?;
        p2g!(grid => i, points => p, w => ip, { (m[i], v[i]) = Σ (w[ip], grad(w[ip])); })?;
        let listed = |node: [i32; D]| {
            let row = rows.clone().find(|row| row[1..=D] == node.map(f64::from));
            row.map_or((0.0, Vector::zero()), |row| {
                (row[D + 1], Vector::from_fn(|a| row[D + 2 + a]))
            })
        };
        let (weights, gradients): (Vec<_>, Vec<_>) = mesh.nodes().map(listed).unzip();
        assert_close(&grid.get_at(|n| n.m, mesh.nodes())?, &weights, 1e-12);
        assert_close(&grid.get_at(|n| n.v, mesh.nodes())?, &gradients, 1e-12);
        count += 1;
    }
    assert!(count > 0, "{name} was compared nowhere");
    Ok(())
}

#[test]
fn splines_match_the_tables() {
    on_every_device(|device| {
        (1..=3).try_for_each(|degree| {
            let name = format!("bspline{degree}");
            with_spline!(degree, w => {
                check_table::<2>(device, w, &name, |_| true)?;
                check_table::<3>(device, w, &name, |_| true)
            })
        })
    });
}

#[test]
fn mls_matches_least_squares_where_the_stencil_is_on_the_mesh() {
    fn is_whole<const D: usize>(degree: i32) -> impl Fn(Vector<f64, D>) -> bool {
        let mesh = table_mesh::<D>();
        move |x| {
            stencil(&mesh, degree, x).iter().all(|tap| mesh.nodes().any(|node| node == tap.node))
        }
    }
    on_every_device(|device| {
        check_table(device, Mls(BSpline::<2>), "wls_bspline2", is_whole::<2>(2))?;
        check_table(device, Mls(BSpline::<2>), "wls_bspline2", is_whole::<3>(2))?;
        check_table(device, Mls(BSpline::<3>), "wls_bspline3", is_whole::<2>(3))?;
        check_table(device, Mls(BSpline::<3>), "wls_bspline3", is_whole::<3>(3))
    });
}

/// Keys's cubic convolution, which interpolates, reproduces quadratics, and has negative lobes.
#[derive(Clone, Copy)]
struct CatmullRom;

#[func]
impl<S: Real> Basis<S> for CatmullRom {
    const WIDTH: usize = 4;

    fn weight<R: Over<S>>(&self, r: R) -> R {
        let r = abs(r);
        if r < 1 {
            (1.5 * r - 2.5) * r * r + 1
        } else if r < 2 {
            ((2.5 - 0.5 * r) * r - 4) * r + 2
        } else {
            0
        }
    }
}

/// The widest stencil there can be. Its weights sum to one.
#[derive(Clone, Copy)]
struct RaisedCosine;

#[func]
impl<S: Real> Basis<S> for RaisedCosine {
    const WIDTH: usize = 8;

    fn weight<R: Over<S>>(&self, r: R) -> R {
        (1 + cos(r * std::f64::consts::FRAC_PI_4)) / 8
    }
}

/// The narrowest.
#[derive(Clone, Copy)]
struct Nearest;

#[func]
impl<S: Real> Basis<S> for Nearest {
    const WIDTH: usize = 1;

    fn weight<R: Over<S>>(&self, _r: R) -> R {
        1
    }
}

#[fields]
struct Probe {
    #[position]
    x: Vec2<f64>,
    value: f64,
    gradient: Vec2<f64>,
    hessian: Mat2<f64>,
}

/// Interpolates the masses of a grid at scattered points, all displaced by `shift`.
fn probe(
    device: &Device,
    grid: &Grid2,
    w: impl Basis<Traced<f64>>,
    shift: Vec2<f64>,
) -> Result<Vec<Probe>> {
    let blank = |x| Probe { x, value: 0.0, gradient: Vector::zero(), hessian: Matrix::zero() };
    let mut probes =
        Particles::new(device, cloud(grid.mesh(), 20).iter().map(|p| blank(p.x + shift)))?;
    g2p!(grid => i, probes => p, w => ip, {
        value[p] = Σ m[i] * w[ip];
        gradient[p] = Σ m[i] * grad(w[ip]);
        hessian[p] = Σ m[i] * hessian(w[ip]);
    })?;
    probes.to_vec()
}

fn check_derivatives(device: &Device, w: impl Basis<Traced<f64>>) -> Result<()> {
    let mut grid = Grid2::new(device, &cube(8), Dense)?;
    each!(grid => i, { m[i] = sin(3 * position(i).x + 5 * position(i).y * position(i).x); })?;
    let (centre, step) = (probe(device, &grid, w, Vector::zero())?, 1e-6);
    for (axis, along) in [vec2(1.0, 0.0), vec2(0.0, 1.0)].into_iter().enumerate() {
        let ahead = probe(device, &grid, w, step * along)?;
        let behind = probe(device, &grid, w, -step * along)?;
        for ((centre, ahead), behind) in centre.iter().zip(ahead).zip(behind) {
            let slope = (ahead.value - behind.value) / (2.0 * step);
            let curvature = (ahead.gradient - behind.gradient) / (2.0 * step);
            let found = (centre.gradient.0[axis], centre.hessian * along);
            assert_close(&[found], &[(slope, curvature)], 1e-7);
        }
    }
    Ok(())
}

#[test]
fn gradients_and_hessians_match_differences() {
    on_every_device(|device| {
        (1..=3).try_for_each(|degree| with_spline!(degree, w => check_derivatives(device, w)))?;
        check_derivatives(device, CatmullRom)?;
        check_derivatives(device, RaisedCosine)
    });
}

#[test]
fn a_users_cubic_reproduces_a_quadratic() {
    on_every_device(|device| {
        let (mut grid, A) = (Grid2::new(device, &cube(8), Dense)?, mat2([2.0, 3.0], [3.0, -4.0]));
        each!(grid => i, { m[i] = 0.5 * dot(position(i), A * position(i)); })?;
        for Probe { x, value, gradient, hessian } in
            probe(device, &grid, CatmullRom, Vector::zero())?
        {
            assert_close(&[(value, gradient, hessian)], &[(0.5 * dot(x, A * x), A * x, A)], 1e-12);
        }
        Ok(())
    });
}

#[test]
fn the_narrowest_and_widest_bases_keep_mass_in_the_corners() {
    fn reach(device: &Device, w: impl Basis<Traced<f64>>, x: f64) -> Result<[[i32; 3]; 2]> {
        let mut grid = Grid::<Node<f64, 3>>::new(device, &cube(8), Pointer.block(4))?;
        let mut points = Particles::new(device, [at_rest([x; 3])])?;
        let mass = p2g!(grid => i, points => p, w => ip, { m[i] = Σ w[ip]; Σ m[i] })?;
        g2p!(grid => i, points => p, w => ip, { m[p] = Σ m[i]; })?;
        assert_close(&[mass.get()?, points.get(|p| p.m)?[0]], &[1.0; 2], 1e-14);
        let nodes = grid.active_nodes()?;
        Ok([nodes[0], nodes[nodes.len() - 1]])
    }
    on_every_device(|device| {
        assert_eq!(reach(device, Nearest, 0.4 * H)?, [[0; 3]; 2]);
        assert_eq!(reach(device, Nearest, 7.6 * H)?, [[8; 3]; 2]);
        assert_eq!(reach(device, RaisedCosine, 0.0)?, [[-3; 3], [4; 3]]);
        assert_eq!(reach(device, RaisedCosine, 8.0 * H)?, [[5; 3], [12; 3]]);
        Ok(())
    });
}
