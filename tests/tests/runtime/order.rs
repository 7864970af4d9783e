//! Statements take effect in written order, with the weights that held on entry.

use summand::prelude::*;
use summand_tests::{assert_close, on_every_device};

use crate::reference::{assert_nodes, deposited, scatter, stencil};
use crate::scene::{Grid2, H, Node, Point, at_rest, cloud, cube, deposit};

#[test]
fn a_statement_ends_for_all_particles_before_the_next_begins() {
    on_every_device(|device| {
        let mut expected = cloud::<f64, 2>(&cube(8), 70);
        let mut points = Particles::new(device, expected.clone())?;
        each!(points => p, {
            m[p] *= 2;
            m[p] = m[p] / Σ m[p];
            v[p] -= Σ m[p] * v[p];
            v[p] = vec2(v[p].y, v[p].x);
        })?;
        let mass: f64 = expected.iter().map(|p| 2.0 * p.m).sum();
        expected.iter_mut().for_each(|p| p.m = 2.0 * p.m / mass);
        let mean = expected.iter().fold(Vec2::zero(), |total, p| total + p.m * p.v);
        expected.iter_mut().for_each(|p| p.v = vec2(p.v.y - mean.y, p.v.x - mean.x));
        assert_close(&points.to_vec()?, &expected, 1e-14);
        Ok(())
    });
}

#[test]
fn a_scatter_may_read_the_field_that_it_updates() {
    on_every_device(|device| {
        let (mesh, start) = (cube(20), cloud(&cube(20), 300));
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let points = Particles::new(device, start.clone())?;
        p2g!(grid => i, points => p, w = BSpline::<2> => ip, {
            m[i] = Σ w[ip] * m[p];
            m[i] += Σ w[ip] * m[i];
            v[i] = Σ w[ip] * m[i] * v[p];
        })?;
        let first = deposited(&mesh, &start);
        let second = scatter(&mesh, 2, &start, |p, tap| Node {
            m: tap.weight * (p.m + first[&tap.node].m),
            v: Vector::zero(),
        });
        let mut third = scatter(&mesh, 2, &start, |p, tap| Node {
            m: 0.0,
            v: tap.weight * second[&tap.node].m * p.v,
        });
        third.iter_mut().for_each(|(index, node)| node.m = second[index].m);
        assert_nodes(&grid, &third, 1e-13);
        Ok(())
    });
}

#[test]
fn a_gather_may_read_the_field_that_it_updates() {
    on_every_device(|device| {
        let (mesh, mut expected) = (cube(20), cloud(&cube(20), 100));
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let mut points = Particles::new(device, expected.clone())?;
        deposit(&mut grid, &points)?;
        g2p!(grid => i, points => p, w = BSpline::<2> => ip, {
            m[p] += Σ w[ip] * m[p] * m[i];
            m[i] *= 3;
            v[p] = Σ w[ip] * (m[p] * m[i] * v[i] - v[p]);
        })?;
        let nodes = deposited(&mesh, &expected);
        for p in &mut expected {
            let taps = stencil(&mesh, 2, p.x);
            p.m += taps.iter().map(|tap| tap.weight * p.m * nodes[&tap.node].m).sum::<f64>();
            p.v = taps.iter().fold(Vector::zero(), |total, tap| {
                let Node { m, v } = nodes[&tap.node];
                total + tap.weight * (p.m * 3.0 * m * v - p.v)
            });
        }
        assert_close(&points.to_vec()?, &expected, 1e-13);
        Ok(())
    });
}

#[test]
fn neighbours_in_other_blocks_are_read_as_they_were_before_the_statement() {
    on_every_device(|device| {
        let mesh = cube::<1>(100).periodic([true])?;
        let mut ring = Grid::<Node<f64, 1>>::new(device, &mesh, Dense)?;
        let mut expected = Vec::from_iter((0..100).map(f64::from));
        ring.set(|n| n.m, &expected)?;
        each!(ring => i, {
            m[i] = m[i + 1];
            m[i] = m[i + 40];
        })?;
        expected.rotate_left(41);
        assert_eq!(ring.get(|n| n.m)?, expected);
        Ok(())
    });
}

