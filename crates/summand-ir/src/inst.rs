//! Instructions and their operands.

/// Declares a fieldless enum together with its words in the text form.
macro_rules! worded {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident $word:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $(#[doc = concat!("`", $word, "`.")] $(#[$about])* $variant,)* }

        impl $name {
            /// The word for this in the text form.
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            /// The inverse of [`Self::word`].
            pub fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

worded! {
    /// The type of a value.
    Type {
        /// The type of markers, effects and handles.
        Void "void"
        Bool "bool" I32 "i32" U32 "u32" F32 "f32" F64 "f64"
    }
}

impl Type {
    /// Whether this is `f32` or `f64`.
    pub fn is_real(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is `i32` or `u32`.
    pub fn is_int(self) -> bool {
        matches!(self, Self::I32 | Self::U32)
    }

    /// The bytes that a back end stores for one value.
    pub fn size(self) -> usize {
        if self == Self::F64 { 8 } else { 4 }
    }
}

worded! {
    /// A pure function of one value. Each does what the method of `Real` or `Exponents` does.
    Unary {
        Neg "neg" Abs "abs" Not "not" Sqrt "sqrt"
        Floor "floor" Ceil "ceil" Trunc "trunc" Round "round"
        Exp "exp" Ln "ln" Sin "sin" Cos "cos" Tanh "tanh"
        PowerOfTwo "power_of_two" Exponent "exponent" Mantissa "mantissa"
        /// Converts between number types as `as` does.
        Cast "cast"
    }
}

worded! {
    /// A pure function of two values of one type. Integers wrap, and give 0 when divided by 0.
    Binary {
        Add "add" Sub "sub" Mul "mul" Div "div"
        /// Integers only.
        Rem "rem"
        /// The first operand, unless the second is less.
        Min "min"
        /// The first operand, unless the second is greater.
        Max "max"
        Pow "pow" Atan2 "atan2" CopySign "copysign"
        And "and" Or "or" Xor "xor" Shl "shl" Shr "shr"
        Less "lt" LessOrEqual "le" Equal "eq"
    }
}

impl Binary {
    /// Whether the result is a truth value.
    pub fn compares(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual | Self::Equal)
    }

    /// Whether the operands may be swapped.
    pub fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::Equal)
    }
}

worded! {
    /// How the terms of a sum combine. A NaN term makes the result NaN.
    Reduce {
        /// On truth values, whether any is true.
        Sum "sum"
        Min "min" Max "max"
    }
}

worded! {
    /// Why a [`Op::Check`] fails.
    Fault {
        /// An index lies outside a tensor or an array.
        Index "index"
        DivisionByZero "division_by_zero"
        /// An index lies outside a table.
        TableIndex "table_index"
        /// A particle is outside the mesh or not finite.
        Escaped "escaped"
        /// A particle is larger than its basis allows.
        Oversize "oversize"
    }
}

worded! {
    /// How a statement changes the nodes that a column keeps active.
    Reach {
        /// They become the nodes that the previous phase's stencils covered, if any.
        Replace "replace"
        /// Those nodes join them.
        Extend "extend"
        /// They stay for now, but the column is overwritten, so the next extension replaces them.
        Expire "expire"
    }
}

worded! {
    /// A function that the compiler may treat as a whole.
    Builtin { Svd "svd" Polar "polar" SymEigen "sym_eigen" }
}

/// The result of the instruction at this position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    /// An absent operand.
    pub const NONE: Self = Self(u32::MAX);

    /// The position in the kernel's list.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One scalar component of the items of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Column {
    /// An index into the kernel's sets.
    pub set: u32,
    /// An index into that set's components.
    pub component: u32,
}

/// One scalar component of the entries of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell {
    /// An index into the kernel's tables.
    pub table: u32,
    /// An index into that table's components.
    pub component: u32,
}

/// What a phase runs over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// A single item that has no fields.
    Once,
    /// The particles or the active nodes of this set.
    Items(u32),
    /// The particles that are outside the mesh of this relation, or not finite.
    Outside(u32),
}

