//! The linear split: turns a sum into per-particle coefficients times separable weights.
//!
//! A term is expanded into monomials. Each is a coefficient that depends on the particle alone,
//! times one factor for each axis, times at most one node column. A gather then needs only the
//! moments of its columns, and a scatter only spreads its coefficients, and both can be taken one
//! axis at a time. A term that is not such a polynomial keeps its sum.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Rewrite;
use crate::{Binary, Bits, Column, Inst, Kernel, Op, Reduce, Relation, Type, Unary, Value};

/// Beyond this many monomials in a term, visiting each node is cheaper.
const MAX_MONOMIALS: usize = 48;

/// A function of the step along one axis: a product of values of the sum, times a power of it.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Factor {
    atoms: Vec<Value>,
    power: i32,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Monomial {
    column: Option<Column>,
    factors: [Factor; 3],
}

/// A product, kept apart so that the factors that all particles share are multiplied only once.
#[derive(Clone, Copy)]
struct Coefficient {
    uniform: Value,
    varying: Value,
}

/// The coefficient of each monomial.
type Polynomial = BTreeMap<Monomial, Coefficient>;

/// Why a term does not split.
type Refusal = &'static str;

/// Splits each sum of a simplified kernel that allows it, and says what became of each.
pub fn split(kernel: &Kernel, lowerings: &mut Vec<String>) -> Kernel {
    let (closers, mut rewrite) = (kernel.closers(), Rewrite::new(kernel));
    let (uniform, mut at) = (kernel.uniform_values(), 0);
    while at < kernel.insts.len() {
        let value = Value(at as u32);
        at += 1;
        if kernel[value].op != Op::Sum {
            rewrite.copy(value);
            continue;
        }
        let (body, start) = (at..closers[value.index()], rewrite.new.insts.len());
        let scatters =
            kernel.insts[body.clone()].iter().any(|inst| matches!(inst.op, Op::Deposit(_)));
        let name = format!(
            "sum {} ({})",
            lowerings.len() + 1,
            if scatters { "into nodes" } else { "into particles" }
        );
        match Splitter::new(&mut rewrite, &uniform, value, body.clone()).run() {
            Ok(count) => {
                let parts = if scatters { "spreads" } else { "moments" };
                lowerings.push(format!(
                    "{name}: split into {count} separable {parts}: its term is linear"
                ));
                at = body.end + 1;
            }
            Err(why) => {
                lowerings.push(format!("{name}: general loop over the stencil: {why}"));
                rewrite.new.insts.truncate(start);
                rewrite.copy(value);
            }
        }
    }
    rewrite.new
}

struct Splitter<'a, 'b> {
    rewrite: &'a mut Rewrite<'b>,
    uniform: &'a [bool],
    /// What it has computed, so that equal scales are one value.
    computed: FxHashMap<Inst, Value>,
    body: Range<usize>,
    stencil: Value,
    ty: Type,
    width: u8,
    dimension: usize,
    /// For each value that depends on the step along one axis and on nothing else of the pair.
    axis: FxHashMap<Value, usize>,
    polynomials: FxHashMap<Value, Result<Polynomial, Refusal>>,
    /// Each such value at each step.
    at_step: FxHashMap<(Value, u8), Value>,
}

impl<'a, 'b> Splitter<'a, 'b> {
    fn new(
        rewrite: &'a mut Rewrite<'b>,
        uniform: &'a [bool],
        sum: Value,
        body: Range<usize>,
    ) -> Self {
        let old = rewrite.old;
        let stencil = old[sum].args[0];
        let Relation::Stencil { grid, width, .. } = old.relation_of(stencil).1;
        Self {
            stencil: rewrite.map[stencil.index()],
            rewrite,
            uniform,
            computed: FxHashMap::default(),
            body,
            ty: old[old[stencil].args[0]].ty,
            width,
            dimension: old.dimension(grid),
            axis: FxHashMap::default(),
            polynomials: FxHashMap::default(),
            at_step: FxHashMap::default(),
        }
    }

    fn run(mut self) -> Result<usize, Refusal> {
        let (old, mut count) = (self.rewrite.old, 0);
        for (value, inst) in old.walk(self.body.clone()) {
            let reduce = match inst.op {
                Op::Term(reduce) => reduce,
                Op::Deposit(channel) => old.channels[channel as usize].reduce,
                Op::If | Op::Loop | Op::Check(_) => {
                    return Err("its term branches or checks at each node");
                }
                _ => {
                    self.tabulate(value, inst);
                    let polynomial = self.expand(value, inst);
                    self.polynomials.insert(value, polynomial);
                    continue;
                }
            };
            if reduce != Reduce::Sum {
                return Err("it is a minimum or a maximum");
            }
            let polynomial = self.polynomial(inst.args[0])?;
            count += polynomial.len();
            match inst.op {
                Op::Deposit(channel) => self.spread(channel, polynomial)?,
                _ => self.rewrite.map[value.index()] = self.gather(polynomial),
            }
        }
        Ok(count)
    }

