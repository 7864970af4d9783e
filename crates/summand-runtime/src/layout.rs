//! How a grid keeps its nodes.

use crate::{Error, Result};

/// A description of a grid's storage, which each back end carries out.
///
/// Nodes live in cubic blocks, found through a tree of pointer tables under a hashed root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// Whether every node is always active.
    pub dense: bool,
    /// Nodes along the edge of a block. `None` suits the dimension.
    pub block: Option<u32>,
    /// Children along the edge of each level of pointer tables, from the blocks up. `None` suits
    /// the dimension.
    pub levels: Option<Vec<u32>>,
}

/// The layout in which every node is active.
#[derive(Clone, Copy, Debug)]
pub struct Dense;

impl From<Dense> for Layout {
    fn from(_: Dense) -> Self {
        Self { dense: true, ..Self::default() }
    }
}

const MAX_EDGE: u32 = 32;
const MAX_LEVELS: usize = 4;

impl Layout {
    /// The edge of a block and of each level.
    pub(crate) fn sizes(&self, dimension: usize) -> Result<(u32, Vec<u32>)> {
        let (least, usual) = [(32, 32), (8, 32), (4, 8)][dimension - 1];
        let block = self.block.unwrap_or(usual);
        if !(block.is_power_of_two() && (least..=MAX_EDGE).contains(&block)) {
            return Err(Error::Input(format!(
                "a block's edge in {dimension}D is a power of two from {least} to {MAX_EDGE}, not {block}"
            )));
        }
        let levels = self.levels.clone().unwrap_or_else(|| vec![usual, usual / 2]);
        let fits = |edge: &u32| edge.is_power_of_two() && (2..=MAX_EDGE).contains(edge);
        if levels.len() > MAX_LEVELS || !levels.iter().all(fits) {
            return Err(Error::Input(format!(
                "a grid has at most {MAX_LEVELS} levels, each a power of two from 2 to {MAX_EDGE}, not {levels:?}"
            )));
        }
        Ok((block, levels))
    }
}
