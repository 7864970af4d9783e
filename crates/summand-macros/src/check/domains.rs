//! Finds the set of each statement and the range of each sum, from the indices that they mention.

use proc_macro2::{Ident, Span};
use syn::Result;

use super::structure::no_effect;
use super::{Plan, Range};
use crate::header::{Header, Macro, Relation, RelationId, SetId};
use crate::parse::Kernel;
use crate::refuse;
use crate::tree::{Assign, Expr, Kind, LocalId, Node, Reduce, Root, Sum, assigned};

pub fn plan(header: &Header, kernel: &Kernel) -> Result<Plan> {
    let mut planner = Planner {
        header,
        kernel,
        domains: vec![None; kernel.locals.len()],
        sums: vec![Range::Items; kernel.sums],
        node_locals: vec![Vec::new(); kernel.sums],
        scatters: header.kind == Macro::P2g,
        has_gathered: false,
    };
    for (set, filter) in kernel.filters.iter().enumerate() {
        filter
            .iter()
            .try_for_each(|filter| planner.in_header(filter, set, "a `where` condition"))?;
    }
    for (basis, relation) in kernel.bases.iter().zip(&header.relations) {
        planner.in_header(basis, relation.particles, "a basis")?;
    }
    let (mut domains, mut turn) = (Vec::new(), None);
    for (place, statement) in kernel.statements.iter().enumerate() {
        domains.push(planner.statement(statement)?.map(|domain| domain.set));
        if header.kind == Macro::G2p2g && planner.scatters {
            turn.get_or_insert(place);
        }
    }
    if let Some(value) = &kernel.value {
        no_effect(value, "the result of a kernel")?;
        if let Some(mention) = planner.statement(value)? {
            let index = planner.index(mention.set);
            let advice = match header.kind {
                Macro::Each => "reduce it with `Σ`, `max` or `min`, or end the line with `;`",
                _ => "store it in a field, and reduce that in an `each!`",
            };
            refuse!(
                mention.span,
                "a kernel's result is one value, but this has one for each `{index}`; {advice}"
            );
        }
    }
    Ok(Plan { domains, sums: planner.sums, node_locals: planner.node_locals, turn })
}

/// A place where an expression depends on a set's index.
#[derive(Clone, Copy)]
struct Mention {
    set: SetId,
    span: Span,
    /// The local that holds a value for each item, if the index itself is not there.
    through: Option<LocalId>,
}

/// A sum, and where it stands in its statement.
struct Site<'a> {
    sum: &'a Sum,
    span: Span,
    /// Whether it is in a branch or a loop, or after another part of the statement.
    is_nested: bool,
    /// Whether it is all that is added to a table.
    feeds_table: bool,
}

struct Planner<'a> {
    header: &'a Header,
    kernel: &'a Kernel,
    /// For each local, the set over which it varies.
    domains: Vec<Option<SetId>>,
    sums: Vec<Range>,
    node_locals: Vec<Vec<LocalId>>,
    /// Whether sums over a stencil now lead into nodes.
    scatters: bool,
    has_gathered: bool,
}

