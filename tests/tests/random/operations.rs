//! Every operation on every type, on the awkward values that random programs avoid.

use std::f64::consts::PI;

use summand_runtime::{Escape, Layout};

use crate::check::{self, Tightness};
use crate::program::Binary::*;
use crate::program::Unary::*;
use crate::program::*;

fn awkward(ty: Type) -> Vec<f64> {
    let magnitudes: &[f64] = match ty {
        Type::Bool => return vec![0.0, 1.0],
        Type::U32 => {
            return vec![0.0, 1.0, 7.0, 31.0, 33.0, 16777217.0, 2147483648.0, 4294967295.0];
        }
        Type::I32 => &[0.0, 1.0, 7.0, 32.0, 16777217.0, 2147483648.0],
        _ => &[0.0, 1e-9, 0.5, 1.0, 1.5, 2.5, PI, 80.0, 3e9, 5e9, f64::INFINITY, f64::NAN],
    };
    let both_signs = magnitudes.iter().flat_map(|&magnitude| [magnitude, -magnitude]);
    // The sign of a NaN means nothing, but `copysign` would show it.
    both_signs.filter(|value| !(value.is_nan() && value.is_sign_negative())).collect()
}

/// Each operation that takes `ty`, with the kind of its result.
fn operations(ty: Type, a: &Expr, b: &Expr) -> Vec<(Kind, Expr)> {
    let of_one =
        |ops: &[Unary], a: &Expr| Vec::from_iter(ops.iter().map(|&op| unary(op, a.clone())));
    let of_two =
        |ops: &[Binary]| Vec::from_iter(ops.iter().map(|&op| binary(op, a.clone(), b.clone())));
    let only_if = |test: Expr, exprs: Vec<Expr>| {
        Vec::from_iter(exprs.into_iter().map(|expr| Node::If(test.clone(), expr, a.clone()).into()))
    };
    let between = |low, x: &Expr, high| {
        let above = binary(Less, literal(ty, low), x.clone());
        binary(And, above, binary(Less, x.clone(), literal(ty, high)))
    };
    let mut groups = Vec::new();
    for to in [Type::F32, Type::F64, Type::I32, Type::U32] {
        groups.push((exact(to), vec![Node::Cast(to, a.clone()).into()]));
    }
    if ty != Type::Bool {
        groups.push((exact(Type::Bool), of_two(&[Less, LessOrEqual, Equal])));
        groups.push((
            exact(ty),
            [of_one(&[Neg, Abs], a), of_two(&[Add, Sub, Mul, Min, Max])].concat(),
        ));
    }
    if ty.is_real() {
        let rounded = [of_one(&[Sqrt, Floor, Ceil, Trunc, Round], a), of_two(&[Div, CopySign])];
        let of_exponents = [
            only_if(between(0.0, a, f64::INFINITY), of_one(&[Exponent, Mantissa], a)),
            only_if(between(-100.0, a, 100.0), of_one(&[PowerOfTwo], &unary(Floor, a.clone()))),
        ];
        let periodic = only_if(between(-100.0, a, 100.0), of_one(&[Sin, Cos], a));
        groups.push((exact(ty), [rounded.concat(), of_exponents.concat()].concat()));
        groups.push((
            rough(ty),
            [of_one(&[Exp, Ln, Tanh], a), of_two(&[Pow, Atan2]), periodic].concat(),
        ));
    } else {
        groups.push((exact(ty), [of_one(&[Not], a), of_two(&[And, Or, Xor])].concat()));
    }
    if ty.is_int() {
        let divisions =
            only_if(unary(Not, binary(Equal, b.clone(), literal(ty, 0.0))), of_two(&[Div, Rem]));
        let by_constant = [Shl, Shr].map(|op| binary(op, a.clone(), literal(ty, 35.0)));
        groups.push((exact(ty), [divisions, of_two(&[Shl, Shr]), by_constant.into()].concat()));
    }
    let each = |(kind, exprs): (Kind, Vec<Expr>)| exprs.into_iter().map(move |expr| (kind, expr));
    groups.into_iter().flat_map(each).collect()
}

fn first(kind: Kind) -> usize {
    columns(Type::F32, 1).iter().position(|&other| other == kind).expect("every kind has a column")
}

/// One particle for each pair of values.
fn program(ty: Type) -> Program {
    let (operand, values) = (first(exact(ty)), awkward(ty));
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b]));
    let particle = |(id, pair): (i32, [f64; 2])| {
        let mut row = vec![0.0; POSITION + 1];
        row[operand..operand + 2].copy_from_slice(&pair);
        ([id, 0, 0], row)
    };
    let grid = || Grid {
        spacing: 1.0,
        origin: [0.0; 3],
        cells: [1; 3],
        periodic: [false; 3],
        layout: Layout::default(),
        written: Rows::new(),
    };
    Program {
        dimension: 1,
        position: Type::F32,
        particles: [(0..).zip(pairs).map(particle).collect(), Rows::new()]
            .map(|rows| (Escape::Fail, rows)),
        grids: [grid(), grid()],
        tables: Default::default(),
        kernels: Vec::new(),
    }
}

#[test]
fn every_operation_agrees_with_rust_on_awkward_values() {
    let mut tightness = Tightness::default();
    for ty in TYPES {
        let (mut program, operand) = (program(ty), first(exact(ty)));
        for (kind, value) in operations(ty, &field(0, operand), &field(0, operand + 1)) {
            let actions = vec![Action::Store(first(kind), value)];
            let statements = vec![Statement::Each { set: 0, actions, overwrites: Vec::new() }];
            program.kernels = vec![Kernel { statements, ..Kernel::default() }];
            if let Err(message) = check::against_loops(&program, &mut tightness) {
                panic!("{message}\n{program}");
            }
        }
    }
    assert_eq!(tightness.tight, tightness.computed);
}
