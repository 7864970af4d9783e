//! A body with its names resolved: what `parse` makes, `check` judges and `expand` writes out.

use proc_macro2::{Ident, Span, TokenStream};
use syn::Member;

use crate::header::{RelationId, SetId};

/// A place in the list of a body's [`Local`]s.
pub type LocalId = usize;

/// A variable of the body, or one that the macro adds.
pub struct Local {
    pub name: Ident,
    pub mutable: bool,
    /// Whether this records that a `return`, `break` or `continue` was taken.
    pub is_flag: bool,
    /// Whether this may hold a multiple of `I` that is not yet a matrix.
    pub may_be_identity: bool,
}

pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

pub enum Kind {
    Literal(Literal),
    Identity,
    Local(LocalId),
    Capture(Capture),
    Unary(Unary, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Box<syn::Type>),
    Call(Box<syn::ExprPath>, Vec<Expr>),
    /// The receiver, the name with its generic arguments, and the arguments.
    Method(Box<Expr>, TokenStream, Vec<Expr>),
    Member(Box<Expr>, Member),
    Subscript(Box<Expr>, Box<Expr>),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, TokenStream),
    Struct(Struct),
    Let(Let),
    Assign(Assign),
    Block(Vec<Expr>, Option<Box<Expr>>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    /// A condition, which `loop` lacks, and a body.
    While(Option<Box<Expr>>, Box<Expr>),
    For(For),
    /// A function, a loop or one round of a loop, which an [`Kind::Exit`] leaves.
    Scope(Target, Box<Expr>),
    Exit(Target, Option<Box<Expr>>),
    /// The patterns of a `match` as arms, for rustc to prove that they cover every value.
    Exhaustive(TokenStream),
    Field(Field, Option<Node>),
    OfNode(NodeQuantity, SetId),
    OfPair(PairQuantity, RelationId),
    Sum(Sum),
}

#[derive(Clone, Copy)]
pub enum Literal {
    Whole(i64),
    Real(f64),
    Truth(bool),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unary {
    Neg,
    Not,
    Deref,
    Borrow,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Outer,
    Contract,
    And,
    Or,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// An expression that the host evaluates.
pub struct Capture {
    /// The path, with the fields and methods up to the first subscript.
    pub place: TokenStream,
    pub subscripts: Vec<HostSubscript>,
    /// Whether the name is in capitals, which makes an integer part of the code.
    pub is_named_constant: bool,
    /// Whether a value that cannot be lifted is used as it is.
    pub may_stay: bool,
}

/// `[key]`, and the fields and methods that follow it.
pub struct HostSubscript {
    pub key: TokenStream,
    pub is_constant: bool,
    pub then: TokenStream,
}

pub struct Struct {
    pub path: syn::Path,
    pub members: Vec<(Member, Expr)>,
    pub base: Option<Box<Expr>>,
}

pub struct Let {
    pub pattern: TokenStream,
    pub binds: Vec<LocalId>,
    pub ty: Option<Box<syn::Type>>,
    pub value: Box<Expr>,
}

pub struct Assign {
    pub root: Root,
    pub path: Vec<Step>,
    /// The `+` of `+=`, and the like.
    pub operator: Option<(Operator, Span)>,
    pub value: Box<Expr>,
}

/// What an assignment changes, in whole or in part.
pub enum Root {
    Local(LocalId),
    Field(Field),
    /// A captured table and the index of an entry.
    Table(TokenStream, Box<Expr>),
}

pub enum Step {
    Member(Member),
    Subscript(Expr),
}

pub struct For {
    pub variable: LocalId,
    pub start: Box<Expr>,
    pub end: Box<Expr>,
    pub inclusive: bool,
    pub reversed: bool,
    pub body: Box<Expr>,
}

/// The variables through which an exit takes effect.
#[derive(Clone, Copy)]
pub struct Target {
    pub flag: LocalId,
    pub result: LocalId,
}

/// `name[index]`.
#[derive(Clone, PartialEq)]
pub struct Field {
    pub name: Ident,
    pub set: SetId,
}

/// The node of a computed read.
pub enum Node {
    /// Steps from the statement's node, each added or subtracted.
    Relative(Vec<(Operator, Expr)>),
    Absolute(Box<Expr>),
}

#[derive(Clone, Copy)]
pub enum NodeQuantity {
    Position,
    Index,
    OnMesh,
}

#[derive(Clone, Copy)]
pub enum PairQuantity {
    Weight,
    Gradient,
    Hessian,
    Offset,
}

pub struct Sum {
    /// Counts the sums of the kernel.
    pub id: usize,
    pub reduce: Reduce,
    pub term: Box<Expr>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reduce {
    Sum,
    Min,
    Max,
}

impl Kind {
    pub fn at(self, span: Span) -> Expr {
        Expr { kind: self, span }
    }
}

impl Expr {
    /// The direct parts, in the order in which they run.
    pub fn children(&self) -> Vec<&Expr> {
        let mut parts: Vec<&Expr> = Vec::new();
        match &self.kind {
            Kind::Literal(_) | Kind::Identity | Kind::Local(_) | Kind::Capture(_) => {}
            Kind::Exhaustive(_) | Kind::Field(_, None) | Kind::OfNode(..) | Kind::OfPair(..) => {}
            Kind::Unary(_, part)
            | Kind::Cast(part, _)
            | Kind::Member(part, _)
            | Kind::Repeat(part, _)
            | Kind::Scope(_, part)
            | Kind::Let(Let { value: part, .. })
            | Kind::Sum(Sum { term: part, .. })
            | Kind::Field(_, Some(Node::Absolute(part))) => parts.push(part),
            Kind::Binary(_, left, right) | Kind::Subscript(left, right) => {
                parts.extend([&**left, right]);
            }
            Kind::Call(_, items) | Kind::Tuple(items) | Kind::Array(items) => parts.extend(items),
            Kind::Method(receiver, _, arguments) => {
                parts.push(receiver);
                parts.extend(arguments);
            }
            Kind::Struct(literal) => {
                parts.extend(literal.members.iter().map(|(_, value)| value));
                parts.extend(literal.base.as_deref());
            }
            Kind::Assign(assign) => {
                parts.push(&assign.value);
                if let Root::Table(_, entry) = &assign.root {
                    parts.push(entry);
                }
                parts.extend(assign.path.iter().filter_map(|step| match step {
                    Step::Subscript(key) => Some(key),
                    Step::Member(_) => None,
                }));
            }
            Kind::Block(statements, tail) => parts.extend(statements.iter().chain(tail.as_deref())),
            Kind::If(condition, then, otherwise) => {
                parts.extend([&**condition, then].into_iter().chain(otherwise.as_deref()));
            }
            Kind::While(condition, body) => {
                parts.extend(condition.as_deref().into_iter().chain([&**body]));
            }
            Kind::For(range) => parts.extend([&*range.start, &range.end, &range.body]),
            Kind::Exit(_, value) => parts.extend(value.as_deref()),
            Kind::Field(_, Some(Node::Relative(steps))) => {
                parts.extend(steps.iter().map(|(_, step)| step));
            }
        }
        parts
    }

    /// This and everything inside it, parents first, without entering what `enter` rejects.
    pub fn walk_where(&self, enter: impl Fn(&Expr) -> bool) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            if enter(next) {
                pending.extend(next.children().into_iter().rev());
            }
            Some(next)
        })
    }

