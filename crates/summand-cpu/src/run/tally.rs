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

fn widened(ty: Type, value: Bits) -> Bits {
    if ty == Type::F32 { Bits::real(Type::F64, value.to_f64(ty)) } else { value }
}

impl Addition {
    #[inline]
    pub fn new(table: u32, place: usize, reduce: Reduce, ty: Type, value: Bits) -> Self {
        Self { table: table as usize, place, reduce, ty, wide: widened(ty, value) }
    }

    #[inline]
    fn onto(self, total: Bits) -> Bits {
        match (self.reduce, self.ty.is_real()) {
            (Reduce::Sum, true) => {
                Bits((f64::from_bits(total.0) + f64::from_bits(self.wide.0)).to_bits())
            }
            (reduce, is_real) => {
                reduce.combine(if is_real { Type::F64 } else { self.ty }, total, self.wide)
            }
        }
    }

    pub fn apply(self, tables: &mut [&mut Vec<Bits>]) {
        let scalar = &mut tables[self.table][self.place];
        let total = self.onto(widened(self.ty, *scalar));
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
    #[inline]
    pub fn add(&mut self, addition: Addition) {
        if self.places.len() <= addition.table {
            self.places.resize(addition.table + 1, Vec::new());
        }
        let places = &mut self.places[addition.table];
        if places.len() <= addition.place {
            places.resize(addition.place + 1, 0);
        }
        if let Some(known) = places[addition.place].checked_sub(1) {
            let total = &mut self.additions[known as usize].wide;
            *total = addition.onto(*total);
        } else {
            self.additions.push(addition);
            places[addition.place] = self.additions.len() as u32;
        }
    }

    pub fn take(&mut self) -> Vec<Addition> {
        self.additions.iter().for_each(|addition| self.places[addition.table][addition.place] = 0);
        std::mem::take(&mut self.additions)
    }
}