impl Planner<'_> {
    fn index(&self, set: SetId) -> &Ident {
        &self.header.sets[set].index
    }

    /// The first mention of each set outside sums.
    fn mentions(&self, expr: &Expr) -> Vec<Mention> {
        let mut mentions: Vec<Mention> = Vec::new();
        let mut parts: Vec<_> =
            expr.walk_where(|part| !matches!(part.kind, Kind::Sum(_))).collect();
        // What a statement assigns decides its set, so an error is put on the other index.
        parts.sort_by_key(|part| {
            !matches!(part.kind, Kind::Assign(Assign { root: Root::Field(_), .. }))
        });
        for part in parts {
            let (set, through) = match &part.kind {
                Kind::Field(_, Some(Node::Absolute(_))) => continue,
                Kind::Field(field, _) | Kind::Assign(Assign { root: Root::Field(field), .. }) => {
                    (Some(field.set), None)
                }
                Kind::OfNode(_, set) => (Some(*set), None),
                Kind::Local(id) | Kind::Assign(Assign { root: Root::Local(id), .. }) => {
                    (self.domains[*id], Some(*id))
                }
                _ => continue,
            };
            if let Some(set) = set.filter(|&set| mentions.iter().all(|earlier| earlier.set != set))
            {
                mentions.push(Mention { set, span: part.span, through });
            }
        }
        mentions
    }

    /// How a message refers to a mention.
    fn describe(&self, mention: Mention) -> String {
        let index = self.index(mention.set);
        match mention.through {
            Some(id) => format!("`{}` has a value for each `{index}`", self.kernel.locals[id].name),
            None => format!("this depends on `{index}`"),
        }
    }

    fn in_header(&self, expr: &Expr, own: SetId, what: &str) -> Result<()> {
        no_effect(expr, what)?;
        if let Some(sum) = expr.walk().find(|part| matches!(part.kind, Kind::Sum(_))) {
            refuse!(sum.span, "{what} cannot hold a sum; compute it in an earlier kernel");
        }
        if let Some(other) = self.mentions(expr).into_iter().find(|mention| mention.set != own) {
            refuse!(
                other.span,
                "{}, but {what} sees only `{}`",
                self.describe(other),
                self.index(own)
            );
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Expr) -> Result<Option<Mention>> {
        let own = self.mentions(statement);
        if let [first, second, ..] = own[..] {
            let advice = match self.header.kind {
                Macro::Each => "reduce one set with `Σ`, or read a node with `T[i.at(node)]`",
                _ => "they meet only inside a sum, and `Σ` stops at a `+` or a `-`",
            };
            refuse!(
                second.span,
                "{}, but the statement runs over `{}`; {advice}",
                self.describe(second),
                self.index(first.set)
            );
        }
        let mut domain = own.first().copied();
        let declared: Vec<_> = statement
            .walk_where(|part| !matches!(part.kind, Kind::Sum(_)))
            .flat_map(Expr::declares)
            .collect();
        self.vary(&declared, domain);

        let mut sites = Vec::new();
        find_sums(statement, false, false, &mut sites);
        let mut ranged = Vec::new();
        for site in sites {
            match self.items_of(&site, domain)? {
                Some(items) => domain = Some(items),
                None => ranged.push(site),
            }
        }
        if own.is_empty() && domain.is_some() {
            each_adds_a_sum(statement)?;
        }
        let over_nodes = domain.is_some_and(|domain| self.header.is_grid(domain.set));
        if self.header.kind == Macro::G2p2g
            && over_nodes
            && (self.has_gathered || !ranged.is_empty())
        {
            self.scatters = true;
        }
        for site in &ranged {
            self.sums[site.sum.id] = self.range(site, &mut domain)?;
            if let Range::Scatter(id) = self.sums[site.sum.id] {
                let grid = self.header.relations[id].grid;
                self.node_locals[site.sum.id] = self.locals_over(grid, &site.sum.term);
            }
        }
        self.vary(&declared, domain);
        self.vary(&assigned([statement]), domain);
        Ok(domain)
    }

    /// The locals that depend on `set`, those that `term` declares included.
    fn locals_over(&self, set: SetId, term: &Expr) -> Vec<LocalId> {
        let mut locals =
            Vec::from_iter((0..self.domains.len()).filter(|&id| self.domains[id] == Some(set)));
        for part in term.walk() {
            match &part.kind {
                Kind::Let(binding) if part.depends_on(set, &locals) => {
                    locals.extend(&binding.binds)
                }
                Kind::Assign(_) if part.depends_on(set, &locals) => locals.extend(assigned([part])),
                _ => {}
            }
        }
        locals
    }

    fn vary(&mut self, locals: &[LocalId], domain: Option<Mention>) {
        locals.iter().for_each(|&id| self.domains[id] = domain.map(|domain| domain.set));
    }

    /// The statement's set, if the sum just says that each of its items adds to a table.
    fn items_of(&self, site: &Site, domain: Option<Mention>) -> Result<Option<Mention>> {
        if !site.feeds_table || !pairs(site.sum).is_empty() {
            return Ok(None);
        }
        let mentions: Vec<_> = domain.into_iter().chain(self.mentions(&site.sum.term)).collect();
        let Some(&first) = mentions.first() else {
            return self
                .only_set(site)
                .map(|set| Some(Mention { set, span: site.span, through: None }));
        };
        Ok(mentions.iter().all(|mention| mention.set == first.set).then_some(first))
    }

    /// The set of a sum that mentions none.
    fn only_set(&self, site: &Site) -> Result<SetId> {
        if self.header.sets.len() > 1 {
            refuse!(
                site.span,
                "this sum mentions no index, so it could run over any of the sets; use an `each!` \
                 with just one"
            );
        }
        Ok(0)
    }

    /// Decides what a sum runs over. A sum over a stencil also decides the statement's set.
    fn range(&mut self, site: &Site, domain: &mut Option<Mention>) -> Result<Range> {
        let mentions = self.mentions(&site.sum.term);
        let range = match self.relation(site, &mentions, *domain)? {
            Some(id) => {
                let relation = &self.header.relations[id];
                // A table wants the total over all pairs, and inactive nodes would drop theirs.
                let into_nodes = match domain {
                    Some(domain) if site.feeds_table => {
                        self.scatters && domain.set == relation.grid
                    }
                    _ => self.scatters && !site.feeds_table,
                };
                let set = if into_nodes { relation.grid } else { relation.particles };
                *domain = Some(self.receiver(site, relation, set, &mentions, *domain)?);
                if into_nodes { Range::Scatter(id) } else { Range::Gather(id) }
            }
            None => match mentions[..] {
                [] => Range::Whole(self.only_set(site)?),
                [only] => Range::Whole(only.set),
                [first, second, ..] => refuse!(
                    second.span,
                    "{}, but the sum runs over `{}`, and no basis relates the two; write a sum \
                     for each",
                    self.describe(second),
                    self.index(first.set)
                ),
            },
        };
        if let Range::Gather(_) = range {
            self.has_gathered = true;
        } else if site.is_nested {
            refuse!(
                site.span,
                "this sum must be complete before its statement starts, so it cannot be inside a \
                 branch, a loop or a block; compute it first with `let total = Σ …;`, or move the \
                 `if` into its term"
            );
        }
        Ok(range)
    }

    /// The relation whose stencil the sum runs over, if any.
    fn relation(
        &self,
        site: &Site,
        mentions: &[Mention],
        domain: Option<Mention>,
    ) -> Result<Option<RelationId>> {
        let relations = &self.header.relations;
        if let [(id, _), others @ ..] = &pairs(site.sum)[..] {
            if let Some((other, span)) = others.iter().find(|(other, _)| other != id) {
                let (first, second) = (&relations[*id].index, &relations[*other].index);
                refuse!(
                    *span,
                    "one sum cannot run over both `{first}` and `{second}`; write a sum for each"
                );
            }
            return Ok(Some(*id));
        }
        let fits = |relation: &Relation| {
            let source = if self.scatters { relation.particles } else { relation.grid };
            mentions.iter().all(|mention| relation.relates(mention.set))
                && (mentions.is_empty() || mentions.iter().any(|mention| mention.set == source))
        };
        let mut fitting: Vec<_> = (0..relations.len()).filter(|&id| fits(&relations[id])).collect();
        let reaches =
            |id: &RelationId| domain.is_some_and(|domain| relations[*id].relates(domain.set));
        if fitting.iter().any(reaches) {
            fitting.retain(reaches);
        }
        if let [first, second, ..] = fitting[..] {
            let (first, second) = (&relations[first].index, &relations[second].index);
            refuse!(
                site.span,
                "this sum could run over `{first}` or `{second}`; use a weight or an offset in \
                 its term"
            );
        }
        Ok(fitting.first().copied())
    }

    /// Checks a sum over a stencil that leads into `set`, and gives the statement's set.
    fn receiver(
        &self,
        site: &Site,
        relation: &Relation,
        set: SetId,
        mentions: &[Mention],
        domain: Option<Mention>,
    ) -> Result<Mention> {
        let pair = &relation.index;
        if let Some(other) = mentions.iter().find(|mention| !relation.relates(mention.set)) {
            refuse!(
                other.span,
                "{}, but the sum runs over `{pair}`; write a sum for each set",
                self.describe(*other)
            );
        }
        if let Some(read) =
            site.sum.term.walk().find(|part| matches!(part.kind, Kind::Field(_, Some(_))))
        {
            refuse!(
                read.span,
                "a sum over a stencil reads only the nodes of its pairs; read this one first with \
                 `let`"
            );
        }
        let Some(other) = domain.filter(|domain| domain.set != set) else {
            return Ok(domain.unwrap_or(Mention { set, span: site.span, through: None }));
        };
        let (target, actual) = (self.index(set), self.index(other.set));
        let advice = match self.header.kind {
            _ if !relation.relates(other.set) => "use the basis that relates that set",
            Macro::P2g => "use `g2p!` to sum into particles, or `each!` to sum over all of them",
            Macro::G2p => "use `p2g!` to sum into nodes, or `each!` to sum over all of them",
            _ => "in `g2p2g!`, sums into particles come before the first statement of the nodes",
        };
        refuse!(
            site.span,
            "this sum over `{pair}` gives a value for each `{target}`, but its statement runs \
             over `{actual}`; {advice}"
        )
    }
}