#[test]
fn an_untaken_branch_makes_no_nan_no_fault_and_no_endless_loop() {
    on_every_device(|device| {
        device.set_checked(true);
        let masses = [4.0, -1.0, 0.0, 1.0, -1e9];
        let point = |n: usize| Point { m: masses[n % 5], ..at_rest([0.0; 2]) };
        let mut points = Particles::new(device, (0..37).map(point))?;
        let (table, never) = (Table::new(device, [0.0, 10.0, 20.0, 30.0, 40.0])?, false);
        let total = each!(points => p, {
            if m[p] > 0 {
                let (mut left, mut rounds) = (m[p], 0);
                while left != 1 {
                    left -= 1;
                    rounds += 1;
                }
                let k = m[p] as i32;
                v[p].x = table[k] + (8 / k + rounds) as f64;
                v[p][k / 4] += sqrt(m[p]) / m[p];
            }
            if never {
                m[p] = table[99];
                while m[p] < 1e300 {
                    m[p] -= 1;
                }
            }
            Σ if m[p] > 0 { ln(m[p]) } else { 0.0 }
        })?;
        let results = [[45.0, 0.5], [0.0; 2], [0.0; 2], [19.0, 0.0], [0.0; 2]].map(Vector);
        assert_eq!(points.get(|p| p.v)?, Vec::from_iter((0..37).map(|n| results[n % 5])));
        assert_close(&[total.get()?], &[8.0 * 4.0_f64.ln()], 1e-14);
        Ok(())
    });
}

#[test]
fn an_untaken_branch_in_a_sum_adds_no_nan() {
    on_every_device(|device| {
        let mesh = cube(8);
        let (good, bad) = (at_rest([0.3, 0.3]), Point { m: f64::NAN, ..at_rest([0.31, 0.3]) });
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let mut points = Particles::new(device, [good, bad])?;
        p2g!(grid => i, points => p, w = BSpline::<2> => ip, {
            m[i] = Σ if is_finite(m[p]) { w[ip] * m[p] } else { 0.0 };
        })?;
        assert_nodes(&grid, &deposited(&mesh, &[good]), 1e-14);
        grid.set_at(|n| n.m, [[1, 1]], &[f64::NAN])?;
        g2p!(grid => i, points => p, w = BSpline::<2> => ip, {
            v[p].x = Σ if m[p] > 2 { w[ip] * m[i] } else { w[ip] };
        })?;
        assert_close(&points.get(|p| p.v)?, &[vec2(1.0, 0.0); 2], 1e-14);
        Ok(())
    });
}

#[test]
fn a_gather_after_a_move_uses_the_weights_from_entry() {
    on_every_device(|device| {
        let (mesh, start) = (cube(40), cloud::<f64, 2>(&cube(20), 100));
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let mut points = Particles::new(device, start.clone())?;
        deposit(&mut grid, &points)?;
        g2p!(grid => i, points => p, w = BSpline::<2> => ip, {
            x[p] += vec2(2.4, 1.0);
            v[i] = position(i);
            v[p] = Σ w[ip] * v[i] + Σ w[ip] * offset(ip);
        })?;
        let moved = |p: &Point<f64, 2>| Point { x: p.x + vec2(2.4, 1.0), v: p.x, m: p.m };
        let expected = Vec::from_iter(start.iter().map(moved));
        assert_close(&points.to_vec()?, &expected, 1e-13);
        deposit(&mut grid, &points)?;
        assert_nodes(&grid, &deposited(&mesh, &expected), 1e-12);
        Ok(())
    });
}

#[test]
fn a_scatter_after_a_move_uses_the_weights_from_entry_and_the_new_field() {
    on_every_device(|device| {
        let (mesh, start) = (cube(20), cloud(&cube(20), 100));
        let mut grid = Grid2::new(device, &mesh, Pointer)?;
        let mut points = Particles::new(device, start.clone())?;
        p2g!(grid => i, points => p, w = BSpline::<2> => ip, {
            x[p] += 9 * v[p];
            m[i] = Σ w[ip] * x[p].x;
            v[i] = Σ w[ip] * m[i] * offset(ip);
        })?;
        let m = |p: &Point<f64, 2>| p.x.x + 9.0 * p.v.x;
        let first = scatter(&mesh, 2, &start, |p, tap| Node { m: tap.weight * m(p), v: p.v });
        let expected = scatter(&mesh, 2, &start, |p, tap| Node {
            m: tap.weight * m(p),
            v: tap.weight * first[&tap.node].m * tap.offset,
        });
        assert_nodes(&grid, &expected, 1e-12);
        Ok(())
    });
}

