//! Branches, loops and calls on traced conditions.

use summand_math::{Bool, Leaf, Origin};

use super::{TracedBool, from_host, map_scalars};
use crate::record::{self, effect, emit};
use crate::{Bits, Builtin, Fault, Op, Type, Value};

/// Replaces each scalar of `first` by a function of it and its twin in `second`.
fn merge<V: summand_math::Value>(
    mut first: V,
    mut second: V,
    mut join: impl FnMut(Type, Value, Value) -> Value,
) -> V {
    let mut twins = Vec::new();
    second.visit(&mut |leaf| match leaf {
        Leaf::Traced(handle) => twins.push(u64::from(*handle)),
        Leaf::Host(bits) => twins.push(bits),
    });
    let mut twins = twins.into_iter();
    first.visit(&mut |leaf| match (leaf, twins.next()) {
        (Leaf::Traced(handle), Some(twin)) => {
            let ty = record::with(|recording| recording.kernel[Value(*handle)].ty);
            *handle = join(ty, Value(*handle), Value(twin as u32)).0;
        }
        (Leaf::Host(bits), Some(twin)) if bits == twin => {}
        _ => record::fail(
            "a plain Rust number depends on a condition that is only known inside the kernel; \
             give it the type `S`, `S::Int` or `S::Bool`"
                .into(),
        ),
    });
    first
}

impl Bool for TracedBool {
    fn from_host(value: bool, origin: Origin) -> Self {
        from_host(value.into(), origin)
    }

    fn known(self) -> Option<bool> {
        record::known(self.0).map(Bits::is_true)
    }

    fn select<V: summand_math::Value>(self, if_true: V, if_false: V) -> V {
        merge(if_true, if_false, |ty, a, b| emit(Op::Select, ty, &[self.0, a, b]))
    }

    fn branch<V: summand_math::Value>(
        self,
        if_true: impl FnOnce() -> V,
        if_false: impl FnOnce() -> V,
    ) -> V {
        if let Some(known) = self.known() {
            return known.branch(if_true, if_false);
        }
        if !record::enter_region() {
            return V::blank();
        }
        effect(Op::If, &[self.0]);
        let first = if_true();
        effect(Op::Else, &[]);
        let second = if_false();
        record::leave_region();
        merge(first, second, |ty, a, b| if a == b { a } else { emit(Op::Phi, ty, &[a, b]) })
    }

    fn repeat<V: summand_math::Value>(
        state: V,
        mut test: impl FnMut(V) -> Self,
        mut step: impl FnMut(V) -> V,
    ) -> V {
        if !record::enter_region() {
            return state;
        }
        effect(Op::Loop, &[]);
        let carried = map_scalars(state, |initial, ty| emit(Op::Carry, ty, &[initial]));
        effect(Op::While, &[test(carried).0]);
        merge(carried, step(carried), |_, carry, next| emit(Op::Next, Type::Void, &[carry, next]));
        record::leave_region();
        carried
    }

    fn require(self, fault: summand_math::Fault) {
        let fault = match fault {
            summand_math::Fault::Index => Fault::Index,
            summand_math::Fault::DivisionByZero => Fault::DivisionByZero,
        };
        self.check(fault, &[]);
    }

    fn call<A: summand_math::Value, R: summand_math::Value>(
        name: &'static str,
        arguments: A,
        body: impl FnOnce(A) -> R,
    ) -> R {
        let Some(builtin) = Builtin::from_word(name) else { return body(arguments) };
        effect(Op::Call(builtin), &[]);
        let results = body(map_scalars(arguments, |value, ty| emit(Op::Argument, ty, &[value])));
        let results = map_scalars(results, |value, ty| emit(Op::Result, ty, &[value]));
        effect(Op::End, &[]);
        results
    }
}
