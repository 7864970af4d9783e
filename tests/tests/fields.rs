//! What `#[fields]` types can hold, and what kernels see of them.
#![allow(non_snake_case)]

use summand::prelude::*;
use summand::{Field, Result};
use summand_tests::on_every_device;

#[fields]
#[derive(Debug, PartialEq)]
enum Kind {
    Water,
    Snow,
    Sand,
}

#[fields]
#[derive(Clone, Copy, Debug, PartialEq)]
struct State {
    J: f32,
    kind: Kind,
    hits: [u32; 2],
}

#[fields]
#[derive(Debug, PartialEq)]
struct Marker;

#[fields]
#[derive(Debug, PartialEq)]
struct Pair(f32, bool);

#[fields]
#[derive(Debug, PartialEq)]
struct Point {
    id: i32,
    energy: f64,
    #[position]
    x: Vec2<f32>,
    F: Mat2<f32>,
    state: State,
    marker: Marker,
    pair: Pair,
}

fn points() -> Vec<Point> {
    let point = |(id, kind)| Point {
        id,
        energy: 0.1,
        x: vec2(0.25, id as f32),
        F: mat2([1.0, 2.0], [3.0, 4.0]),
        state: State { J: 2.0, kind, hits: [7, u32::MAX] },
        marker: Marker,
        pair: Pair(0.5, id == 1),
    };
    (0..).zip([Kind::Water, Kind::Snow, Kind::Sand]).map(point).collect()
}

#[test]
fn components_are_named_by_their_paths() {
    let mut components = Vec::new();
    Point::describe("", &mut components);
    let names: Vec<_> = components.into_iter().map(|component| component.name).collect();
    assert_eq!(
        names.join(" "),
        "id energy x[0] x[1] F[0][0] F[0][1] F[1][0] F[1][1] \
         state.J state.kind state.hits[0] state.hits[1] pair.0 pair.1"
    );
    assert_eq!(Point::LEN, names.len());
}

#[test]
fn precision_and_dimension_come_from_the_position_or_the_first_field_that_has_one() {
    type Velocity = Vec3<f32>;

    #[fields]
    struct Node {
        count: i32,
        flow: Velocity,
        plane: Vec2<f32>,
    }

    fn describe<F: Field>() -> [&'static str; 2] {
        [
            std::any::type_name::<F::Real>(),
            std::any::type_name::<F::Mesh>().rsplit("::").next().unwrap(),
        ]
    }
    assert_eq!(describe::<Point>(), ["f32", "Mesh<2>"]);
    assert_eq!(describe::<Node>(), ["f32", "Mesh<3>"]);
    assert_eq!(describe::<State>(), ["f32", "NoDimension"]);
}

#[test]
fn every_kind_of_field_comes_back_unchanged() {
    on_every_device(|device| {
        let set = Particles::new(device, points())?;
        assert_eq!(set.to_vec()?, points());
        assert_eq!(set.get(|p| p.state)?[2], points()[2].state);
        Ok(())
    });
}

