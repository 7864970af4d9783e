//! Writes the text form.

use std::fmt::{Display, Formatter, Result};

use crate::{Bits, Cell, Column, Domain, Inst, Kernel, Op, Relation, SetKind, Type};

impl Display for Domain {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Once => write!(f, "once"),
            Self::Items(set) => write!(f, "items {set}"),
            Self::Outside(relation) => write!(f, "outside {relation}"),
        }
    }
}

impl Display for Column {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}.{}", self.set, self.component)
    }
}

impl Display for Cell {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}.{}", self.table, self.component)
    }
}

impl Bits {
    /// The shortest text that reads back as this value of type `ty`.
    pub fn text(self, ty: Type) -> String {
        match ty {
            Type::Bool => self.is_true().to_string(),
            Type::F32 => format!("{:?}", self.to_f64(ty) as f32),
            Type::F64 => format!("{:?}", self.to_f64(ty)),
            _ => self.to_f64(ty).to_string(),
        }
    }
}

/// The operations that are one word and their operands.
pub(super) const PLAIN: [(Op, &str); 17] = [
    (Op::Select, "select"),
    (Op::Remove, "remove"),
    (Op::Only, "only"),
    (Op::If, "if"),
    (Op::Else, "else"),
    (Op::End, "end"),
    (Op::Phi, "phi"),
    (Op::Loop, "loop"),
    (Op::Carry, "carry"),
    (Op::While, "while"),
    (Op::Next, "next"),
    (Op::Argument, "argument"),
    (Op::Result, "result"),
    (Op::Sum, "sum"),
    (Op::Row, "row"),
    (Op::Ramp, "ramp"),
    (Op::Separable, "separable"),
];

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.op {
            Op::Const(bits) => write!(f, "const {}", Bits(bits).text(self.ty)),
            Op::Param(n) => write!(f, "param {n}"),
            Op::Unary(op) => f.write_str(op.word()),
            Op::Binary(op) => f.write_str(op.word()),
            Op::Load(column) => write!(f, "load {column}"),
            Op::Store(column) => write!(f, "store {column}"),
            Op::LoadAt(column) => write!(f, "load_at {column}"),
            Op::Index(axis) => write!(f, "index {axis}"),
            Op::Fetch(cell) => write!(f, "fetch {cell}"),
            Op::Accumulate(cell, reduce) => write!(f, "accumulate {cell} {}", reduce.word()),
            Op::Check(fault) => write!(f, "check {}", fault.word()),
            Op::Phase(domain) => write!(f, "phase {domain}"),
            Op::Lazy(domain) => write!(f, "lazy {domain}"),
            Op::Call(builtin) => write!(f, "call {}", builtin.word()),
            Op::Stencil(relation) => write!(f, "stencil {relation}"),
            Op::Step(axis) => write!(f, "step {axis}"),
            Op::Tap(axis, step) => write!(f, "tap {axis} {step}"),
            Op::Term(reduce) => write!(f, "term {}", reduce.word()),
            Op::Deposit(channel) => write!(f, "deposit {channel}"),
            Op::Received(channel) => write!(f, "received {channel}"),
            Op::Reach(column, reach) => write!(f, "reach {column} {}", reach.word()),
            Op::Moment(column) => write!(f, "moment {column}"),
            Op::Spread(channel) => write!(f, "spread {channel}"),
            op => PLAIN
                .iter()
                .filter(|plain| plain.0 == op)
                .try_for_each(|plain| f.write_str(plain.1)),
        }?;
        self.operands().iter().try_for_each(|operand| write!(f, " v{}", operand.0))
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let words =
            |types: &[Type]| types.iter().flat_map(|ty| [" ", ty.word()]).collect::<String>();
        for set in &self.sets {
            let kind = match set.kind {
                SetKind::Particles => "particles".into(),
                SetKind::Grid { dimension, block } => format!("grid {dimension} {block}"),
            };
            writeln!(f, "set {kind}{}", words(&set.components))?;
        }
        for table in &self.tables {
            let kind = table.temporary.map_or("given", |reduce| reduce.word());
            writeln!(f, "table {kind}{}", words(&table.components))?;
        }
        for Relation::Stencil { particles, grid, width, position, anchor } in &self.relations {
            writeln!(f, "relation {particles} {grid} {width} {position} {anchor}")?;
        }
        for channel in &self.channels {
            writeln!(f, "channel {} {}", channel.reduce.word(), channel.ty.word())?;
        }
        let mut depth = 1usize;
        for (value, inst) in self.walk(0..self.insts.len()) {
            depth -= usize::from(inst.op == Op::End && depth > 1);
            let outdented = inst.op.phase().is_some() || inst.op == Op::Else;
            write!(f, "{}", "  ".repeat(depth - usize::from(outdented)))?;
            if inst.ty != Type::Void || inst.op.is_pure() {
                write!(f, "v{}: {} = ", value.0, inst.ty.word())?;
            }
            writeln!(f, "{inst}")?;
            depth += usize::from(inst.op.opens_region());
        }
        Ok(())
    }
}
