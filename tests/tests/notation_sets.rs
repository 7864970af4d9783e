//! `each!`: reductions, captures, tables, filters and computed reads.
#![allow(non_snake_case, mixed_script_confusables)]

use summand::prelude::*;
use summand::{Error, Result};
use summand_tests::on_every_device;

#[fields]
struct Point {
    m: f64,
    v: Vec2<f64>,
    body: i32,
}

/// Masses 1 to 4, in bodies 0, 1, 0 and 1.
fn points(device: &Device) -> Result<Particles<Point>> {
    let point = |n: i32| Point { m: f64::from(n + 1), v: vec2(f64::from(n), -2.0), body: n % 2 };
    Particles::new(device, (0..4).map(point))
}

fn compilations(device: &Device) -> Vec<u64> {
    device.profile().kernels.iter().map(|kernel| kernel.compilations).collect()
}

#[test]
fn a_sum_takes_the_product_that_follows_it() {
    on_every_device(|device| {
        let points = points(device)?;
        let totals = each!(points => p, {
            (
                Σ m[p] * 2 + 1,
                Σ -m[p] / 2 - 1,
                sum -m[p] * -v[p].y,
                Σ (m[p] + 1) * 2,
                Σ m[p] > 9.5,
                60 / Σ m[p] * 2,
            )
        })?;
        assert_eq!(totals.get()?, (21.0, -6.0, -20.0, 28.0, true, 3.0));
        let totals = each!(points => p, {
            [
                Σ { let double = 2 * m[p]; double * double },
                Σ if body[p] == 0 { m[p] } else { 0.0 } + 0.5,
                Σ body[p] as f64 * Vec2::<f64>::unit(1)[1],
                (Σ m[p] * v[p].x) / Σ m[p],
                (Σ m[p] + 6).sqrt(),
            ]
        })?;
        assert_eq!(totals.get()?, [120.0, 4.5, 2.0, 2.0, 4.0]);
        Ok(())
    });
}

#[test]
fn reductions_feed_later_statements_and_kernels() {
    on_every_device(|device| {
        let mut points = points(device)?;
        let extremes = each!(points => p, {
            let mean = (Σ m[p]) / (Σ 1) as f64;
            m[p] -= mean;
            m[p] = m[p] / Σ abs(m[p]);
            (min(m[p]), max(v[p]))
        })?;
        assert_eq!(extremes.get()?, (-0.375, vec2(3.0, -2.0)));
        each!(points => p, {
            let (least, fastest) = extremes;
            v[p] = fastest * (m[p] / least)
        })?;
        assert_eq!(points.get(|p| p.v)?[3], vec2(-3.0, 2.0));
        Ok(())
    });
}

#[test]
fn locals_carry_values_across_statements() {
    on_every_device(|device| {
        let mut points = points(device)?;
        each!(points => p, {
            let (before, mut scale) = (m[p], 1.0);
            let mut factor = 2.0;
            factor *= 5;
            m[p] = 0;
            if body[p] == 1 {
                scale = factor;
            }
            let total = Σ before * scale;
            (m[p], body[p]) = (total + before, 7);
        })?;
        assert_eq!(points.get(|p| p.m)?, [65.0, 66.0, 67.0, 68.0]);
        Ok(())
    });
}

#[test]
fn where_keeps_statements_and_sums_to_the_items_chosen_on_entry() {
    on_every_device(|device| {
        let (mut points, k) = (points(device)?, 1);
        let mass = each!(points => p where body[p] == k && m[p] > 0, {
            body[p] = 5;
            m[p] *= 10;
            Σ m[p]
        })?;
        assert_eq!((mass.get()?, points.get(|p| p.m)?), (60.0, vec![1.0, 20.0, 3.0, 40.0]));
        Ok(())
    });
}

struct Body {
    name: String,
    gravity: Vec2<f64>,
}

struct Scene {
    points: Particles<Point>,
    bodies: Vec<Body>,
    mesh: Mesh<2>,
}

impl Scene {
    fn push(&mut self, which: usize, scale: &f32) -> Result<()> {
        each!(self.points => p, {
            v[p] = self.bodies[which].gravity * self.mesh.spacing() * scale;
            v[p].x += self.bodies[which - 1].gravity[1] * *scale;
        })?;
        each!(self.points => p, "body[p] = self.bodies[which].name.len() + self.points.len();")
    }
}

