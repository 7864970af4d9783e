//! Adds up what a task, and then a phase, accumulates into tables.

use summand_ir::{Bits, Cell, Kernel, Reduce, Type};

/// The place of a scalar in its table, if the index is inside it.
#[inline]
pub fn place(kernel: &Kernel, table: &[Bits], cell: Cell, index: Bits) -> Option<usize> {
    let stride = kernel.tables[cell.table as usize].components.len();
    let place = usize::try_from(index.0 as i32).ok()? * stride + cell.component as usize;
    (place < table.len()).then_some(place)
}

/// A term for one scalar of a table. Reals are held as `f64`, so that long sums keep their digits.
#[derive(Clone, Copy)]
pub struct Addition {
    table: usize,
    place: usize,
    reduce: Reduce,
    ty: Type,
    wide: Bits,
}

#[inline(always)]
fn widened(ty: Type, value: Bits) -> Bits {
    if ty == Type::F32 { Bits::real(Type::F64, value.to_f64(ty)) } else { value }
}

#[inline(always)]
fn combine(reduce: Reduce, ty: Type, total: Bits, wide: Bits) -> Bits {
    match (reduce, ty.is_real()) {
        (Reduce::Sum, true) => Bits((f64::from_bits(total.0) + f64::from_bits(wide.0)).to_bits()),
        (_, is_real) => reduce.combine(if is_real { Type::F64 } else { ty }, total, wide),
    }
}

impl Addition {
    pub fn apply(self, tables: &mut [&mut Vec<Bits>]) {
        let scalar = &mut tables[self.table][self.place];
        let total = combine(self.reduce, self.ty, widened(self.ty, *scalar), self.wide);
        *scalar = if self.ty == Type::F32 {
            Bits::real(Type::F32, total.to_f64(Type::F64))
        } else {
            total
        };
    }
}

/// One addition for each scalar that has had any.
#[derive(Default)]
pub struct Tally {
    additions: Vec<Addition>,
    /// For each scalar of each table, one more than its place in the list, or zero.
    places: Vec<Vec<u32>>,
}

impl Tally {
    /// Adds terms at their places in a table of `size` scalars.
    #[inline]
    pub fn add(
        &mut self,
        table: u32,
        size: usize,
        reduce: Reduce,
        ty: Type,
        terms: impl Iterator<Item = (usize, Bits)>,
    ) {
        let table = table as usize;
        self.cover(table, size);
        terms.for_each(|(place, term)| {
            self.enter(Addition { table, place, reduce, ty, wide: widened(ty, term) })
        });
    }

    /// Adds what another tally held.
    pub fn merge(&mut self, additions: &[Addition]) {
        for &addition in additions {
            self.cover(addition.table, addition.place + 1);
            self.enter(addition);
        }
    }

    fn cover(&mut self, table: usize, size: usize) {
        self.places.resize(self.places.len().max(table + 1), Vec::new());
        let places = &mut self.places[table];
        places.resize(places.len().max(size), 0);
    }

    #[inline(always)]
    fn enter(&mut self, addition: Addition) {
        let known = &mut self.places[addition.table][addition.place];
        if let Some(total) = self.additions.get_mut((*known as usize).wrapping_sub(1)) {
            total.wide = combine(addition.reduce, addition.ty, total.wide, addition.wide);
        } else {
            self.additions.push(addition);
            *known = self.additions.len() as u32;
        }
    }

    pub fn take(&mut self) -> Vec<Addition> {
        self.additions.iter().for_each(|addition| self.places[addition.table][addition.place] = 0);
        std::mem::take(&mut self.additions)
    }
}
