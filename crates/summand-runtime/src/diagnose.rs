//! Turns what went wrong in a launch into an error in the user's terms.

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

/// Searches the columns that the kernel writes, in the order of writing.
pub(crate) fn non_finite(
    site: Site,
    kernel: &Kernel,
    sets: &mut [&mut SetStore],
    bindings: &Bindings,
) -> Result<Option<Error>> {
    for inst in &kernel.insts {
        let Op::Store(column) = inst.op else { continue };
        let (ty, component) = (kernel.type_of(column), column.component as usize);
        let mut first: Option<(usize, f64)> = None;
        let sink = &mut |place: usize, row: &[Bits]| {
            let value = row[0].to_f64(ty);
            if !value.is_finite() && first.is_none_or(|first| place < first.0) {
                first = Some((place, value));
            }
        };
        let found = match &mut *sets[column.set as usize] {
            SetStore::Particles(store) => {
                store.read(component..component + 1, sink)?;
                let Some((place, value)) = first else { continue };
                (Item::Particle(store.ids()?[place]), value)
            }
            SetStore::Grid(store) => {
                let nodes = store.active()?;
                store.read(&nodes, component..component + 1, sink)?;
                let Some((place, value)) = first else { continue };
                (Item::Node(nodes[place]), value)
            }
        };
        return Ok(Some(Error::NonFinite {
            kernel: site,
            field: bindings.sets[column.set as usize].components[component].name.clone(),
            item: item_name(kernel, Some(column.set), found.0).unwrap_or_default(),
            value: found.1,
        }));
    }
    Ok(None)
}