#[test]
fn kernels_assign_parts_of_fields() {
    on_every_device(|device| {
        let mut set = Particles::new(device, points())?;
        each!(set => p, {
            F[p][(0, 1)] += id[p] as f32;
            F[p][1][id[p] % 2] = 0;
            x[p].y = -1.0;
            state[p].J *= pair[p].0;
            state[p].hits[id[p] % 2] += 1;
            pair[p].1 = !pair[p].1;
        })?;
        let mut expected = points();
        for point in &mut expected {
            let axis = point.id as usize % 2;
            point.F[(0, 1)] += point.id as f32;
            (point.F[1][axis], point.x.y, point.state.J) = (0.0, -1.0, 1.0);
            point.state.hits[axis] = point.state.hits[axis].wrapping_add(1);
            point.pair.1 ^= true;
        }
        assert_eq!(set.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn each_field_keeps_its_own_precision() {
    on_every_device(|device| {
        let (mut set, tenth) = (Particles::new(device, points())?, 0.1);
        each!(set => p, {
            let exact: f64 = 0.1;
            energy[p] = energy[p] * 0.1 + exact + tenth as f64 + 0.1 as f64;
        })?;
        let expected = 0.1 * 0.1 + 0.1 + f64::from(0.1_f32) + 0.1;
        summand_tests::assert_close(&set.get(|p| p.energy)?, &[expected; 3], 1e-15);
        Ok(())
    });
}

#[test]
fn structs_are_made_captured_and_taken_apart() {
    on_every_device(|device| {
        let mut set = Particles::new(device, points())?;
        let fresh = State { J: 9.0, kind: Kind::Sand, hits: [1, 2] };
        each!(set => p, {
            let State { J, hits: [first, _], .. } = state[p];
            state[p] = match id[p] {
                0 => fresh,
                1 => State { J: J + first as f32, ..state[p] },
                _ => State { J: 1, kind: Kind::Water, hits: [0; 2] },
            };
        })?;
        let second = State { J: 9.0, ..points()[1].state };
        let third = State { J: 1.0, kind: Kind::Water, hits: [0; 2] };
        assert_eq!(set.get(|p| p.state)?, [fresh, second, third]);
        Ok(())
    });
}

#[func]
fn melted<S: Real>(kind: Enum<Kind, S>, heat: S) -> Enum<Kind, S> {
    use_up(kind, heat > 1)
}

#[func]
fn use_up<S: Real>(kind: Enum<Kind, S>, hot: S::Bool) -> Enum<Kind, S> {
    if hot && kind == Kind::Snow { Kind::Water } else { kind }
}

#[test]
fn enums_are_compared_matched_cast_and_stored() {
    use Kind::Sand;
    on_every_device(|device| {
        let mut set = Particles::new(device, points())?;
        let density = [1000.0, 400.0, 1600.0];
        each!(set => p, {
            let kind = state[p].kind;
            id[p] = match kind {
                Kind::Water | Kind::Snow => 10 + kind as i32,
                Sand => -1,
            };
            x[p].x = density[kind] + density[Kind::Snow];
            state[p].kind = melted(kind, state[p].J);
        })?;
        let found: Vec<_> = set.to_vec()?.iter().map(|p| (p.id, p.x.x, p.state.kind)).collect();
        assert_eq!(
            found,
            [(10, 1400.0, Kind::Water), (11, 800.0, Kind::Water), (-1, 2000.0, Sand)]
        );
        Ok(())
    });
    assert_eq!(melted(Kind::Snow.into(), 0.5).known(), Some(Kind::Snow));
}

#[fields]
struct Material<S: Real, const D: usize> {
    fibre: Vector<S, D>,
    kind: Enum<Kind, S>,
    broken: S::Bool,
}

#[func]
impl<S: Real, const D: usize> Material<S, D> {
    fn strength(&self) -> S {
        if self.broken || self.kind == Kind::Water { 0 } else { norm_squared(self.fibre) }
    }
}

#[fields]
struct Piece<T: Float, const D: usize> {
    material: Material<T, D>,
    strength: T,
}

fn strengths<T: Float>(device: &Device) -> Result<Vec<f64>> {
    let material = |kind: Kind| Material {
        fibre: Vec3::splat(T::literal(2.0)),
        kind: kind.into(),
        broken: false,
    };
    let pieces = [Kind::Water, Kind::Sand]
        .map(|kind| Piece { material: material(kind), strength: T::default() });
    let mut set = Particles::new(device, pieces)?;
    let (spare, table) = (material(Kind::Snow), Table::new(device, [material(Kind::Sand)])?);
    each!(set => p, {
        let made = Material { fibre: Vector::<T, 3>::splat(1.0), kind: Kind::Snow, broken: false };
        let (own, captured) = (material[p].strength(), spare);
        strength[p] = own + 10 * made.strength() + table[0].strength() + captured.strength();
        material[p].broken = true;
    })?;
    assert!(set.get(|p| p.material)?.iter().all(|material| material.broken));
    Ok(set.get(|p| p.strength)?.into_iter().map(Into::into).collect())
}

#[test]
fn a_struct_over_a_real_keeps_its_methods_in_kernels() {
    on_every_device(|device| {
        assert_eq!(strengths::<f32>(device)?, [54.0, 66.0]);
        assert_eq!(strengths::<f64>(device)?, [54.0, 66.0]);
        Ok(())
    });
}

#[test]
fn a_struct_can_be_the_result_of_a_kernel() {
    #[fields]
    #[derive(Debug, PartialEq)]
    struct Totals {
        count: i32,
        energy: f32,
    }

    on_every_device(|device| {
        let set = Particles::new(device, points())?;
        let totals = each!(set => p, { Σ (Totals { count: 1, energy: state[p].J }) })?;
        assert_eq!(totals.get()?, Totals { count: 3, energy: 6.0 });
        Ok(())
    });
}
