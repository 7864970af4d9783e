//! What cannot happen in the order in which one statement is written.
//!
//! A table and the fields of other nodes are read as they were before the statement. After a
//! write in the same statement, that is not what the text suggests.

use syn::Result;

use super::Range;
use crate::refuse;
use crate::tree::{Assign, Expr, Field, Kind, Operator, Root};

#[derive(Clone, PartialEq)]
enum Written<'a> {
    Field(&'a Field),
    Table(String),
}

pub fn reads_after_writes(statement: &Expr) -> Result<()> {
    follow(statement, &mut Vec::new())
}

/// The particles are in the order of one stencil at a time, which cannot change in mid-branch.
pub fn one_stencil_in_a_branch(statement: &Expr, sums: &[Range]) -> Result<()> {
    let branches = |expr: &&Expr| match expr.kind {
        Kind::Binary(operator, ..) => matches!(operator, Operator::And | Operator::Or),
        Kind::If(..) | Kind::While(..) | Kind::For(_) => true,
        _ => false,
    };
    for branch in statement.walk().filter(branches) {
        let mut gathers = branch.walk().filter_map(|expr| match &expr.kind {
            Kind::Sum(sum) if let Range::Gather(relation) = sums[sum.id] => Some((relation, expr)),
            _ => None,
        });
        let first = gathers.next().map(|gather| gather.0);
        if let Some((_, other)) = gathers.find(|gather| Some(gather.0) != first) {
            refuse!(
                other.span,
                "one branch or loop can sum with only one basis; compute this sum first, as in \
                 `let total = Σ …;`"
            );
        }
    }
    Ok(())
}

fn write(expr: &Expr) -> Option<Written<'_>> {
    match &expr.kind {
        Kind::Assign(Assign { root: Root::Field(field), .. }) => Some(Written::Field(field)),
        Kind::Assign(Assign { root: Root::Table(table, _), .. }) => {
            Some(Written::Table(table.to_string()))
        }
        _ => None,
    }
}

fn follow<'a>(expr: &'a Expr, written: &mut Vec<Written<'a>>) -> Result<()> {
    match &expr.kind {
        Kind::Field(field, Some(_)) if written.contains(&Written::Field(field)) => refuse!(
            expr.span,
            "this reads `{}` at another node, where this statement may or may not have changed it \
             yet; read it first with `let`, or write in a statement of its own",
            field.name
        ),
        Kind::Capture(table) if written.contains(&Written::Table(table.place.to_string())) => {
            refuse!(
                expr.span,
                "this statement adds to the table, and its sums show only once it ends; \
             read the entry first with `let`, or in a later statement"
            )
        }
        Kind::If(condition, then, Some(otherwise)) => {
            follow(condition, written)?;
            let (mut other_way, shared) = (written.clone(), written.len());
            follow(then, written)?;
            follow(otherwise, &mut other_way)?;
            written.extend(other_way.drain(shared..));
            return Ok(());
        }
        // A later round comes after every write of the body.
        Kind::While(..) | Kind::For(_) => written.extend(expr.walk().filter_map(write)),
        _ => {}
    }
    expr.children().into_iter().try_for_each(|part| follow(part, written))?;
    written.extend(write(expr));
    Ok(())
}