/// What an instruction does. Operands are given in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant, by its bits.
    Const(u64),
    /// An argument of the launch.
    Param(u32),
    /// `(a)`
    Unary(Unary),
    /// `(a, b)`
    Binary(Binary),
    /// `(condition, if_true, if_false)`
    Select,

    /// Reads the item, or inside a sum either member of the pair. An inactive node reads as zero.
    Load(Column),
    /// `(value)` writes the item.
    Store(Column),
    /// `(index…)` reads any node. One that is inactive or beyond the halo reads as zero.
    LoadAt(Column),
    /// The index along this axis of the item's node, or of the pair's.
    Index(u8),
    /// `(index)` reads a table, or gives zero outside it.
    Fetch(Cell),
    /// `(index, value)` reduces into a table, or does nothing outside it.
    Accumulate(Cell, Reduce),
    /// `(condition, detail?)` fails the launch at the end of the phase unless the condition holds.
    /// An item that has failed passes no [`Op::While`], since its values no longer mean anything.
    Check(Fault),
    /// Removes the particle at the end of the phase.
    Remove,

    /// Starts a phase.
    Phase(Domain),
    /// Starts a phase without effects, which `schedule` copies to wherever its values are used.
    Lazy(Domain),
    /// `(condition)` ends the phase for the items that fail it.
    Only,
    /// `(condition)` opens a region that holds one [`Op::Else`].
    If,
    /// Separates the arms of an [`Op::If`].
    Else,
    /// Closes a region.
    End,
    /// `(if_true, if_false)` follows the end of an [`Op::If`], and is the value from the arm taken.
    Phi,
    /// Opens a region: carries, the test, one [`Op::While`], the body, and the nexts.
    Loop,
    /// `(initial)` is a variable of a loop. It stays in scope after the loop, with its last value.
    Carry,
    /// `(condition)` leaves the loop unless the condition holds.
    While,
    /// `(carry, value)` sets a variable for the next round. All nexts act at once.
    Next,
    /// Opens a region that is the body of this built-in function. Derivative rules and
    /// precompiled code attach to it. It hides no values.
    Call(Builtin),
    /// `(value)` marks an argument of the enclosing call.
    Argument,
    /// `(value)` marks a result of the enclosing call.
    Result,

    /// `(first…)` is the particle's stencil in this relation, by its first node as whole reals.
    Stencil(u32),
    /// `(stencil)` opens a region that runs for each node of the stencil.
    Sum,
    /// The pair's distance from the first node along this axis, as a whole real.
    Step(u8),
    /// `(value, rest)` is `value` if the step along the axis is this number, and else `rest`.
    Tap(u8, u8),
    /// `(value)` is, after the region, the reduction of the value over the stencil.
    Term(Reduce),
    /// `(value)` reduces into this channel of the pair's node.
    Deposit(u32),
    /// What the previous phase deposited into this channel.
    Received(u32),
    /// Changes which nodes this column keeps active. It acts before the phase's items are chosen.
    Reach(Column, Reach),

    /// `(value, rest?)` is a list with one value for each step along an axis.
    Row,
    /// `(row)` is the row with each value multiplied by its step. It has two or more.
    Ramp,
    /// `(row…)` is the product of one row for each axis.
    Separable,
    /// `(stencil, separable)` is the sum over the stencil of the weights times this column.
    Moment(Column),
    /// `(stencil, separable, value)` deposits the weights times the value over the stencil.
    Spread(u32),
}

impl Op {
    /// Whether the result depends on the operands alone, so that it may be computed anywhere.
    pub fn is_pure(self) -> bool {
        matches!(
            self,
            Self::Const(_)
                | Self::Param(_)
                | Self::Unary(_)
                | Self::Binary(_)
                | Self::Select
                | Self::Stencil(_)
                | Self::Row
                | Self::Ramp
                | Self::Separable
        )
    }

    /// Whether the instruction matters even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        matches!(
            self,
            Self::Store(_)
                | Self::Accumulate(..)
                | Self::Check(_)
                | Self::Remove
                | Self::Deposit(_)
                | Self::Spread(_)
                | Self::Reach(..)
        )
    }

    /// Whether a matching [`Op::End`] follows.
    pub fn opens_region(self) -> bool {
        matches!(self, Self::If | Self::Loop | Self::Sum | Self::Call(_))
    }

    /// The domain of the phase that this starts.
    pub fn phase(self) -> Option<Domain> {
        match self {
            Self::Phase(domain) | Self::Lazy(domain) => Some(domain),
            _ => None,
        }
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// Its operands, padded with [`Value::NONE`].
    pub args: [Value; 3],
}

impl Inst {
    /// An instruction with up to three operands.
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        let args = std::array::from_fn(|n| operands.get(n).copied().unwrap_or(Value::NONE));
        Self { op, ty, args }
    }

    /// An instruction without a result.
    #[inline]
    pub fn void(op: Op, operands: &[Value]) -> Self {
        Self::new(op, Type::Void, operands)
    }

    /// Whether this computes a scalar from its operands alone.
    pub fn is_arithmetic(&self) -> bool {
        self.op.is_pure() && self.ty != Type::Void
    }

    /// The operands that are present.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        &self.args[..self.args.iter().take_while(|&&arg| arg != Value::NONE).count()]
    }

    /// The same instruction on other operands.
    pub fn map(self, mut replace: impl FnMut(Value) -> Value) -> Self {
        Self {
            args: self.args.map(|arg| if arg == Value::NONE { arg } else { replace(arg) }),
            ..self
        }
    }
}
