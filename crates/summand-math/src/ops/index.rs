//! Subscripts that may be known only when a kernel runs.

use crate::{Bool, Fault, Int, Matrix, Tensor3, Tensor4, Value, Vector};

/// A container that [`index`] reads.
#[diagnostic::on_unimplemented(
    message = "cannot index a `{Self}` by a `{K}`",
    note = "vectors and arrays take one integer; a matrix takes one for a row, or two for an entry"
)]
pub trait Index<K> {
    /// What the container holds.
    type Item;

    /// `self[key]`.
    fn item(self, key: K) -> Self::Item;
}

/// A container that [`with_index`] updates.
#[diagnostic::on_unimplemented(message = "cannot assign to part of a `{Self}` indexed by a `{K}`")]
pub trait WithIndex<K>: Index<K> {
    /// `self` after `self[key] = item`.
    fn with_item(self, key: K, item: Self::Item) -> Self;
}

/// `container[key]`. A key out of range is a [`Fault::Index`].
pub fn index<C: Index<K, Item = Item>, K, Item>(container: C, key: K) -> Item {
    container.item(key)
}

/// `container` after `container[key] = item`. A key out of range is a [`Fault::Index`].
pub fn with_index<C: WithIndex<K>, K>(container: C, key: K, item: C::Item) -> C {
    container.with_item(key, item)
}

/// The position if it is known to be in range. Otherwise checks it at run time.
fn resolve<K: Int>(key: K, length: usize) -> Option<usize> {
    let known = key.known().and_then(|key| usize::try_from(key).ok()).filter(|&key| key < length);
    if known.is_none() {
        (K::whole(0).less_or_equal(key) & key.less(K::whole(length as i64))).require(Fault::Index);
    }
    known
}

fn pick<K: Int, V: Value>(key: K, position: usize, if_there: V, otherwise: V) -> V {
    key.equal(K::whole(position as i64)).select(if_there, otherwise)
}

#[diagnostic::do_not_recommend]
impl<V: Value, K: Int, const N: usize> Index<K> for [V; N] {
    type Item = V;

    fn item(self, key: K) -> V {
        if let Some(position) = resolve(key, N) {
            return self[position];
        }
        let first = self.first().copied().unwrap_or_else(V::blank);
        (1..N).fold(first, |so_far, position| pick(key, position, self[position], so_far))
    }
}

#[diagnostic::do_not_recommend]
impl<V: Value, K: Int, const N: usize> WithIndex<K> for [V; N] {
    fn with_item(mut self, key: K, item: V) -> Self {
        if let Some(position) = resolve(key, N) {
            self[position] = item;
            return self;
        }
        std::array::from_fn(|position| pick(key, position, item, self[position]))
    }
}

#[diagnostic::do_not_recommend]
impl<S: Value, K: Int, const R: usize, const C: usize> Index<K> for Matrix<S, R, C> {
    type Item = Vector<S, C>;

    fn item(self, row: K) -> Self::Item {
        Vector(self.0.item(row))
    }
}

#[diagnostic::do_not_recommend]
impl<S: Value, K: Int, const R: usize, const C: usize> WithIndex<K> for Matrix<S, R, C> {
    fn with_item(self, row: K, item: Vector<S, C>) -> Self {
        Self(self.0.with_item(row, item.0))
    }
}

macro_rules! replace {
    ($items:expr, $item:ident; $last:ident) => { $items.with_item($last, $item) };
    ($items:expr, $item:ident; $first:ident $($rest:ident)+) => {{
        let items = $items;
        items.with_item($first, replace!(items.item($first), $item; $($rest)+))
    }};
}

macro_rules! entries {
    ($name:ident<$($size:ident),+>[$pattern:tt: $key:ty] where $($at:ident: $int:ident),+) => {
        #[diagnostic::do_not_recommend]
        impl<S: Value, $($int: Int,)+ $(const $size: usize),+> Index<$key>
            for $name<S, $($size),+>
        {
            type Item = S;

            fn item(self, $pattern: $key) -> S {
                self.0$(.item($at))+
            }
        }

        #[diagnostic::do_not_recommend]
        impl<S: Value, $($int: Int,)+ $(const $size: usize),+> WithIndex<$key>
            for $name<S, $($size),+>
        {
            fn with_item(self, $pattern: $key, item: S) -> Self {
                Self(replace!(self.0, item; $($at)+))
            }
        }
    };
}
entries!(Vector<D>[i: I] where i: I);
entries!(Matrix<R, C>[(i, j): (I, J)] where i: I, j: J);
entries!(Tensor3<D>[(i, j, k): (I, J, K)] where i: I, j: J, k: K);
entries!(Tensor4<D>[(i, j, k, l): (I, J, K, L)] where i: I, j: J, k: K, l: L);
