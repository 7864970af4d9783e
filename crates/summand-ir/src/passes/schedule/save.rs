//! Scratch storage, and the saving of values that would be overwritten before they are read.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::passes::{PassError, Rewrite};
use crate::{Bits, Cell, Column, Domain, Inst, Kernel, Op, Reduce, Relation, Table, Type, Value};

/// A place for one value of each item of a domain.
#[derive(Clone, Copy)]
pub(super) enum Scratch {
    Column(Column),
    Cell(Cell),
}

impl Scratch {
    pub fn new(kernel: &mut Kernel, domain: Domain, ty: Type) -> Self {
        match kernel.set_of(domain) {
            Some(set) => Self::Column(kernel.add_column(set, ty)),
            None => {
                kernel.tables.push(Table { components: vec![ty], temporary: Some(Reduce::Sum) });
                Self::Cell(Cell { table: kernel.tables.len() as u32 - 1, component: 0 })
            }
        }
    }

    pub fn write(self, kernel: &mut Kernel, value: Value) {
        let inst = match self {
            Self::Column(column) => Inst::void(Op::Store(column), &[value]),
            Self::Cell(cell) => {
                Inst::void(Op::Accumulate(cell, Reduce::Sum), &[zero(kernel), value])
            }
        };
        kernel.push(inst);
    }

    pub fn read(self, kernel: &mut Kernel, ty: Type) -> Inst {
        match self {
            Self::Column(column) => Inst::new(Op::Load(column), ty, &[]),
            Self::Cell(cell) => Inst::new(Op::Fetch(cell), ty, &[zero(kernel)]),
        }
    }
}

fn zero(kernel: &mut Kernel) -> Value {
    kernel.push(Inst::constant(Type::I32, Bits(0)))
}

/// Makes a statement that writes a column read other nodes from a copy of it.
pub(super) fn snapshot_neighbours(kernel: &Kernel) -> Kernel {
    let mut rewrite = Rewrite::new(kernel);
    for (domain, range) in kernel.phases() {
        let insts = &kernel.insts[range.clone()];
        let mut copies = BTreeMap::new();
        for inst in insts {
            let Op::LoadAt(column) = inst.op else { continue };
            if copies.contains_key(&column)
                || !insts.iter().any(|inst| inst.op == Op::Store(column))
            {
                continue;
            }
            let copy = rewrite.new.add_column(column.set, inst.ty);
            rewrite.new.push(Inst::void(Op::Phase(domain), &[]));
            let value = rewrite.new.push(Inst::new(Op::Load(column), inst.ty, &[]));
            Scratch::Column(copy).write(&mut rewrite.new, value);
            copies.insert(column, copy);
        }
        for (value, inst) in kernel.walk(range) {
            let op = match inst.op {
                Op::LoadAt(column) => Op::LoadAt(*copies.get(&column).unwrap_or(&column)),
                op => op,
            };
            rewrite.replace(value, Inst { op, ..rewrite.translated(value) });
        }
    }
    rewrite.new
}

/// Runs the lazy statement in `lazy` where it stands to save its reads, and has it use those.
pub(super) fn save_reads(kernel: &Kernel, lazy: Range<usize>) -> Result<Kernel, PassError> {
    let domain = kernel.insts[lazy.start].op.phase().expect("a statement starts with its marker");
    let mut rewrite = Rewrite::new(kernel);
    rewrite.copy_all(0..lazy.start);
    rewrite.new.push(Inst::void(Op::Phase(domain), &[]));
    if domain == Domain::Once {
        // With a single item, saving the results is as cheap, and works for loops too.
        rewrite.copy_all(lazy.start + 1..kernel.insts.len());
        return Ok(rewrite.new);
    }
    let (mut saved, mut open) = (BTreeMap::new(), Vec::new());
    for (value, inst) in kernel.walk(lazy.start + 1..lazy.end) {
        match inst.op {
            // These are for the items that pass the filter, in the copies.
            Op::Stencil(_) | Op::Check(_) => continue,
            Op::End => drop(open.pop()),
            op if op.opens_region() => open.push(op),
            _ => {}
        }
        let copy = rewrite.copy(value);
        let needs_saving = match inst.op {
            // A node that becomes active later would find zero in a copy.
            Op::Fetch(cell) => kernel.insts[lazy.end..]
                .iter()
                .any(|later| matches!(later.op, Op::Accumulate(to, _) if to.table == cell.table)),
            op => matches!(op, Op::Load(_) | Op::LoadAt(_)),
        };
        if needs_saving {
            if open.contains(&Op::Loop) {
                return Err(PassError::Refused(
                    "a loop in a header or in a node's local reads what the kernel overwrites; \
                     store its result in a field first",
                ));
            }
            let scratch = Scratch::new(&mut rewrite.new, domain, inst.ty);
            scratch.write(&mut rewrite.new, copy);
            saved.insert(value, scratch);
        }
    }
    for (value, inst) in kernel.walk(lazy.clone()) {
        if let (Op::Stencil(relation), Some(Scratch::Column(first))) =
            (inst.op, saved.values().next())
        {
            let Relation::Stencil { anchor, .. } = &mut rewrite.new.relations[relation as usize];
            *anchor = first.component;
        }
        let inst = match saved.get(&value) {
            Some(scratch) => scratch.read(&mut rewrite.new, inst.ty),
            None => rewrite.translated(value),
        };
        rewrite.replace(value, inst);
    }
    rewrite.copy_all(lazy.end..kernel.insts.len());
    Ok(rewrite.new)
}