    fn is_of_pair(&self, value: Value) -> bool {
        self.body.contains(&value.index())
    }

    /// Evaluates at each step a value that depends on one axis only.
    fn tabulate(&mut self, value: Value, inst: Inst) {
        let own = match inst.op {
            Op::Step(axis) | Op::Tap(axis, _) => Some(Some(axis.into())),
            op if op.is_pure() => None,
            _ => return,
        };
        let of_pair = inst.operands().iter().filter(|&&operand| self.is_of_pair(operand));
        let axes = of_pair.map(|operand| self.axis.get(operand).copied()).chain(own);
        let Some(axis) = axes.reduce(|a, b| a.filter(|_| a == b)).flatten() else { return };
        self.axis.insert(value, axis);
        for step in 0..self.width {
            let inst = inst.map(|operand| {
                self.at_step
                    .get(&(operand, step))
                    .copied()
                    .unwrap_or(self.rewrite.map[operand.index()])
            });
            let result = match inst.op {
                Op::Step(_) => self.constant(step.into()),
                Op::Tap(_, own) => inst.args[usize::from(step != own)],
                op => self.rewrite.new.compute(op, inst.ty, inst.operands()),
            };
            self.at_step.insert((value, step), result);
        }
    }

    fn polynomial(&mut self, value: Value) -> Result<Polynomial, Refusal> {
        if self.rewrite.old[value].ty != self.ty {
            return Err("its term is not of the position's type");
        }
        let known = self.polynomials.get(&value).cloned();
        known.unwrap_or_else(|| Ok([(Monomial::default(), self.coefficient(value))].into()))
    }

    /// A value from outside the sum.
    fn coefficient(&mut self, value: Value) -> Coefficient {
        let (one, new) = (self.constant(1.0), self.rewrite.map[value.index()]);
        let (uniform, varying) = if self.uniform[value.index()] { (new, one) } else { (one, new) };
        Coefficient { uniform, varying }
    }

