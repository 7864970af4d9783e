//! Reads that would not see what their own statement has written.
//!
//! A table and the fields of other nodes are read as they were before the statement. After a
//! write in the same statement, that is not what the text suggests.

use syn::Result;

use crate::refuse;
use crate::tree::{Assign, Expr, Field, Kind, Root};

#[derive(Clone, PartialEq)]
enum Written<'a> {
    Field(&'a Field),
    Table(String),
}

pub fn reads_after_writes(statement: &Expr) -> Result<()> {
    follow(statement, &mut Vec::new())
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