#[test]
fn g2p2g_is_g2p_then_p2g() {
    on_every_device(|device| {
        let mesh = cube(24).periodic([true; 2])?;
        let (w, dt) = (BSpline::<2>, 5.0 * H);
        let run = |fused: bool| {
            let mut grid = Grid2::new(device, &mesh, Pointer)?;
            let mut points = Particles::new(device, cloud(&mesh, 100))?;
            deposit(&mut grid, &points)?;
            for _ in 0..3 {
                if fused {
                    g2p2g!(grid => i, points => p, w => ip, {
                        v[p] = Σ w[ip] * v[i];
                        x[p] += dt * v[p];
                        m[i] = Σ w[ip] * m[p];
                        v[i] = Σ w[ip] * m[p] * v[p];
                    })?;
                } else {
                    g2p!(grid => i, points => p, w => ip, {
                        v[p] = Σ w[ip] * v[i];
                        x[p] += dt * v[p];
                    })?;
                    deposit(&mut grid, &points)?;
                }
            }
            Ok::<_, summand::Error>((grid.active_nodes()?, grid.get(|n| n.v)?, points.to_vec()?))
        };
        let (fused, apart) = (run(true)?, run(false)?);
        assert_eq!(fused.0, apart.0);
        assert_close(&fused.1, &apart.1, 1e-13);
        assert_close(&fused.2, &apart.2, 1e-13);
        Ok(())
    });
}

#[test]
fn an_empty_node_divides_to_zero_and_a_particle_to_nan() {
    on_every_device(|device| {
        let mut grid = Grid2::new(device, &cube(8), Dense)?;
        let moving = Point { v: vec2(3.0, -1.0), m: 2.0, ..at_rest([0.25, 0.5]) };
        let mut points = Particles::new(device, [moving])?;
        // On a node, the other three of the stencil are reached with no mass.
        p2g!(grid => i, points => p, w = BSpline::<1> => ip, {
            m[i] = Σ w[ip] * m[p];
            v[i] = (Σ w[ip] * m[p] * v[p]) / m[i];
            m[i] = 1 / -m[i];
            v[p] = vec2(0.0, m[p]) / (m[p] - 2);
        })?;
        for node in grid.active_nodes()? {
            let expected = if node == [2, 4] { (-0.5, moving.v) } else { (0.0, Vector::zero()) };
            assert_eq!(
                (grid.get_at(|n| n.m, [node])?[0], grid.get_at(|n| n.v, [node])?[0]),
                expected
            );
        }
        let v = points.get(|p| p.v)?[0];
        assert!(v.x.is_nan() && v.y == f64::INFINITY, "{v:?}");
        Ok(())
    });
}

#[test]
fn node_division_hides_neither_a_tiny_divisor_nor_a_nan() {
    on_every_device(|device| {
        let mesh = cube::<1>(4).periodic([true])?;
        let mut ring = Grid::<Node<f64, 1>>::new(device, &mesh, Dense)?;
        ring.set(|n| n.m, &[1e-300, 0.0, f64::NAN, -0.0])?;
        ring.set(|n| n.v, &[1e-300, f64::INFINITY, 1.0, 1.0].map(vec1))?;
        each!(ring => i, { m[i] = v[i].x / m[i]; })?;
        let m = ring.get(|n| n.m)?;
        assert_eq!((m[0], m[1], m[2].is_nan(), m[3]), (1.0, 0.0, true, 0.0));
        Ok(())
    });
}

#[test]
fn neighbours_wrap_on_a_ring_of_a_few_cells() {
    on_every_device(|device| {
        for cells in [1, 2, 3, 5] {
            let mut ring =
                Grid::<Node<f64, 1>>::new(device, &cube(cells).periodic([true])?, Dense)?;
            ring.set(|n| n.m, &Vec::from_iter((0..cells).map(f64::from)))?;
            each!(ring => i, { m[i] = m[i + 1] + 10 * m[i - 2]; })?;
            let expected = (0..cells).map(|n| (n + 1) % cells + 10 * ((n + 2 * cells - 2) % cells));
            assert_eq!(ring.get(|n| n.m)?, Vec::from_iter(expected.map(f64::from)));
        }
        Ok(())
    });
}