    /// This and everything inside it, parents first.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        self.walk_where(|_| true)
    }

    /// The locals that this very expression declares.
    pub fn declares(&self) -> Vec<LocalId> {
        match &self.kind {
            Kind::Let(binding) => binding.binds.clone(),
            Kind::For(range) => vec![range.variable],
            Kind::Scope(target, _) => vec![target.flag, target.result],
            _ => Vec::new(),
        }
    }

    /// The flags of the exits that lead out of this expression.
    pub fn exits(&self, locals: &[Local]) -> Vec<LocalId> {
        assigned([self]).into_iter().filter(|&id| locals[id].is_flag).collect()
    }

    /// Whether this never reaches its end, and so has any type.
    pub fn diverges(&self) -> bool {
        match &self.kind {
            Kind::Exit(..) | Kind::While(None, _) => true,
            Kind::Block(..) => self.children().into_iter().any(Self::diverges),
            Kind::If(_, then, Some(otherwise)) => then.diverges() && otherwise.diverges(),
            Kind::Scope(target, inner) => {
                inner.diverges() && !assigned([&**inner]).contains(&target.flag)
            }
            _ => false,
        }
    }

    /// The expressions that may give this one its value, through blocks and branches.
    pub fn tails(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Block(_, tail) => tail.iter().flat_map(|tail| tail.tails()).collect(),
            Kind::If(_, then, Some(otherwise)) => [then.tails(), otherwise.tails()].concat(),
            _ => vec![self],
        }
    }

    /// Whether this reads the item of `set`, or one of `locals`.
    pub fn depends_on(&self, set: SetId, locals: &[LocalId]) -> bool {
        self.walk().any(|part| match &part.kind {
            Kind::Field(field, _) => field.set == set,
            Kind::OfNode(_, grid) => *grid == set,
            Kind::Local(id) => locals.contains(id),
            _ => false,
        })
    }

    /// Whether the value may be a multiple of `I`, which needs converting where a matrix is due.
    pub fn may_be_identity(&self, locals: &[Local]) -> bool {
        let may = |part: &Expr| part.may_be_identity(locals);
        self.tails().into_iter().any(|tail| match &tail.kind {
            Kind::Identity => true,
            Kind::Local(id) => locals[*id].may_be_identity,
            Kind::Unary(Unary::Neg, part) | Kind::Binary(Operator::Div, part, _) => may(part),
            Kind::Binary(Operator::Mul, left, right) => may(left) || may(right),
            Kind::Binary(Operator::Add | Operator::Sub, left, right) => may(left) && may(right),
            _ => false,
        })
    }
}

/// The locals that `parts` assign but do not declare: the state that flows through them.
pub fn assigned<'a>(parts: impl IntoIterator<Item = &'a Expr>) -> Vec<LocalId> {
    let (mut changed, mut declared) = (Vec::new(), Vec::new());
    for part in parts.into_iter().flat_map(Expr::walk) {
        declared.extend(part.declares());
        match &part.kind {
            Kind::Assign(Assign { root: Root::Local(id), .. }) => changed.push(*id),
            Kind::Exit(target, None) => changed.push(target.flag),
            Kind::Exit(target, Some(_)) => changed.extend([target.flag, target.result]),
            _ => {}
        }
    }
    changed.retain(|id| !declared.contains(id));
    changed.sort_unstable();
    changed.dedup();
    changed
}