/// In a statement that only a `Σ` makes run for each item, any other addition would be repeated.
fn each_adds_a_sum(statement: &Expr) -> Result<()> {
    for part in statement.walk() {
        if let Kind::Assign(Assign { root: Root::Table(..), value, .. }) = &part.kind
            && !matches!(value.kind, Kind::Sum(_))
        {
            refuse!(
                part.span,
                "a sum in the same branch, loop or block would repeat this for each of its items; \
                 write `Σ` here too, or move this to a statement of its own"
            );
        }
    }
    Ok(())
}

/// The weights and offsets in a term.
fn pairs(sum: &Sum) -> Vec<(RelationId, Span)> {
    let of_pair = |part: &Expr| match part.kind {
        Kind::OfPair(_, relation) => Some((relation, part.span)),
        _ => None,
    };
    sum.term.walk().filter_map(of_pair).collect()
}

fn find_sums<'a>(expr: &'a Expr, is_nested: bool, is_table_value: bool, sites: &mut Vec<Site<'a>>) {
    if let Kind::Sum(sum) = &expr.kind {
        let feeds_table = is_table_value && sum.reduce == Reduce::Sum;
        return sites.push(Site { sum, span: expr.span, is_nested, feeds_table });
    }
    // The leading parts that run exactly once, before anything else in the expression.
    let unconditional = match expr.kind {
        Kind::While(..) => 0,
        Kind::If(..) | Kind::Block(..) => 1,
        Kind::For(_) => 2,
        _ => usize::MAX,
    };
    let adds_to_table = matches!(expr.kind, Kind::Assign(Assign { root: Root::Table(..), .. }));
    for (place, part) in expr.children().into_iter().enumerate() {
        find_sums(part, is_nested || place >= unconditional, adds_to_table && place == 0, sites);
    }
}
