//! Reads the text form.

use std::iter::Peekable;
use std::str::{FromStr, SplitWhitespace};

use rustc_hash::FxHashMap;

use super::print::PLAIN;
use crate::{
    Binary, Bits, Builtin, Cell, Channel, Column, Domain, Fault, Inst, Kernel, Op, Reach, Reduce,
    Relation, Set, SetKind, Table, Type, Unary, Value,
};

/// Text that is not a kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    line: usize,
    message: String,
}

type Parsed<T> = Result<T, String>;

impl FromStr for Kernel {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (mut kernel, mut names) = (Self::default(), FxHashMap::default());
        for (number, line) in text.lines().enumerate() {
            let code = line.split('#').next().unwrap_or_default();
            Line(code.split_whitespace().peekable())
                .read(&mut kernel, &mut names)
                .map_err(|message| ParseError { line: number + 1, message })?;
        }
        Ok(kernel)
    }
}

struct Line<'a>(Peekable<SplitWhitespace<'a>>);

impl<'a> Line<'a> {
    fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let word = self.0.next().ok_or_else(|| format!("expected {what}"))?;
        read(word).ok_or_else(|| format!("expected {what}, found `{word}`"))
    }

    fn eat(&mut self, word: &str) -> bool {
        self.0.next_if_eq(&word).is_some()
    }

    fn number<N: FromStr>(&mut self) -> Parsed<N> {
        self.take("a number", |word| word.parse().ok())
    }

    fn ty(&mut self) -> Parsed<Type> {
        self.take("a type", Type::from_word)
    }

    fn reduce(&mut self) -> Parsed<Reduce> {
        self.take("sum, min or max", Reduce::from_word)
    }

    fn rest<T>(&mut self, mut read: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        std::iter::from_fn(|| self.0.peek().is_some().then(|| read(self))).collect()
    }

    fn column(&mut self) -> Parsed<Column> {
        self.take("a component such as 0.1", |word| {
            let (set, component) = word.split_once('.')?;
            Some(Column { set: set.parse().ok()?, component: component.parse().ok()? })
        })
    }

    fn cell(&mut self) -> Parsed<Cell> {
        self.column().map(|Column { set, component }| Cell { table: set, component })
    }

    fn domain(&mut self) -> Parsed<Domain> {
        match self.0.next() {
            Some("once") => Ok(Domain::Once),
            Some("items") => self.number().map(Domain::Items),
            Some("outside") => self.number().map(Domain::Outside),
            _ => Err("expected once, items or outside".into()),
        }
    }

    fn read(mut self, kernel: &mut Kernel, names: &mut FxHashMap<&'a str, Value>) -> Parsed<()> {
        let Some(first) = self.0.next() else { return Ok(()) };
        match first {
            "set" => {
                let kind = if self.eat("grid") {
                    SetKind::Grid { dimension: self.number()?, block: self.number()? }
                } else {
                    self.take("particles or grid", |word| {
                        (word == "particles").then_some(SetKind::Particles)
                    })?
                };
                kernel.sets.push(Set { kind, components: self.rest(Self::ty)? });
            }
            "table" => {
                let temporary = if self.eat("given") { None } else { Some(self.reduce()?) };
                kernel.tables.push(Table { temporary, components: self.rest(Self::ty)? });
            }
            "relation" => kernel.relations.push(Relation::Stencil {
                particles: self.number()?,
                grid: self.number()?,
                width: self.number()?,
                position: self.number()?,
                anchor: self.number()?,
            }),
            "channel" => kernel.channels.push(Channel { reduce: self.reduce()?, ty: self.ty()? }),
            _ => {
                let name = first.strip_suffix(':');
                let (ty, word) = match name {
                    Some(_) => (
                        self.ty()?,
                        self.take("=", |word| (word == "=").then_some(()))
                            .and(self.take("an operation", Some))?,
                    ),
                    None => (Type::Void, first),
                };
                let op = self.op(word, ty)?;
                let operands = self
                    .rest(|line| line.take("an earlier value", |word| names.get(word).copied()))?;
                if operands.len() > 3 {
                    return Err("more than three operands".into());
                }
                let value = kernel.push(Inst::new(op, ty, &operands));
                names.extend(name.map(|name| (name, value)));
            }
        }
        self.0.next().map_or(Ok(()), |word| Err(format!("unexpected `{word}`")))
    }

    fn op(&mut self, word: &str, ty: Type) -> Parsed<Op> {
        Ok(match word {
            "const" if ty == Type::Bool => Op::Const(self.number::<bool>()?.into()),
            "const" if ty == Type::F32 => Op::Const(self.number::<f32>()?.to_bits().into()),
            "const" => Op::Const(Bits::real(ty, self.number()?).0),
            "param" => Op::Param(self.number()?),
            "load" => Op::Load(self.column()?),
            "store" => Op::Store(self.column()?),
            "load_at" => Op::LoadAt(self.column()?),
            "index" => Op::Index(self.number()?),
            "fetch" => Op::Fetch(self.cell()?),
            "accumulate" => Op::Accumulate(self.cell()?, self.reduce()?),
            "check" => Op::Check(self.take("a fault", Fault::from_word)?),
            "phase" => Op::Phase(self.domain()?),
            "lazy" => Op::Lazy(self.domain()?),
            "call" => Op::Call(self.take("a built-in function", Builtin::from_word)?),
            "stencil" => Op::Stencil(self.number()?),
            "step" => Op::Step(self.number()?),
            "tap" => Op::Tap(self.number()?, self.number()?),
            "term" => Op::Term(self.reduce()?),
            "deposit" => Op::Deposit(self.number()?),
            "received" => Op::Received(self.number()?),
            "reach" => Op::Reach(self.column()?, self.take("a kind of reach", Reach::from_word)?),
            "moment" => Op::Moment(self.column()?),
            "spread" => Op::Spread(self.number()?),
            _ => (PLAIN.iter().find(|plain| plain.1 == word).map(|plain| plain.0))
                .or(Unary::from_word(word).map(Op::Unary))
                .or(Binary::from_word(word).map(Op::Binary))
                .ok_or_else(|| format!("unknown operation `{word}`"))?,
        })
    }
}
