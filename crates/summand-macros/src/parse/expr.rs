//! Expressions that compute a value.

use quote::{ToTokens, quote};
use syn::{BinOp, Expr as Syntax, Result, UnOp};

use super::{Parser, literal, unbracketed};
use crate::header::{bare_name, span_of};
use crate::refuse;
use crate::tokens::{CONTRACT, OUTER};
use crate::tree::{Expr, Kind, Operator, Struct, Unary};

impl Parser<'_> {
    pub(super) fn expr(&mut self, syntax: &Syntax) -> Result<Expr> {
        let syntax = unbracketed(syntax);
        if let Some(known) = self.notation(syntax)?.or_else(|| self.capture(syntax)) {
            return Ok(known);
        }
        match syntax {
            Syntax::Lit(value) => literal::parse(&value.lit),
            Syntax::Path(path) => self.name(path),
            Syntax::Unary(unary) => self.unary(unary),
            Syntax::Binary(binary) => self.binary(binary),
            Syntax::Assign(assign) => self.assign(&assign.left, None, &assign.right),
            Syntax::Call(call) => self.call(call),
            Syntax::MethodCall(call) => self.method(call),
            Syntax::Block(block) => self.labelled_block(block),
            Syntax::If(branch) => self.branch(branch),
            Syntax::Match(choice) => self.choice(choice),
            Syntax::While(round) => self.repeat(&round.label, Some(&round.cond), &round.body),
            Syntax::Loop(round) => self.repeat(&round.label, None, &round.body),
            Syntax::ForLoop(range) => self.range_loop(range),
            Syntax::Return(_) | Syntax::Break(_) | Syntax::Continue(_) => self.exit(syntax),
            _ => self.data(syntax),
        }
    }

    /// Making, converting and taking apart values.
    fn data(&mut self, syntax: &Syntax) -> Result<Expr> {
        Ok(match syntax {
            Syntax::Cast(cast) => {
                Kind::Cast(self.boxed(&cast.expr)?, cast.ty.clone()).at(cast.as_token.span)
            }
            Syntax::Field(field) => Kind::Member(self.boxed(&field.base)?, field.member.clone())
                .at(span_of(&field.member)),
            Syntax::Index(item) => {
                Kind::Subscript(self.boxed(&item.expr)?, self.boxed(&item.index)?)
                    .at(item.bracket_token.span.join())
            }
            Syntax::Tuple(tuple) => {
                Kind::Tuple(self.all(&tuple.elems)?).at(tuple.paren_token.span.join())
            }
            Syntax::Array(array) => {
                Kind::Array(self.all(&array.elems)?).at(array.bracket_token.span.join())
            }
            Syntax::Repeat(array) => {
                Kind::Repeat(self.boxed(&array.expr)?, array.len.to_token_stream())
                    .at(array.bracket_token.span.join())
            }
            Syntax::Reference(borrow) if borrow.mutability.is_none() => {
                Kind::Unary(Unary::Borrow, self.boxed(&borrow.expr)?).at(borrow.and_token.span)
            }
            Syntax::Struct(literal) if literal.qself.is_none() => {
                let members = literal.fields.iter();
                let members =
                    members.map(|field| Ok((field.member.clone(), self.expr(&field.expr)?)));
                let members = members.collect::<Result<_>>()?;
                let base = self.optional(literal.rest.as_deref())?;
                Kind::Struct(Struct { path: literal.path.clone(), members, base })
                    .at(span_of(&literal.path))
            }
            _ => return Err(self.unsupported(syntax)),
        })
    }

    fn unsupported(&self, syntax: &Syntax) -> syn::Error {
        let (what, advice) = match syntax {
            Syntax::Closure(_) => ("a closure", "write a `#[func]` or a `for` loop"),
            Syntax::Macro(call) => return self.unsupported_macro(&call.mac),
            Syntax::Try(_) => ("`?`", "handle the error before, and pass in the value"),
            Syntax::Let(_) => ("`if let` or `while let`", "use `match` or `==`"),
            Syntax::Range(_) => ("a range outside `for` and `match`", "name each component"),
            Syntax::Reference(_) => ("`&mut`", "return the new value and assign it"),
            Syntax::Unsafe(_) => ("`unsafe`", "compute the value before, and pass it in"),
            Syntax::Async(_) | Syntax::Await(_) => ("`async` code", "await the value before"),
            _ => ("this kind of expression", "compute the value before, and pass it in"),
        };
        let span = match syntax {
            Syntax::Try(attempt) => attempt.question_token.span,
            _ => span_of(syntax),
        };
        syn::Error::new(span, format!("{} cannot use {what}; {advice}", self.place()))
    }

    pub(super) fn unsupported_macro(&self, call: &syn::Macro) -> syn::Error {
        let (name, place) = (call.path.to_token_stream(), self.place());
        let message = format!(
            "{place} cannot use a macro such as `{name}!`, which would run only while the kernel \
             is compiled; use it outside, or call a `#[func]`"
        );
        syn::Error::new(span_of(&call.path), message)
    }

    /// A name that is not captured.
    fn name(&self, path: &syn::ExprPath) -> Result<Expr> {
        let span = span_of(path);
        match path.path.get_ident() {
            Some(name) if let Some(id) = self.lookup(name) => Ok(Kind::Local(id).at(span)),
            Some(name) if name == "I" => Ok(Kind::Identity.at(span)),
            _ => refuse!(span, "this product needs a value on both sides"),
        }
    }

    fn unary(&mut self, unary: &syn::ExprUnary) -> Result<Expr> {
        let operator = match unary.op {
            UnOp::Neg(_) => Unary::Neg,
            UnOp::Not(_) => Unary::Not,
            _ => Unary::Deref,
        };
        let operand = self.boxed(&unary.expr)?;
        let folded = literal::fold_unary(operator, &operand).map(Kind::Literal);
        Ok(folded.unwrap_or(Kind::Unary(operator, operand)).at(span_of(&unary.op)))
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Expr> {
        let span = span_of(&binary.op);
        let Some((mut operator, assigns)) = operator(binary.op) else {
            refuse!(span, "{} cannot use this operator", self.place());
        };
        if assigns {
            return self.assign(&binary.left, Some((operator, span)), &binary.right);
        }
        let mut left = &*binary.left;
        if let Syntax::Binary(marked) = left
            && let Some(marker) = bare_name(&marked.right)
            && (marker == OUTER || marker == CONTRACT)
        {
            operator = if marker == OUTER { Operator::Outer } else { Operator::Contract };
            left = &marked.left;
        }
        let (left, right) = (self.boxed(left)?, self.boxed(&binary.right)?);
        let folded = literal::fold_binary(operator, &left, &right, span)?.map(Kind::Literal);
        Ok(folded.unwrap_or(Kind::Binary(operator, left, right)).at(span))
    }

    fn call(&mut self, call: &syn::ExprCall) -> Result<Expr> {
        let Syntax::Path(function) = unbracketed(&call.func) else {
            refuse!(
                call.paren_token.span.join(),
                "only a function can be called; to multiply, write `*`"
            );
        };
        let names: Vec<_> = function.path.segments.iter().map(|segment| &segment.ident).collect();
        match names[..] {
            [name] if self.signature.is_some_and(|own| own.receiver().is_none()) => {
                self.refuse_recursion(name)?;
            }
            [owner, name] if owner == "Self" => self.refuse_recursion(name)?,
            _ => {}
        }
        let span = names.last().map_or_else(|| span_of(function), |name| name.span());
        Ok(Kind::Call(function.clone().into(), self.all(&call.args)?).at(span))
    }

    fn method(&mut self, call: &syn::ExprMethodCall) -> Result<Expr> {
        if bare_name(&call.receiver).is_some_and(|receiver| receiver == "self") {
            self.refuse_recursion(&call.method)?;
        }
        let syn::ExprMethodCall { method, turbofish, .. } = call;
        let receiver = self.boxed(&call.receiver)?;
        Ok(Kind::Method(receiver, quote!(#method #turbofish), self.all(&call.args)?)
            .at(method.span()))
    }

    fn refuse_recursion(&self, callee: &syn::Ident) -> Result<()> {
        if self.signature.is_some_and(|own| own.ident == *callee) {
            refuse!(
                callee.span(),
                "a `#[func]` cannot call itself, since kernels have no stack; write a loop"
            );
        }
        Ok(())
    }
}

/// The operator, and whether it also assigns.
fn operator(syntax: BinOp) -> Option<(Operator, bool)> {
    macro_rules! table {
        ($($name:ident $($assigning:ident)?),+) => {
            match syntax {
                $(
                    BinOp::$name(_) => Some((Operator::$name, false)),
                    $(BinOp::$assigning(_) => Some((Operator::$name, true)),)?
                )+
                _ => None,
            }
        };
    }
    table!(
        Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign,
        BitAnd BitAndAssign, BitOr BitOrAssign, BitXor BitXorAssign, Shl ShlAssign, Shr ShrAssign,
        And, Or, Eq, Ne, Lt, Le, Gt, Ge
    )
}
