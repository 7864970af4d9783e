//! Binary operators, and the types that they give to literals.

use proc_macro2::{Ident, Span, TokenStream};

use super::expr::{host_real, literal};
use super::{Expander, Want, generated, numbered};
use crate::header::SetId;
use crate::tree::{Expr, Kind, Literal, Operator, Unary};

/// A value, or a literal that still waits for its type.
pub enum Operand {
    Literal(Literal, Span),
    Value(TokenStream),
}

impl Expander<'_> {
    pub(super) fn operand(&mut self, expr: &Expr, want: Want) -> Operand {
        match expr.kind {
            Kind::Literal(value @ (Literal::Whole(_) | Literal::Real(_))) => {
                Operand::Literal(value, expr.span)
            }
            _ => Operand::Value(self.expr(expr, want)),
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: &Expr,
        right: &Expr,
        span: Span,
    ) -> TokenStream {
        if matches!(operator, Operator::And | Operator::Or) && !right.walk().all(cannot_fault) {
            let decided = Kind::Literal(Literal::Truth(operator == Operator::Or)).at(span);
            let (then, otherwise) =
                if operator == Operator::And { (right, &decided) } else { (&decided, right) };
            return self.conditional(left, then, Some(otherwise), Want::Nothing, span);
        }
        let operands = [self.operand(left, Want::Nothing), self.operand(right, Want::Nothing)];
        self.operate(operator, operands, self.divider(right), span)
    }

    /// The set that decides what a division by `divisor` does.
    pub(super) fn divider(&self, divisor: &Expr) -> Option<SetId> {
        // A node that only weights of zero reach is empty. Guarding the other divisions of a term
        // would hide a particle's NaN, and stop the weight from being factored out.
        let by_node = self.into_nodes.filter(|&(grid, locals)| divisor.depends_on(grid, locals));
        self.divides_for.or(by_node.map(|(grid, _)| grid))
    }

    pub(super) fn operate(
        &self,
        operator: Operator,
        operands: [Operand; 2],
        divider: Option<SetId>,
        span: Span,
    ) -> TokenStream {
        let name = Ident::new(function_of(operator), generated(span));
        let function = match (operator, divider) {
            (Operator::Div, Some(set)) => {
                let index = numbered("set", set, span);
                code!(span => #index.divide)
            }
            (Operator::Outer | Operator::Contract | Operator::And | Operator::Or, _) => {
                code!(span, private => #private::#name)
            }
            _ => code!(span, private => #private::ops::#name),
        };
        self.alike(operands.into(), span, |values| code!(span => #function(#(#values),*)))
    }

    /// Passes operands to `apply`. Literals take the scalar type of the first that is not one.
    pub(super) fn alike(
        &self,
        operands: Vec<Operand>,
        span: Span,
        apply: impl FnOnce(Vec<TokenStream>) -> TokenStream,
    ) -> TokenStream {
        let model = operands.iter().position(|operand| matches!(operand, Operand::Value(_)));
        let has_literal = operands.iter().any(|operand| matches!(operand, Operand::Literal(..)));
        let has_real =
            operands.iter().any(|operand| matches!(operand, Operand::Literal(Literal::Real(_), _)));
        let mut binding = None;
        let values =
            operands.into_iter().enumerate().map(|(place, operand)| match (operand, model) {
                (Operand::Value(value), _) if has_literal && model == Some(place) => {
                    binding = Some(value);
                    code!(span => __operand)
                }
                (Operand::Value(value), _) => value,
                (Operand::Literal(Literal::Whole(whole), at), Some(_)) => {
                    code!(at, private => #private::ops::whole_like(&__operand, #whole))
                }
                (Operand::Literal(Literal::Real(real), at), Some(_)) => {
                    let real = host_real(real, at);
                    code!(at, private => #private::ops::real_like(&__operand, #real))
                }
                (Operand::Literal(Literal::Whole(whole), at), None) if has_real => {
                    literal(Literal::Real(whole as f64), Want::Nothing, at)
                }
                (Operand::Literal(value, at), _) => literal(value, Want::Nothing, at),
            });
        let applied = apply(values.collect());
        match binding {
            Some(value) => code!(span => ({ let __operand = #value; #applied })),
            None => applied,
        }
    }
}

/// Whether this part of an expression may run when it need not.
fn cannot_fault(part: &Expr) -> bool {
    match &part.kind {
        Kind::Binary(Operator::Div | Operator::Rem, ..) => false,
        Kind::Capture(capture) => capture.subscripts.is_empty(),
        Kind::Literal(_) | Kind::Identity | Kind::Local(_) | Kind::Binary(..) | Kind::Cast(..) => {
            true
        }
        Kind::Member(..) | Kind::Field(_, None) | Kind::OfNode(..) | Kind::OfPair(..) => true,
        Kind::Unary(operator, _) => *operator != Unary::Borrow,
        _ => false,
    }
}

fn function_of(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => "add",
        Operator::Sub => "sub",
        Operator::Mul => "mul",
        Operator::Div => "div",
        Operator::Rem => "rem",
        Operator::Outer => "outer",
        Operator::Contract => "contract",
        Operator::And => "both",
        Operator::Or => "either",
        Operator::BitAnd => "bit_and",
        Operator::BitOr => "bit_or",
        Operator::BitXor => "bit_xor",
        Operator::Shl => "shl",
        Operator::Shr => "shr",
        Operator::Eq => "eq",
        Operator::Ne => "ne",
        Operator::Lt => "lt",
        Operator::Le => "le",
        Operator::Gt => "gt",
        Operator::Ge => "ge",
    }
}
