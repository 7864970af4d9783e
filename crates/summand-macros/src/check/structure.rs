//! The rules that kernels and `#[func]`s share: where effects may stand, and which numbers exist.

use quote::ToTokens;
use syn::Result;

use crate::header::span_of;
use crate::refuse;
use crate::tree::{Assign, Expr, Kind, Literal, Local, Root, assigned};

/// What follows each exit of a block nests a closure, and rustc limits their depth.
const MAX_EXITS: usize = 64;

pub fn structure(expr: &Expr, locals: &[Local], in_kernel: bool) -> Result<()> {
    let is_cast_literal = |part: &Expr| match &part.kind {
        Kind::Cast(inner, _) => matches!(inner.kind, Kind::Literal(_)),
        _ => false,
    };
    for part in expr.walk_where(|part| !is_cast_literal(part)) {
        match &part.kind {
            Kind::Literal(Literal::Whole(whole)) if i32::try_from(*whole).is_err() => refuse!(
                part.span,
                "this integer does not fit in an `i32`; write it as a real, with `.0`, or with \
                 the suffix `u32`"
            ),
            Kind::Block(statements, _) => {
                let mut leaving = statements.iter().filter(|one| !one.exits(locals).is_empty());
                if let Some(excess) = leaving.nth(MAX_EXITS) {
                    refuse!(
                        excess.span,
                        "a block may be left early at {MAX_EXITS} places; split this one up"
                    );
                }
            }
            Kind::Cast(_, target) => cast_target(target, in_kernel)?,
            Kind::Sum(sum) => no_effect(&sum.term, "the term of a sum")?,
            Kind::While(Some(condition), _) => no_effect(condition, "the condition of a `while`")?,
            _ => {}
        }
        for operand in
            operands(part).into_iter().filter(|operand| !operand.exits(locals).is_empty())
        {
            if let Some(exit) = operand.walk().find(|inner| matches!(inner.kind, Kind::Exit(..))) {
                refuse!(
                    exit.span,
                    "this would leave in the middle of an expression; make the `if` or `match` \
                     a statement of its own, or the value of a `let`"
                );
            }
        }
    }
    Ok(())
}

/// The parts whose value is used at once, and after which nothing can be skipped.
fn operands(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        Kind::Block(..) | Kind::Let(_) | Kind::Scope(..) => Vec::new(),
        Kind::If(condition, ..) => vec![condition],
        Kind::While(condition, _) => condition.as_deref().into_iter().collect(),
        Kind::For(range) => vec![&range.start, &range.end],
        _ => expr.children(),
    }
}

/// Refuses an assignment to anything that outlives `expr`.
pub fn no_effect(expr: &Expr, what: &str) -> Result<()> {
    let outer = assigned([expr]);
    let escapes = |part: &&Expr| match &part.kind {
        Kind::Assign(Assign { root: Root::Local(id), .. }) => outer.contains(id),
        Kind::Assign(_) => true,
        _ => false,
    };
    match expr.walk().find(escapes) {
        Some(part) => {
            refuse!(part.span, "{what} only computes a value; assign in a statement of its own")
        }
        None => Ok(()),
    }
}

fn cast_target(target: &syn::Type, in_kernel: bool) -> Result<()> {
    let (name, span) = (target.to_token_stream().to_string(), span_of(target));
    match name.as_str() {
        "f32" | "f64" if !in_kernel => refuse!(
            span,
            "a `#[func]` works in the precision of its caller; use its real, such as `S`, in \
             place of `{name}`"
        ),
        "bool" => refuse!(span, "to make a condition of a number, compare it: `k != 0`"),
        "i8" | "i16" | "i64" | "i128" | "isize" | "u8" | "u16" | "u64" | "u128" => {
            refuse!(span, "kernels have no `{name}`; their integers are `i32` and `u32`");
        }
        _ => Ok(()),
    }
}
