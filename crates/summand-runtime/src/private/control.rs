//! Conditions and counted loops in a body.

use summand_math::{Bool, Int, Real, Value, ops};

use crate::staging::Ambient;

impl<S: Real> Ambient<S> {
    /// Demands a truth value, so that anything else is one error.
    pub fn condition<B: Condition>(self, condition: B) -> B::Checked {
        condition.checked()
    }
}

/// What `if`, `while`, `where`, `&&` and `||` take.
#[diagnostic::on_unimplemented(
    message = "a condition must be true or false, but this is a `{Self}`",
    note = "compare it with something, as in `m[i] > 0.0`"
)]
pub trait Condition {
    /// `Self`.
    type Checked: Bool;

    /// `self`.
    fn checked(self) -> Self::Checked;
}

#[diagnostic::do_not_recommend]
impl<B: Bool> Condition for B {
    type Checked = B;

    fn checked(self) -> B {
        self
    }
}

/// `left && right`, where `right` cannot fault.
pub fn both<B: Condition>(left: B, right: B) -> B::Checked {
    left.checked() & right.checked()
}

/// `left || right`, where `right` cannot fault.
pub fn either<B: Condition>(left: B, right: B) -> B::Checked {
    left.checked() | right.checked()
}

/// The range of a `for` loop.
#[derive(Clone, Copy)]
pub struct Rounds<K> {
    start: K,
    bound: K,
    inclusive: bool,
    reversed: bool,
}

/// What `for` counts with.
#[diagnostic::on_unimplemented(
    message = "`for` counts with integers, but this is a `{Self}`",
    note = "convert it with `as i32`, or use `while`"
)]
pub trait Counter<Kind> {
    /// `Self`.
    type Output;

    /// `self`.
    fn int(self) -> Self::Output;
}

#[diagnostic::do_not_recommend]
impl<K: Int> Counter<()> for K {
    type Output = K;

    fn int(self) -> K {
        self
    }
}
or_give_up!([] Counter<>::int());

/// `start..end`, or `start..=end`, perhaps backwards.
pub fn rounds<K: Counter<Kind>, Kind>(
    start: K,
    end: K,
    inclusive: bool,
    reversed: bool,
) -> Rounds<K::Output> {
    Rounds { start: start.int(), bound: end.int(), inclusive, reversed }
}

impl<K: Int> Rounds<K> {
    fn end(self) -> K {
        // The greatest integer has no successor, and wrapping would skip the whole loop.
        if self.inclusive { self.bound.larger(self.bound.plus(K::whole(1))) } else { self.bound }
    }

    fn counter(self, k: K) -> K {
        if self.reversed { self.end().minus(K::whole(1)).minus(k.minus(self.start)) } else { k }
    }

    /// Runs every round.
    pub fn run<V: Value>(self, state: V, mut body: impl FnMut(K, V) -> V) -> V {
        ops::for_range(self.start, self.end(), state, |k, state| body(self.counter(k), state))
    }

    /// Runs rounds until the state is `stopped`.
    pub fn run_until<V: Value>(
        self,
        state: V,
        stopped: impl Fn(V) -> K::Bool,
        mut body: impl FnMut(K, V) -> V,
    ) -> V {
        let round = |k, state| body(self.counter(k), state);
        ops::for_range_until(self.start, self.end(), state, stopped, round)
    }
}
