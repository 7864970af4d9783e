//! Records the operations on traced values into a kernel.
//!
//! Each thread has one current recording, so that traced values can be plain handles.

use std::cell::RefCell;
use std::ops::Range;

use crate::builder::Folded;
use crate::ranges::Ranges;
use crate::{Binary, Bits, Inst, Kernel, Op, Type, Value};

/// The most branches and loops inside one another.
const MAX_DEPTH: usize = 200;

/// The most instructions of a kernel, with its functions inlined and its short loops unrolled.
const MAX_INSTRUCTIONS: usize = 1_000_000;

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
    /// The branches and loops that are open.
    depth: usize,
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
    if with(|recording| recording.kernel.insts.len()) > MAX_INSTRUCTIONS {
        fail(format!(
            "it has more than {MAX_INSTRUCTIONS} operations; write short loops as `while`"
        ));
    }
    (CURRENT.take().expect("an inner recording restores this one"), result)
}

/// Lends the current recording.
///
/// # Panics
/// Outside [`record`].
#[inline]
pub fn with<R>(action: impl FnOnce(&mut Recording) -> R) -> R {
    CURRENT.with_borrow_mut(|current| {
        action(current.as_mut().expect("a kernel's value was used outside its kernel"))
    })
}

/// Appends an instruction, or finds that it folds away.
#[inline]
pub fn emit(op: Op, ty: Type, operands: &[Value]) -> Value {
    let inst = Inst::new(op, ty, operands);
    match (op, inst.args) {
        (Op::Binary(op), [a, b, _]) => binary(op, ty, a, b),
        (Op::Unary(_) | Op::Select, _) => with(|recording| recording.emit(inst)),
        _ => with(move |recording| recording.kernel.push(inst)),
    }
}

/// Most of a recording. With everything inlined the instruction stays in registers, which makes
/// tracing twice as fast.
fn binary(op: Binary, ty: Type, a: Value, b: Value) -> Value {
    with(move |recording| recording.emit(Inst::new(Op::Binary(op), ty, &[a, b])))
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

/// Whether a branch or a loop may be recorded. After an error none is, which ends any recursion.
pub(crate) fn enter_region() -> bool {
    if with(|recording| recording.depth) == MAX_DEPTH {
        fail(format!(
            "its branches and loops nest more than {MAX_DEPTH} deep; do functions call each other?"
        ));
    }
    with(|recording| {
        recording.depth += usize::from(recording.error.is_none());
        recording.error.is_none()
    })
}

/// Ends a branch or a loop.
pub(crate) fn leave_region() {
    with(|recording| recording.depth -= 1);
    effect(Op::End, &[]);
}

/// Recorded instructions that compute something from one value.
pub struct Function {
    input: Value,
    body: Range<u32>,
}

/// Runs `body` knowing that `fraction` lies between 0 and 1, which decides its branches.
pub fn function_of_fraction(fraction: Value, body: impl FnOnce()) -> Function {
    let mark = |ranges| {
        with(|recording| {
            recording.ranges = ranges;
            recording.kernel.insts.len() as u32
        })
    };
    let start = mark(Some(Ranges::of_fraction(fraction)));
    body();
    Function { input: fraction, body: start..mark(None) }
}

/// Records a function again on another input. The result maps its values to their copies.
pub fn repeat(function: &Function, input: Value) -> impl Fn(Value) -> Value + Copy {
    with(|recording| {
        let insts = &mut recording.kernel.insts;
        let (first, distance) = (insts.len(), insts.len() as u32 - function.body.start);
        let copy = move |value: Value| match value {
            _ if value == function.input => input,
            Value(at) if function.body.contains(&at) => Value(at + distance),
            _ => value,
        };
        insts.extend_from_within(function.body.start as usize..function.body.end as usize);
        insts[first..].iter_mut().flat_map(|inst| &mut inst.args).for_each(|arg| *arg = copy(*arg));
        copy
    })
}

impl Recording {
    #[inline(always)]
    fn emit(&mut self, inst: Inst) -> Value {
        let mut folded = self.kernel.fold(inst);
        if let (Some(ranges), Folded::New(inst)) = (&self.ranges, &folded) {
            let (inst, kernel) = (*inst, &mut self.kernel);
            folded = ranges
                .decide(kernel, inst)
                .or_else(|| ranges.shorten(kernel, inst))
                .unwrap_or(folded);
        }
        match folded {
            Folded::Existing(value) => value,
            Folded::New(inst) => {
                let value = self.kernel.push(inst);
                if let Some(ranges) = &mut self.ranges {
                    ranges.extend(&self.kernel, value, inst);
                }
                value
            }
        }
    }
}
