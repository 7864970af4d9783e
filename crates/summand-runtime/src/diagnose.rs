//! Turns what went wrong in a launch into an error in the user's terms.

use std::collections::BTreeMap;

use summand_ir::{Bits, Column, Failure, Fault, Item, Kernel, Op, Relation};

use crate::backend::SetStore;
use crate::staging::Bindings;
use crate::{Error, Result, Site};

fn item_name(kernel: &Kernel, set: Option<u32>, item: Item) -> Option<String> {
    match item {
        Item::None => None,
        Item::Particle(id) => Some(format!("particle {id}")),
        Item::Node(index) => Some(format!("node {:?}", &index[..kernel.dimension(set?)])),
    }
}

pub(crate) fn failure(
    site: Site,
    kernel: &Kernel,
    sets: &mut [&mut SetStore],
    Failure { item, set, fault, detail }: Failure,
) -> Result<Error> {
    let what = match (fault, item) {
        (Fault::Escaped | Fault::Oversize, Item::Particle(id)) => {
            let position = position_of(kernel, sets, kernel.relations[detail as usize], id)?;
            return Ok(match fault {
                Fault::Escaped => Error::Escaped { kernel: site, id, position },
                _ => Error::Oversize { kernel: site, id, position },
            });
        }
        (Fault::TableIndex, _) => format!("the index {detail} is outside its table"),
        (Fault::DivisionByZero, _) => "an integer is divided by zero".into(),
        _ => "an index is outside its vector, matrix or array".into(),
    };
    let place = item_name(kernel, set, item).map(|name| format!(" for {name}"));
    Ok(Error::Kernel { kernel: site, message: what + &place.unwrap_or_default() })
}

fn position_of(
    kernel: &Kernel,
    sets: &mut [&mut SetStore],
    relation: Relation,
    id: u64,
) -> Result<Vec<f64>> {
    let Relation::Stencil { particles, grid, position, .. } = relation;
    let store = sets[particles as usize].particles();
    let ty = kernel.type_of(Column { set: particles, component: position });
    let (wanted, mut found) = (store.ids()?.binary_search(&id), Vec::new());
    let first = position as usize;
    store.read(first..first + kernel.dimension(grid), &mut |place, row| {
        if wanted == Ok(place) {
            found.extend(row.iter().map(|bits| bits.to_f64(ty)));
        }
    })?;
    Ok(found)
}

/// The infinities and NaNs of each column that a kernel writes, in the order of writing.
pub(crate) type NonFinite = Vec<(Column, BTreeMap<Item, f64>)>;

pub(crate) fn non_finite(kernel: &Kernel, sets: &mut [&mut SetStore]) -> Result<NonFinite> {
    let mut columns = NonFinite::new();
    for inst in &kernel.insts {
        let Op::Store(column) = inst.op else { continue };
        let (ty, component) = (kernel.type_of(column), column.component as usize);
        let mut found = Vec::new();
        let sink = &mut |place: usize, row: &[Bits]| {
            let value = row[0].to_f64(ty);
            if !value.is_finite() {
                found.push((place, value));
            }
        };
        let values = match &mut *sets[column.set as usize] {
            SetStore::Particles(store) => {
                store.read(component..component + 1, sink)?;
                let ids = if found.is_empty() { Vec::new() } else { store.ids()? };
                found.iter().map(|&(place, value)| (Item::Particle(ids[place]), value)).collect()
            }
            SetStore::Grid(store) => {
                let nodes = store.active()?;
                store.read(&nodes, component..component + 1, sink)?;
                found.iter().map(|&(place, value)| (Item::Node(nodes[place]), value)).collect()
            }
        };
        columns.push((column, values));
    }
    Ok(columns)
}

/// The first infinity or NaN that a launch brought about. One that it found is not its fault.
pub(crate) fn newly_non_finite(
    site: Site,
    kernel: &Kernel,
    bindings: &Bindings,
    before: &NonFinite,
    after: &NonFinite,
) -> Option<Error> {
    before.iter().zip(after).find_map(|((_, before), (column, after))| {
        let is_same = |old: f64, new: f64| old == new || old.is_nan() && new.is_nan();
        let (&item, &value) = after
            .iter()
            .find(|&(item, &new)| !before.get(item).is_some_and(|&old| is_same(old, new)))?;
        let components = &bindings.sets[column.set as usize].components;
        Some(Error::NonFinite {
            kernel: site,
            field: components[column.component as usize].name.clone(),
            item: item_name(kernel, Some(column.set), item).unwrap_or_default(),
            value,
        })
    })
}