    fn expand(&mut self, value: Value, inst: Inst) -> Result<Polynomial, Refusal> {
        let [a, b, _] = inst.args;
        let mut single = Monomial::default();
        match inst.op {
            Op::Step(axis) => single.factors[usize::from(axis)].power = 1,
            Op::Load(column) => single.column = Some(column),
            Op::Unary(Unary::Neg) => {
                let a = self.polynomial(a)?;
                return self.add(Polynomial::new(), Binary::Sub, a);
            }
            Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)) => {
                let (a, b) = (self.polynomial(a)?, self.polynomial(b)?);
                return if op == Binary::Mul { self.multiply(&a, &b) } else { self.add(a, op, b) };
            }
            Op::Binary(Binary::Div) if !self.is_of_pair(b) => {
                let (mut quotient, divisor) = (self.polynomial(a)?, self.coefficient(b));
                for coefficient in quotient.values_mut() {
                    *coefficient = self.scaled(*coefficient, Binary::Div, divisor);
                }
                return Ok(quotient);
            }
            _ => match self.axis.get(&value) {
                Some(&axis) => single.factors[axis].atoms.push(value),
                None => {
                    return Err("its term is not linear in the node's fields, or mixes the axes");
                }
            },
        }
        let one = self.constant(1.0);
        Ok([(single, Coefficient { uniform: one, varying: one })].into())
    }

    fn add(
        &mut self,
        mut sum: Polynomial,
        op: Binary,
        other: impl IntoIterator<Item = (Monomial, Coefficient)>,
    ) -> Result<Polynomial, Refusal> {
        for (monomial, coefficient) in other {
            let total = self.summed(sum.get(&monomial).copied(), op, coefficient);
            sum.insert(monomial, total);
        }
        if sum.len() > MAX_MONOMIALS {
            Err("its term expands into too many products")
        } else {
            Ok(sum)
        }
    }

    fn multiply(&mut self, left: &Polynomial, right: &Polynomial) -> Result<Polynomial, Refusal> {
        let mut products = Vec::new();
        for (a, &first) in left {
            for (b, &second) in right {
                if a.column.is_some() && b.column.is_some() {
                    return Err("its term multiplies fields of the node");
                }
                let factors = std::array::from_fn(|axis| {
                    let (a, b) = (&a.factors[axis], &b.factors[axis]);
                    let mut atoms = [&a.atoms[..], &b.atoms[..]].concat();
                    atoms.sort_unstable();
                    Factor { atoms, power: a.power + b.power }
                });
                // Higher powers of an offset would lose digits to cancellation.
                if factors.iter().any(|factor: &Factor| factor.power > 2 || factor.atoms.len() > 8)
                {
                    return Err("its term is of too high a degree");
                }
                let monomial = Monomial { column: a.column.or(b.column), factors };
                products.push((monomial, self.scaled(first, Binary::Mul, second)));
            }
        }
        self.add(Polynomial::new(), Binary::Add, products)
    }

    /// A product or a quotient.
    fn scaled(&mut self, a: Coefficient, op: Binary, b: Coefficient) -> Coefficient {
        Coefficient {
            uniform: self.binary(op, a.uniform, b.uniform),
            varying: self.binary(op, a.varying, b.varying),
        }
    }

    /// A sum or a difference.
    fn summed(&mut self, a: Option<Coefficient>, op: Binary, b: Coefficient) -> Coefficient {
        let a = a.unwrap_or(Coefficient { varying: self.constant(0.0), ..b });
        if a.uniform == b.uniform {
            return Coefficient { varying: self.binary(op, a.varying, b.varying), ..a };
        }
        let (a, b) = (self.whole(a), self.whole(b));
        Coefficient { uniform: self.constant(1.0), varying: self.binary(op, a, b) }
    }

    fn whole(&mut self, coefficient: Coefficient) -> Value {
        self.binary(Binary::Mul, coefficient.uniform, coefficient.varying)
    }

    fn compute(&mut self, inst: Inst) -> Value {
        let new = &mut self.rewrite.new;
        *self.computed.entry(inst).or_insert_with(|| new.compute(inst.op, inst.ty, inst.operands()))
    }

    fn constant(&mut self, value: f64) -> Value {
        self.compute(Inst::constant(self.ty, Bits::real(self.ty, value)))
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let value = self.compute(Inst::new(Op::Binary(op), self.ty, &[a, b]));
        self.rewrite.new.constant(value).map_or(value, |bits| self.constant(bits.to_f64(self.ty)))
    }

    fn handle(&mut self, op: Op, operands: &[Value]) -> Value {
        self.rewrite.new.push(Inst::void(op, operands))
    }

    /// The product of `atoms` and this power of the step, at each step.
    fn values(&mut self, atoms: &[Value], power: i32) -> Vec<Value> {
        let steps = 0..self.width;
        let at = |step: u8| {
            let ramp = self.constant(f64::from(step).powi(power));
            atoms.iter().fold(ramp, |product, &atom| {
                self.binary(Binary::Mul, product, self.at_step[&(atom, step)])
            })
        };
        steps.map(at).collect()
    }

    fn separable(&mut self, factors: &[Factor]) -> Value {
        let mut rows = Vec::new();
        for Factor { atoms, power } in &factors[..self.dimension] {
            let ramps = *power == 1 && self.width > 1;
            let values = self.values(atoms, if ramps { 0 } else { *power });
            let row = values
                .into_iter()
                .rev()
                .fold(Value::NONE, |rest, value| self.handle(Op::Row, &[value, rest]));
            rows.push(if ramps { self.handle(Op::Ramp, &[row]) } else { row });
        }
        self.handle(Op::Separable, &rows)
    }

    fn spread(&mut self, channel: u32, polynomial: Polynomial) -> Result<(), Refusal> {
        for (monomial, coefficient) in polynomial {
            if monomial.column.is_some() {
                return Err("its term reads the node that it is summed into");
            }
            let (weights, coefficient) =
                (self.separable(&monomial.factors), self.whole(coefficient));
            self.handle(Op::Spread(channel), &[self.stencil, weights, coefficient]);
        }
        Ok(())
    }

    fn gather(&mut self, polynomial: Polynomial) -> Value {
        let mut total = None;
        for (Monomial { column, factors }, Coefficient { uniform, varying: mut term }) in polynomial
        {
            if let Some(column) = column {
                let weights = self.separable(&factors);
                let moment = self.rewrite.new.push(Inst::new(
                    Op::Moment(column),
                    self.ty,
                    &[self.stencil, weights],
                ));
                term = self.binary(Binary::Mul, term, moment);
            } else {
                for factor in &factors[..self.dimension] {
                    let (values, zero) =
                        (self.values(&factor.atoms, factor.power), self.constant(0.0));
                    let sum = values
                        .into_iter()
                        .fold(zero, |sum, value| self.binary(Binary::Add, sum, value));
                    term = self.binary(Binary::Mul, term, sum);
                }
            }
            total = Some(self.summed(total, Binary::Add, Coefficient { uniform, varying: term }));
        }
        total.map(|total| self.whole(total)).expect("a polynomial has a monomial")
    }
}
