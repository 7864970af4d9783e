//! Literals, and expressions of nothing else.

use proc_macro2::{Ident, Span};
use syn::{Lit, Result, parse_quote};

use crate::refuse;
use crate::tree::{Expr, Kind, Literal, Operator, Unary};

/// A suffix becomes a cast.
pub fn parse(literal: &Lit) -> Result<Expr> {
    let span = literal.span();
    let value = match literal {
        Lit::Bool(truth) => Literal::Truth(truth.value),
        Lit::Float(real) => Literal::Real(real.base10_parse()?),
        Lit::Int(real) if real.suffix().starts_with('f') => Literal::Real(real.base10_parse()?),
        Lit::Int(whole) => Literal::Whole(whole.base10_parse()?),
        _ => refuse!(span, "kernels compute with numbers and conditions, not with text"),
    };
    let value = Kind::Literal(value).at(span);
    if literal.suffix().is_empty() {
        return Ok(value);
    }
    let suffix = Ident::new(literal.suffix(), span);
    let is_number = |rest: &str| rest == "size" || rest.parse::<u8>().is_ok();
    if !literal.suffix().strip_prefix(['f', 'i', 'u']).is_some_and(is_number) {
        refuse!(span, "to multiply a number by `{suffix}`, write `*` between them");
    }
    Ok(Kind::Cast(value.into(), parse_quote!(#suffix)).at(span))
}

pub fn fold_unary(operator: Unary, operand: &Expr) -> Option<Literal> {
    let Kind::Literal(operand) = operand.kind else { return None };
    match (operator, operand) {
        (Unary::Neg, Literal::Whole(whole)) => whole.checked_neg().map(Literal::Whole),
        (Unary::Neg, Literal::Real(real)) => Some(Literal::Real(-real)),
        (Unary::Not, Literal::Truth(truth)) => Some(Literal::Truth(!truth)),
        _ => None,
    }
}

pub fn fold_binary(
    operator: Operator,
    left: &Expr,
    right: &Expr,
    span: Span,
) -> Result<Option<Literal>> {
    let (&Kind::Literal(left), &Kind::Literal(right)) = (&left.kind, &right.kind) else {
        return Ok(None);
    };
    let (Some(a), Some(b)) = (real(left), real(right)) else { return Ok(None) };
    if matches!(operator, Operator::Div | Operator::Rem) && b == 0.0 {
        refuse!(span, "this divides by zero; for an infinity write `f64::INFINITY`");
    }
    if let (Literal::Whole(a), Literal::Whole(b)) = (left, right) {
        return fold_wholes(operator, a.into(), b.into(), span);
    }
    Ok(Some(Literal::Real(match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        Operator::Div => a / b,
        Operator::Rem => a % b,
        _ => return Ok(None),
    })))
}

fn real(literal: Literal) -> Option<f64> {
    match literal {
        Literal::Whole(whole) => Some(whole as f64),
        Literal::Real(real) => Some(real),
        Literal::Truth(_) => None,
    }
}

fn fold_wholes(operator: Operator, a: i128, b: i128, span: Span) -> Result<Option<Literal>> {
    let exact = match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        Operator::Div if a % b != 0 => refuse!(
            span,
            "`{a} / {b}` is {} in Rust, but not on paper; write `{a}.0 / {b}.0` for the fraction",
            a / b
        ),
        Operator::Div => a / b,
        Operator::Rem => a % b,
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => refuse!(
            span,
            "`^` is exclusive or, not a power; write `powi({a}.0, {b})` or the number itself"
        ),
        Operator::Shl if (0..32).contains(&b) => a << b,
        Operator::Shr if (0..32).contains(&b) => a >> b,
        _ => return Ok(None),
    };
    // What is too large for an `i64` is refused later, with all that is too large for an `i32`.
    Ok(Some(Literal::Whole(exact.clamp(i64::MIN.into(), i64::MAX.into()) as i64)))
}