#[test]
fn chains_of_fields_methods_and_subscripts_run_on_the_host() {
    on_every_device(|device| {
        let body = |name: &str, g| Body { name: name.into(), gravity: vec2(0.0, g) };
        let bodies = vec![body("sun", -8.0), body("earth", -4.0), body("moon", -2.0)];
        let mesh = Mesh::new(0.5, [0.0..1.0, 0.0..1.0])?;
        let mut scene = Scene { points: points(device)?, bodies, mesh };
        scene.push(1, &1.0)?;
        scene.push(2, &3.0)?;
        let first = scene.points.to_vec()?[0];
        assert_eq!((first.v, first.body), (vec2(-12.0, -3.0), 8));
        assert_eq!(compilations(device), [1, 1]);
        Ok(())
    });
}

#[test]
fn numbers_are_arguments_but_integers_in_capitals_are_constants() {
    on_every_device(|device| {
        let mut points = points(device)?;
        let (dt, k) = (0.5, 1);
        for (E, rounds, N) in [(1.0, 1, 1_u32), (2.0, 3, 2)] {
            each!(points => p, { for _ in 0..rounds { m[p] += E * dt + (k + body[p]) as f64; } })?;
            each!(points => p, { body[p] += N as i32; })?;
        }
        assert_eq!(points.get(|p| p.m)?[0], 1.0 + 1.5 + 3.0 * 3.0);
        assert_eq!(compilations(device), [1, 2]);
        Ok(())
    });
}

#[test]
fn no_name_is_reserved() {
    on_every_device(|device| {
        let (mut __set0, S, ip, m, max) = (points(device)?, 2.0, 3.0, 4.0, 5.0);
        each!(__set0 => k, {
            let (index, offset, __real, __total0) = (S * ip, m[k], m, max);
            let sum = Σ m[k];
            let I = sum - 1;
            m[k] = index + offset + __real + __total0 + I * sum;
        })?;
        each!(__set0 => k, "let Σ = m[k]; m[k] = Σ - ∑ -Σ;")?;
        assert_eq!(__set0.get(|p| p.m)?, [536.0, 537.0, 538.0, 539.0]);
        Ok(())
    });
}

#[test]
fn a_macro_can_pass_in_the_parts_of_a_kernel() {
    macro_rules! total {
        ($set:expr, $field:ident, $factor:expr) => {
            each!($set => p, { Σ $field[p] * $factor })
        };
    }
    macro_rules! run {
        ($set:expr, $index:ident, $body:expr) => {
            each!($set => $index, $body)
        };
    }
    on_every_device(|device| {
        let (mut points, half) = (points(device)?, 0.5);
        run!(points, q, {
            m[q] *= 2;
        })?;
        run!(points, q, "m[q] += half;")?;
        assert_eq!(total!(points, m, half + 1.0)?.get()?, 33.0);
        Ok(())
    });
}

#[test]
fn tables_are_read_and_added_to() {
    fn add(
        points: &mut Particles<Point>,
        load: &mut Table<(f64, Vec2<f64>)>,
        factor: &Table<f64>,
    ) -> Result<()> {
        each!(points => p, {
            load[body[p]].0 += Σ m[p] * factor[body[p]];
            if m[p] > 1.5 {
                load[body[p]].1 -= v[p];
            } else {
                load[2].1[1] += Σ 1;
            }
            load[2].0 += factor[1];
            load[2].0 += 100 * Σ m[p];
            m[p] = load[body[p]].0;
        })
    }
    on_every_device(|device| {
        let (mut points, mut load) = (points(device)?, Table::zeros(device, 3)?);
        add(&mut points, &mut load, &Table::new(device, [1.0, 0.5])?)?;
        let expected = [(4.0, vec2(-2.0, 2.0)), (3.0, vec2(-4.0, 4.0)), (1000.5, vec2(0.0, 1.0))];
        assert_eq!(load.to_vec()?, expected);
        assert_eq!(points.get(|p| p.m)?, [4.0, 3.0, 4.0, 3.0]);
        Ok(())
    });
}

#[test]
fn an_index_outside_a_table_is_an_error_unless_its_branch_is_not_taken() {
    on_every_device(|device| {
        let (mut points, short) = (points(device)?, Table::new(device, [9.0])?);
        each!(points => p, { if body[p] < short.len() && short[body[p]] > 0 { m[p] = 0; } })?;
        assert_eq!(points.get(|p| p.m)?, [0.0, 2.0, 0.0, 4.0]);
        assert!(matches!(
            each!(points => p, { m[p] = short[body[p]]; }),
            Err(Error::Kernel { .. })
        ));
        Ok(())
    });
}

#[fields]
struct Heat {
    T: f64,
    rate: f64,
}

