//! Writes a kernel as the plain loops that it stands for.

use std::fmt::Write;

use crate::passes::{Fusion, PassError, Pipeline, simplify};
use crate::{Binary, Bits, Column, Domain, Inst, Kernel, Op, Type, Unary, Value, Verified};

/// The longest expression that is written where it is used rather than given a name.
const INLINE_LENGTH: usize = 48;

/// A recorded kernel as one loop for each fused phase. `name` gives the names of columns.
pub fn loops(
    recorded: &Verified,
    name: &dyn Fn(Column) -> Option<String>,
) -> Result<String, PassError> {
    let kernel =
        Pipeline::scheduled(recorded, Fusion::Fuse, None)?.then("simplify", simplify)?.finish()?;
    let mut uses = vec![0; kernel.insts.len()];
    kernel.insts.iter().flat_map(Inst::operands).for_each(|operand| uses[operand.index()] += 1);
    let mut writer = Writer { kernel: &kernel, name, texts: Vec::new() };
    let (mut text, mut depth) = (String::new(), 0);
    for (value, inst) in kernel.walk(0..kernel.insts.len()) {
        let expression = writer.expression(inst);
        // A load is named, since its column may change before it is used.
        let inline = inst.is_arithmetic() || matches!(inst.op, Op::Step(_) | Op::Tap(..));
        if inline
            && (inst.operands().is_empty()
                || uses[value.index()] == 1 && expression.len() <= INLINE_LENGTH)
        {
            writer.texts.push(expression);
            continue;
        }
        writer.texts.push(format!("v{}", value.0));
        let line = match inst.op {
            Op::Term(reduce) => format!("v{} = {} of {expression}", value.0, reduce.word()),
            _ if inst.ty != Type::Void || inst.op.is_pure() => {
                format!("v{} = {expression}", value.0)
            }
            _ => expression,
        };
        let starts_phase = inst.op.phase().is_some();
        depth = if starts_phase {
            0
        } else {
            depth - usize::from(matches!(inst.op, Op::End | Op::Else))
        };
        if inst.op != Op::End {
            writeln!(text, "{}{line}", "    ".repeat(depth)).expect("a string takes any text");
        }
        depth += usize::from(starts_phase || inst.op.opens_region() || inst.op == Op::Else);
    }
    Ok(text)
}

struct Writer<'a> {
    kernel: &'a Kernel,
    name: &'a dyn Fn(Column) -> Option<String>,
    texts: Vec<String>,
}

impl Writer<'_> {
    fn field(&self, column: Column) -> String {
        let item = if self.kernel.dimension(column.set) == 0 { "p" } else { "i" };
        format!(
            "{item}.{}",
            (self.name)(column).unwrap_or_else(|| format!("scratch{}", column.component))
        )
    }

    fn expression(&self, inst: Inst) -> String {
        let operands: Vec<&str> =
            inst.operands().iter().map(|operand| &*self.texts[operand.index()]).collect();
        let ([a, b, c], all) =
            (std::array::from_fn(|n| operands.get(n).copied().unwrap_or("")), operands.join(", "));
        match inst.op {
            Op::Const(bits) => Bits(bits).text(inst.ty),
            Op::Param(n) => format!("argument{n}"),
            Op::Unary(Unary::Cast) => format!("{}({a})", inst.ty.word()),
            Op::Binary(op) if let Some(symbol) = symbol(op) => format!("({a} {symbol} {b})"),
            Op::Select => format!("({b} if {a} else {c})"),
            Op::Load(column) => self.field(column),
            Op::Store(column) => format!("{} = {a}", self.field(column)),
            Op::LoadAt(column) => format!("{} at node ({all})", self.field(column)),
            Op::Fetch(cell) => format!("table{}[{a}].{}", cell.table, cell.component),
            Op::Accumulate(cell, reduce) => format!(
                "table{}[{a}].{} takes the {} with {b}",
                cell.table,
                cell.component,
                reduce.word()
            ),
            Op::Phase(Domain::Once) => "once:".into(),
            Op::Phase(Domain::Items(set)) if self.kernel.dimension(set) == 0 => {
                format!("for each particle p of set {set}:")
            }
            Op::Phase(Domain::Items(set)) => format!("for each active node i of set {set}:"),
            Op::Phase(Domain::Outside(_)) => "for each particle p outside the mesh:".into(),
            Op::Only => format!("skip it unless {a}"),
            Op::If => format!("if {a}:"),
            Op::Else => "else:".into(),
            Op::Phi => format!("{a} from the first arm, or {b} from the second"),
            Op::Loop => "loop:".into(),
            Op::Carry => format!("{a} at first"),
            Op::While => format!("leave the loop unless {a}"),
            Op::Next => format!("{a} = {b} for the next round"),
            Op::Stencil(_) => format!("the stencil from node ({all})"),
            Op::Sum => format!("for each node i of {a}, k steps from its first:"),
            Op::Step(axis) => format!("k{axis}"),
            Op::Tap(axis, step) => format!("({a} if k{axis} == {step} else {b})"),
            Op::Term(_) => a.into(),
            Op::Deposit(channel) => format!(
                "i.total{channel} takes the {} with {a}",
                self.kernel.channels[channel as usize].reduce.word()
            ),
            Op::Received(channel) => format!("i.total{channel}"),
            Op::Reach(column, reach) => {
                format!("{} the nodes that {} keeps active", reach.word(), self.field(column))
            }
            op => format!("{}({all})", Inst::new(op, inst.ty, &[] as &[Value])),
        }
    }
}

fn symbol(op: Binary) -> Option<&'static str> {
    Some(match op {
        Binary::Add => "+",
        Binary::Sub => "-",
        Binary::Mul => "*",
        Binary::Div => "/",
        Binary::Less => "<",
        Binary::LessOrEqual => "<=",
        Binary::Equal => "==",
        _ => return None,
    })
}
