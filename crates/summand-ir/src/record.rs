//! Records the operations on traced values into a kernel.
//!
//! Each thread has one current recording, so that traced values can be plain handles.

use std::cell::RefCell;

use crate::builder::Folded;
use crate::ranges::Ranges;
use crate::{Bits, Inst, Kernel, Op, Type, Value};

/// A kernel as it is recorded, with the arguments of this launch.
#[derive(Default)]
pub struct Recording {
    /// Declarations and instructions.
    pub kernel: Kernel,
    /// The value of each [`Op::Param`].
    pub arguments: Vec<Bits>,
    /// The first reason why this cannot be launched.
    pub error: Option<String>,
    ranges: Option<Ranges>,
}

thread_local! {
    static CURRENT: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// Runs `body`, and returns what it did to traced values.
pub fn record<R>(body: impl FnOnce() -> R) -> (Recording, R) {
    struct Outer(Option<Recording>);
    impl Drop for Outer {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
        }
    }
    let mut recording = Recording::default();
    recording.kernel.insts.reserve(1024);
    recording.arguments.reserve(64);
    let _outer = Outer(CURRENT.replace(Some(recording)));
    let result = body();
    (CURRENT.take().expect("an inner recording restores this one"), result)
}

/// Lends the current recording.
///
/// # Panics
/// Outside [`record`].
pub fn with<R>(action: impl FnOnce(&mut Recording) -> R) -> R {
    CURRENT.with_borrow_mut(|current| {
        action(current.as_mut().expect("a kernel's value was used outside its kernel"))
    })
}

/// Appends an instruction, or finds that it folds away.
pub fn emit(op: Op, ty: Type, operands: &[Value]) -> Value {
    with(|recording| recording.emit(Inst::new(op, ty, operands)))
}

/// Appends a marker or an effect.
pub fn effect(op: Op, operands: &[Value]) {
    emit(op, Type::Void, operands);
}

/// A constant.
pub fn constant(ty: Type, bits: Bits) -> Value {
    with(|recording| recording.kernel.push(Inst::constant(ty, bits)))
}

/// A number that is passed at launch.
pub fn argument(ty: Type, bits: Bits) -> Value {
    with(|recording| {
        recording.arguments.push(bits);
        recording.kernel.push(Inst::new(Op::Param(recording.arguments.len() as u32 - 1), ty, &[]))
    })
}

/// The value of a constant.
pub fn known(value: Value) -> Option<Bits> {
    with(|recording| recording.kernel.constant(value))
}

/// Makes the launch fail with this message.
pub fn fail(message: String) {
    with(|recording| {
        recording.error.get_or_insert(message);
    });
}

/// Runs `body` knowing that `fraction` lies between 0 and 1, which decides its branches.
pub fn assuming_fraction<R>(fraction: Value, body: impl FnOnce() -> R) -> R {
    with(|recording| recording.ranges = Some(Ranges::of_fraction(fraction)));
    let result = body();
    with(|recording| recording.ranges = None);
    result
}

impl Recording {
    #[inline]
    fn emit(&mut self, inst: Inst) -> Value {
        let mut folded = self.kernel.fold(inst);
        if let (Some(ranges), Folded::New(inst)) = (&self.ranges, &folded) {
            folded = ranges.decide(&self.kernel, *inst).unwrap_or(folded);
        }
        match folded {
            Folded::Existing(value) => value,
            Folded::New(inst) => {
                let value = self.kernel.push(inst);
                if let Some(ranges) = &mut self.ranges {
                    ranges.extend(&self.kernel, value);
                }
                value
            }
        }
    }
}
