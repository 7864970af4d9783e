//! Blocks, branches, loops, and the ways out of them.

use syn::{Expr as Syntax, Label, Lifetime, Pat, RangeLimits, Result, Stmt};

use super::{Parser, unbracketed};
use crate::header::span_of;
use crate::refuse;
use crate::tree::{Expr, For, Kind, Target};

/// A loop or a labelled block that is being parsed.
pub struct OpenLoop {
    label: Option<Lifetime>,
    on_break: Target,
    /// A block has none.
    on_continue: Option<Target>,
}

impl Parser<'_> {
    pub(super) fn block(&mut self, block: &syn::Block) -> Result<Expr> {
        let (statements, tail) = self.scoped(|parser| parser.statements(&block.stmts))?;
        Ok(Kind::Block(statements, tail).at(block.brace_token.span.join()))
    }

    /// The statements, and the last expression if it has no `;`.
    pub(super) fn statements(&mut self, syntax: &[Stmt]) -> Result<(Vec<Expr>, Option<Box<Expr>>)> {
        let mut statements = Vec::new();
        for statement in syntax {
            match statement {
                Stmt::Local(binding) => statements.extend(self.binding(binding)?),
                Stmt::Expr(expr, _) => statements.push(self.expr(expr)?),
                Stmt::Macro(call) => return Err(self.unsupported_macro(&call.mac)),
                Stmt::Item(item) => {
                    refuse!(
                        span_of(item),
                        "{} cannot hold a definition; move it outside",
                        self.place()
                    );
                }
            }
        }
        let has_tail = matches!(syntax.last(), Some(Stmt::Expr(_, None)));
        let tail = statements.pop_if(|_| has_tail).map(Box::new);
        Ok((statements, tail))
    }

    pub(super) fn labelled_block(&mut self, block: &syn::ExprBlock) -> Result<Expr> {
        let Some(label) = &block.label else { return self.block(&block.block) };
        let on_break = self.target();
        self.loops.push(OpenLoop { label: Some(label.name.clone()), on_break, on_continue: None });
        let inner = self.block(&block.block)?;
        self.loops.pop();
        Ok(Kind::Scope(on_break, inner.into()).at(label.name.span()))
    }

    pub(super) fn branch(&mut self, branch: &syn::ExprIf) -> Result<Expr> {
        let (condition, then) = (self.boxed(&branch.cond)?, self.block(&branch.then_branch)?);
        let otherwise = self.optional(branch.else_branch.as_ref().map(|(_, rest)| &**rest))?;
        Ok(Kind::If(condition, then.into(), otherwise).at(branch.if_token.span))
    }

    /// `while` or `loop`.
    pub(super) fn repeat(
        &mut self,
        label: &Option<Label>,
        condition: Option<&Syntax>,
        body: &syn::Block,
    ) -> Result<Expr> {
        let condition = self.optional(condition)?;
        self.rounds(label, body, |body| Kind::While(condition, body))
    }

    pub(super) fn range_loop(&mut self, syntax: &syn::ExprForLoop) -> Result<Expr> {
        let (range, reversed) = match unbracketed(&syntax.expr) {
            Syntax::MethodCall(call) if call.method == "rev" => (unbracketed(&call.receiver), true),
            range => (range, false),
        };
        let Syntax::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) =
            range
        else {
            refuse!(
                span_of(&syntax.expr),
                "`for` runs over `a..b`, `a..=b` or the `.rev()` of those; index the items, or \
                 use `while`"
            );
        };
        let (start, end) = (self.boxed(start)?, self.boxed(end)?);
        let inclusive = matches!(limits, RangeLimits::Closed(_));
        self.scoped(|parser| {
            let variable = match &*syntax.pat {
                Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                    parser.declare(&name.ident, name.mutability.is_some())?
                }
                Pat::Wild(_) => parser.temporary(false),
                other => {
                    refuse!(span_of(other), "`for` counts with one name, as in `for a in 0..D`")
                }
            };
            parser.rounds(&syntax.label, &syntax.body, |body| {
                Kind::For(For { variable, start, end, inclusive, reversed, body })
            })
        })
    }

    /// A loop, with the scopes that `break` and `continue` leave.
    fn rounds(
        &mut self,
        label: &Option<Label>,
        body: &syn::Block,
        make: impl FnOnce(Box<Expr>) -> Kind,
    ) -> Result<Expr> {
        let (on_break, on_continue) = (self.target(), self.target());
        let (label, span) =
            (label.as_ref().map(|label| label.name.clone()), body.brace_token.span.join());
        self.loops.push(OpenLoop { label, on_break, on_continue: Some(on_continue) });
        let round = Kind::Scope(on_continue, self.block(body)?.into()).at(span);
        self.loops.pop();
        Ok(Kind::Scope(on_break, make(round.into()).at(span).into()).at(span))
    }

    /// `return`, `break` or `continue`.
    pub(super) fn exit(&mut self, syntax: &Syntax) -> Result<Expr> {
        let span = span_of(syntax);
        let enclosing = |label: &Option<Lifetime>| {
            self.loops.iter().rev().find(|open| match label {
                Some(_) => open.label == *label,
                None => open.on_continue.is_some(),
            })
        };
        let (target, value) = match syntax {
            Syntax::Return(_) if self.function.is_none() => {
                refuse!(
                    span,
                    "a kernel cannot `return`; put the rest in an `if`, or filter with `where`"
                );
            }
            Syntax::Return(exit) => (self.function, exit.expr.as_deref()),
            Syntax::Break(exit) => {
                (enclosing(&exit.label).map(|open| open.on_break), exit.expr.as_deref())
            }
            Syntax::Continue(exit) => {
                (enclosing(&exit.label).and_then(|open| open.on_continue), None)
            }
            _ => (None, None),
        };
        let Some(target) = target else {
            refuse!(
                span,
                "there is no such loop inside {} to leave; use `if` to skip statements",
                self.place()
            );
        };
        Ok(Kind::Exit(target, self.optional(value)?).at(span))
    }
}
