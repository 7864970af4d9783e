//! What a kernel's header binds: `grid => i, points => p where …, w => ip`.

use proc_macro2::{Ident, Span, TokenStream};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Result, Token};

use crate::refuse;

/// Which kernel macro was called.
#[derive(Clone, Copy, PartialEq)]
pub enum Macro {
    P2g,
    G2p,
    G2p2g,
    Each,
}

impl Macro {
    pub fn name(self) -> &'static str {
        match self {
            Self::P2g => "p2g!",
            Self::G2p => "g2p!",
            Self::G2p2g => "g2p2g!",
            Self::Each => "each!",
        }
    }

    /// A whole call, for messages.
    pub fn example(self) -> String {
        let header = match self {
            Self::Each => "points => p",
            _ => "grid => i, points => p, w => ip",
        };
        format!("`{}({header}, {{ … }})`", self.name())
    }
}

/// A place in [`Header::sets`].
pub type SetId = usize;
/// A place in [`Header::relations`].
pub type RelationId = usize;

pub struct Header {
    pub kind: Macro,
    pub sets: Vec<Set>,
    pub relations: Vec<Relation>,
}

/// Particles or a grid.
pub struct Set {
    pub place: Expr,
    pub index: Ident,
    pub filter: Option<Expr>,
}

/// A basis between one grid and one set of particles.
pub struct Relation {
    pub name: Ident,
    pub basis: Expr,
    pub index: Ident,
    pub grid: SetId,
    pub particles: SetId,
}

impl Relation {
    pub fn relates(&self, set: SetId) -> bool {
        self.grid == set || self.particles == set
    }
}

/// A set or a basis: they look alike until their indices are compared.
impl Parse for Set {
    fn parse(input: ParseStream) -> Result<Self> {
        let place = input.parse()?;
        if !(input.peek(Token![=>]) && input.peek3(syn::Ident)) {
            refuse!(span_of(&place), "give this an index, as in `points => p`");
        }
        input.parse::<Token![=>]>()?;
        let index = input.parse()?;
        let filter = input.parse::<Option<Token![where]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self { place, index, filter })
    }
}

impl Header {
    pub fn parse(kind: Macro, tokens: TokenStream) -> Result<Self> {
        let entries: Vec<Set> =
            Punctuated::<Set, Token![,]>::parse_terminated.parse2(tokens)?.into_iter().collect();
        let indices: Vec<Ident> = entries.iter().map(|entry| entry.index.clone()).collect();
        for (place, index) in indices.iter().enumerate() {
            if indices[..place].contains(index) {
                refuse!(index.span(), "the index `{index}` is bound twice; rename one of them");
            }
        }
        let (mut bases, mut sets): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| {
            matches!(entry.place, Expr::Assign(_))
                || kind != Macro::Each && halves(&entry.index, &indices).is_some()
        });
        if kind != Macro::Each && bases.is_empty() && sets.len() == 3 {
            bases.extend(sets.pop());
        }
        if let (Macro::Each, Some(basis)) = (kind, bases.first()) {
            refuse!(basis.index.span(), "`each!` takes no basis; use `p2g!` or `g2p!` to transfer");
        }
        if sets.is_empty() || kind != Macro::Each && (bases.is_empty() || sets.len() < 2) {
            let needs = match kind {
                Macro::Each => "particles or a grid",
                _ => "a grid, particles and a basis",
            };
            refuse!(Span::call_site(), "the header needs {needs}, as in {}", kind.example());
        }
        let relations =
            bases.into_iter().map(|entry| relate(entry, &sets)).collect::<Result<_>>()?;
        Ok(Self { kind, sets, relations })
    }

    pub fn set_of(&self, index: &Ident) -> Option<SetId> {
        self.sets.iter().position(|set| set.index == *index)
    }

    pub fn relation_of(&self, index: &Ident) -> Option<RelationId> {
        self.relations.iter().position(|relation| relation.index == *index)
    }

    pub fn binds(&self, index: &Ident) -> bool {
        self.set_of(index).is_some() || self.relation_of(index).is_some()
    }

    /// Whether a basis has this set as its grid.
    pub fn is_grid(&self, set: SetId) -> bool {
        self.relations.iter().any(|relation| relation.grid == set)
    }
}

/// The two indices, in the header's order, whose names make up `joined`.
fn halves(joined: &Ident, indices: &[Ident]) -> Option<(usize, usize)> {
    let mut pairs = (0..indices.len()).flat_map(|a| (a + 1..indices.len()).map(move |b| (a, b)));
    pairs.find(|&(a, b)| {
        let (a, b) = (&indices[a], &indices[b]);
        *joined == format!("{a}{b}") || *joined == format!("{b}{a}")
    })
}

fn relate(entry: Set, sets: &[Set]) -> Result<Relation> {
    let Set { place, index, filter } = entry;
    if let Some(filter) = filter {
        refuse!(span_of(&filter), "`where` filters particles or a grid; move it after their index");
    }
    let (name, basis) = match place {
        Expr::Assign(named) => (bare_name(&named.left).cloned(), *named.right),
        basis => (bare_name(&basis).cloned(), basis),
    };
    let Some(name) = name else {
        refuse!(span_of(&basis), "give this basis a name for its weights: `w = … => {index}`");
    };
    let indices: Vec<Ident> = sets.iter().map(|set| set.index.clone()).collect();
    let Some((first, second)) = halves(&index, &indices).or((sets.len() == 2).then_some((0, 1)))
    else {
        refuse!(
            index.span(),
            "`{index}` does not say which sets this basis relates; \
             join the index of a grid and that of particles, as `ip` joins `i` and `p`"
        );
    };
    // Types are not known yet, so the roles go by custom, and rustc confirms them.
    let names_nodes = |set: SetId| indices[set].to_string().starts_with(['i', 'j', 'k']);
    let swapped = names_nodes(second) && !names_nodes(first);
    let (grid, particles) = if swapped { (second, first) } else { (first, second) };
    Ok(Relation { name, basis, index, grid, particles })
}

/// The name, if the expression is nothing more.
pub fn bare_name(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Group(group) => bare_name(&group.expr),
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The span of the first token.
pub fn span_of(syntax: &impl quote::ToTokens) -> Span {
    syntax.to_token_stream().into_iter().next().map_or_else(Span::call_site, |token| token.span())
}
