//! Tables and earlier results inside a kernel.

use std::marker::PhantomData;
use std::sync::Arc;

use summand_ir::record::{self, effect, emit};
use summand_ir::{Cell, Fault, Op, Reduce, Traced, TracedInt, TracedScalar, Type};
use summand_math::{Int, Lift, Number, Origin, Value, ops};

use super::{BINDINGS, Bindings, Stage, each_scalar};
use crate::table::SharedTable;
use crate::{Field, Float, Reduced, Table};

type Integer = TracedInt<i32>;

/// A [`Table`] that a kernel of precision `P` has captured.
#[derive(Clone, Copy)]
pub struct TableView<T, P> {
    table: u32,
    len: Integer,
    entries: PhantomData<(T, P)>,
}

impl<T: Stage<P>, P: Float> TableView<T, P> {
    /// `table[index]`.
    pub fn entry(self, index: impl Int) -> T::Staged {
        T::stage(&mut fetcher(self.table, self.checked(index)))
    }

    /// `table[index] += value`. It shows after the statement.
    pub fn add(self, index: impl Int, value: T::Staged) {
        accumulate(self.table, self.checked(index), Reduce::Sum, value);
    }

    /// An entry that adds nothing, for a sum into one part of it.
    pub fn zero(self) -> T::Staged {
        Value::blank()
    }

    fn checked(self, index: impl Int) -> Integer {
        let index: Integer = index.cast();
        let inside = Integer::whole(0).less_or_equal(index) & index.less(self.len);
        inside.check(Fault::TableIndex, &[index.value()]);
        index
    }
}

#[diagnostic::do_not_recommend]
impl<T: Stage<P>, P: Float, K: Int> ops::Index<K> for TableView<T, P> {
    type Item = T::Staged;

    fn item(self, key: K) -> T::Staged {
        self.entry(key)
    }
}

impl<T: Field> Table<T> {
    pub(super) fn declare<P: Float>(&self) -> u32
    where
        T: Stage<P>,
    {
        BINDINGS.with_borrow_mut(|bindings| {
            let is_this = |bound: &Option<SharedTable>| {
                bound.as_ref().is_some_and(|store| Arc::ptr_eq(store, &self.store))
            };
            bindings.tables.iter().position(is_this).map(|place| place as u32).unwrap_or_else(
                || {
                    bindings.run_on(&self.device);
                    let mut components = Vec::with_capacity(T::LEN);
                    T::stage(&mut |ty| {
                        components.push(ty);
                        summand_ir::Value::NONE
                    });
                    bindings.declare_table(
                        Some(self.store.clone()),
                        summand_ir::Table { components, temporary: None },
                    )
                },
            )
        })
    }
}

impl Bindings {
    fn declare_table(&mut self, store: Option<SharedTable>, table: summand_ir::Table) -> u32 {
        record::with(|recording| recording.kernel.tables.push(table));
        self.tables.push(store);
        self.tables.len() as u32 - 1
    }
}

impl<T: Stage<P>, P: Float> Lift<Traced<P>> for Table<T> {
    type Lifted = TableView<T, P>;

    fn lift(&self, _: Origin) -> TableView<T, P> {
        let len = Integer::from_host(self.len() as i128, Origin::Argument);
        TableView { table: self.declare::<P>(), len, entries: PhantomData }
    }
}

impl<T: Stage<P>, P: Float> Lift<Traced<P>> for Reduced<T> {
    type Lifted = T::Staged;

    fn lift(&self, _: Origin) -> T::Staged {
        T::stage(&mut fetcher(self.0.declare::<P>(), first_entry()))
    }
}

pub(super) fn declare_temporary(components: Vec<Type>, reduce: Reduce) -> u32 {
    let table = summand_ir::Table { components, temporary: Some(reduce) };
    BINDINGS.with_borrow_mut(|bindings| bindings.declare_table(None, table))
}

pub(super) fn first_entry() -> Integer {
    Integer::whole(0)
}

/// Reads the scalars of an entry, one a call.
pub(super) fn fetcher(table: u32, index: Integer) -> impl FnMut(Type) -> summand_ir::Value {
    let mut component = 0;
    move |ty| {
        component += 1;
        emit(Op::Fetch(Cell { table, component: component - 1 }), ty, &[index.value()])
    }
}

pub(super) fn accumulate<V: Value>(table: u32, index: Integer, reduce: Reduce, value: V) {
    each_scalar(value, |component, scalar| {
        effect(Op::Accumulate(Cell { table, component }, reduce), &[index.value(), scalar]);
    });
}