#[test]
fn only_a_node_statement_divides_by_zero_to_zero() {
    #[func]
    fn ratio<S: Real>(a: S, b: S) -> S {
        a / b
    }

    on_every_device(|device| {
        let mut grid = Grid::<Heat, Mesh<1>>::new(device, &Mesh::new(1.0, [0.0..1.0])?, Dense)?;
        let (mut points, zero) = (points(device)?, 0.0);
        let totals = each!(grid => i where on_mesh(i), points => p, {
            let (quotient, uniform) = (1 / T[i], 1 / zero);
            let once = 1 / zero;
            rate[i] = 5;
            rate[i] /= T[i];
            m[p] /= zero;
            (Σ quotient + Σ uniform + Σ rate[i], once, Σ 1 / T[i], max(ratio(1, T[i])), min(m[p]))
        })?;
        let infinity = f64::INFINITY;
        assert_eq!(totals.get()?, (0.0, infinity, infinity, infinity, infinity));
        Ok(())
    });
}

#[test]
fn nodes_know_their_place() {
    on_every_device(|device| {
        let mesh = Mesh::new(0.5, [-1.0..0.0, 2.0..2.5])?;
        let mut grid = Grid::<Heat, Mesh<2>>::new(device, &mesh, Dense)?;
        let count = each!(grid => i, {
            T[i] = dot(position(i), vec2(1.0, 10.0));
            rate[i] = (index(i).x * 10 + index(i)[1]) as f64;
            (Σ on_mesh(i) as i32, Σ 1)
        })?;
        assert_eq!(count.get()?, (3 * 2, (3 + 8) * (2 + 8)));
        assert_eq!(grid.get_at(|n| n.T, [[0, 0], [2, 1], [-1, 0]])?, [19.0, 25.0, 18.5]);
        assert_eq!(grid.get_at(|n| n.rate, [[2, 1], [-1, 0]])?, [21.0, -10.0]);
        Ok(())
    });
}

#[test]
fn computed_reads_see_the_values_from_before_the_statement() {
    on_every_device(|device| {
        let mesh = Mesh::new(1.0, [0.0..4.0])?.periodic([true])?;
        let mut ring = Grid::<Heat, Mesh<1>>::new(device, &mesh, Dense)?;
        ring.set_at(|n| n.T, mesh.nodes(), &[1.0, 2.0, 4.0, 8.0])?;
        let mut points = points(device)?;
        each!(ring => i, points => p, {
            if index(i).x == 0 { T[i] = 0; } else { T[i] = T[i + 1] - T[i - 2 + 1]; }
            m[p] = T[i.at(body[p] + 1)];
        })?;
        assert_eq!(ring.get_at(|n| n.T, mesh.nodes())?, [0.0, 3.0, 6.0, -3.0]);
        assert_eq!(points.get(|p| p.m)?, [3.0, 6.0, 3.0, 6.0]);
        Ok(())
    });
}

#[test]
fn a_laplacian_steps_along_each_axis() {
    on_every_device(|device| {
        let mesh = Mesh::new(1.0, [0.0..2.0, 0.0..2.0])?;
        let mut grid = Grid::<Heat, Mesh<2>>::new(device, &mesh, Dense)?;
        let up = [0, 1];
        each!(grid => i, {
            let x = position(i);
            T[i] = x.x * x.x + 3 * x.y * x.y;
            for a in 0..2 {
                rate[i] += T[i + Vector::unit(a)] - 2 * T[i] + T[i - Vector::unit(a)];
            }
            T[i] = T[i + [1, 0]] + T[i + up] + T[i.at(vec2(2, 2))];
        })?;
        assert_eq!(grid.get_at(|n| n.rate, mesh.nodes())?, [8.0; 9]);
        assert_eq!(grid.get_at(|n| n.T, [[1, 1]])?, [7.0 + 13.0 + 16.0]);
        Ok(())
    });
}

#[test]
fn a_captured_subscript_fails_only_in_a_branch_that_is_taken() {
    on_every_device(|device| {
        let (points, loads) = (points(device)?, vec![1.0, 10.0]);
        for (k, expected) in [40.0, 4.0, 40.0].into_iter().enumerate() {
            let sides = each!(points => p, {
                Σ if k > 0 { loads[k - 1] } else { 0.0 }
                    + Σ if k + 1 < loads.len() { loads[k + 1] } else { 0.0 }
            })?;
            assert_eq!(sides.get()?, expected);
        }
        let k = loads.len();
        let error = each!(points => p, { Σ m[p] * loads[k] }).and_then(|total| total.get());
        assert!(error.unwrap_err().to_string().contains("index"));
        Ok(())
    });
}
