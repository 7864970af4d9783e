//! Turns syn's syntax into a [`tree`](crate::tree), and refuses what kernels lack.

mod assign;
mod capture;
mod control;
mod expr;
mod literal;
mod notation;
mod pattern;

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;
use syn::Result;
use syn::parse::Parser as _;

use self::control::OpenLoop;
use crate::header::Header;
use crate::refuse;
use crate::tree::{Expr, Kind, Local, LocalId, Target};

/// A kernel's expressions.
pub struct Kernel {
    pub locals: Vec<Local>,
    /// The `where` of each set.
    pub filters: Vec<Option<Expr>>,
    /// The basis of each relation.
    pub bases: Vec<Expr>,
    pub statements: Vec<Expr>,
    pub value: Option<Expr>,
    /// How many sums there are.
    pub sums: usize,
}

/// A `#[func]`'s body.
pub struct Function {
    pub locals: Vec<Local>,
    pub body: Expr,
}

pub fn kernel(header: &Header, body: TokenStream) -> Result<Kernel> {
    let mut parser = Parser { header: Some(header), ..Parser::default() };
    let filters = header.sets.iter().map(|set| parser.optional(set.filter.as_ref()));
    let filters = filters.map(|filter| Ok(filter?.map(|filter| *filter))).collect::<Result<_>>()?;
    parser.in_basis = true;
    let bases = parser.all(header.relations.iter().map(|relation| &relation.basis))?;
    parser.in_basis = false;
    let (mut statements, tail) = parser.statements(&syn::Block::parse_within.parse2(body)?)?;
    let mut value = tail.map(|tail| *tail);
    statements.extend(value.take_if(|tail| !has_value(tail)));
    Ok(Kernel { locals: parser.locals, filters, bases, statements, value, sums: parser.sums })
}

/// Whether the last expression of a kernel is its result, and not a statement without a `;`.
fn has_value(expr: &Expr) -> bool {
    expr.tails().into_iter().any(|tail| match &tail.kind {
        Kind::Assign(_) | Kind::If(..) => false,
        Kind::Scope(target, inner) => crate::tree::assigned([&**inner]).contains(&target.result),
        Kind::Tuple(items) => !items.is_empty(),
        _ => true,
    })
}

/// `self_is_host` says that the fields of `self` are not over the function's real.
pub fn function(
    signature: &syn::Signature,
    body: &syn::Block,
    self_is_host: bool,
) -> Result<Function> {
    let mut parser = Parser { signature: Some(signature), self_is_host, ..Parser::default() };
    let mut statements = Vec::new();
    for input in &signature.inputs {
        statements.extend(parser.parameter(input)?);
    }
    let (target, span) = (parser.target(), body.brace_token.span.join());
    parser.function = Some(target);
    let inner = Kind::Block(statements, Some(parser.block(body)?.into())).at(span);
    Ok(Function { body: Kind::Scope(target, inner.into()).at(span), locals: parser.locals })
}

#[derive(Default)]
struct Parser<'a> {
    /// Present in a kernel.
    header: Option<&'a Header>,
    /// Present in a `#[func]`.
    signature: Option<&'a syn::Signature>,
    self_is_host: bool,
    locals: Vec<Local>,
    /// The names in scope, the innermost last.
    scope: Vec<(Ident, LocalId)>,
    /// Where `return` leads.
    function: Option<Target>,
    loops: Vec<OpenLoop>,
    sums: usize,
    in_sum: bool,
    in_basis: bool,
}

impl Parser<'_> {
    fn all<'e>(&mut self, items: impl IntoIterator<Item = &'e syn::Expr>) -> Result<Vec<Expr>> {
        items.into_iter().map(|item| self.expr(item)).collect()
    }

    fn boxed(&mut self, expr: &syn::Expr) -> Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    fn optional(&mut self, expr: Option<&syn::Expr>) -> Result<Option<Box<Expr>>> {
        expr.map(|expr| self.boxed(expr)).transpose()
    }

    /// Runs `parse`, and then forgets the names that it declared.
    fn scoped<R>(&mut self, parse: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.scope.len();
        let result = parse(self);
        self.scope.truncate(outer);
        result
    }

    fn lookup(&self, name: &Ident) -> Option<LocalId> {
        self.scope.iter().rev().find(|(bound, _)| bound == name).map(|&(_, id)| id)
    }

    /// A variable that has the user's name in the expansion too.
    fn declare(&mut self, name: &Ident, mutable: bool) -> Result<LocalId> {
        let id = self.add_local(name.clone(), mutable);
        self.bring_into_scope(name, id)?;
        Ok(id)
    }

    fn bring_into_scope(&mut self, name: &Ident, id: LocalId) -> Result<()> {
        if self.header.is_some_and(|header| header.binds(name)) {
            refuse!(
                name.span(),
                "`{name}` is an index of the header; give this variable another name"
            );
        }
        self.scope.push((name.clone(), id));
        Ok(())
    }

    /// A variable that the user's code cannot name.
    fn temporary(&mut self, mutable: bool) -> LocalId {
        let name = format_ident!("__local{}", self.locals.len(), span = Span::mixed_site());
        self.add_local(name, mutable)
    }

    fn add_local(&mut self, name: Ident, mutable: bool) -> LocalId {
        self.locals.push(Local { name, mutable, is_flag: false, may_be_identity: false });
        self.locals.len() - 1
    }

    fn target(&mut self) -> Target {
        let target = Target { flag: self.temporary(true), result: self.temporary(true) };
        self.locals[target.flag].is_flag = true;
        target
    }

    /// What is being parsed, for messages.
    fn place(&self) -> &'static str {
        if self.header.is_some() { "a kernel" } else { "a `#[func]`" }
    }
}

/// The expression inside any round or invisible brackets.
fn unbracketed(expr: &syn::Expr) -> &syn::Expr {
    match expr {
        syn::Expr::Paren(inner) => unbracketed(&inner.expr),
        syn::Expr::Group(inner) => unbracketed(&inner.expr),
        _ => expr,
    }
}
