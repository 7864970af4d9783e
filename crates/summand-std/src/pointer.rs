//! The sparse layout.

use summand::Layout;

/// The layout in which only active nodes take memory and time.
///
/// The default sizes suit the dimension. `Pointer.block(16).levels([8, 4])` chooses others, which
/// changes speed and memory but not which nodes are active.
#[derive(Clone, Copy, Debug)]
pub struct Pointer;

/// A [`Pointer`] layout with chosen sizes. `Grid::new` checks them.
#[derive(Clone, Debug, Default)]
pub struct PointerBuilder(Layout);

impl Pointer {
    /// See [`PointerBuilder::block`].
    pub fn block(self, edge: u32) -> PointerBuilder {
        PointerBuilder::default().block(edge)
    }

    /// See [`PointerBuilder::levels`].
    pub fn levels(self, edges: impl IntoIterator<Item = u32>) -> PointerBuilder {
        PointerBuilder::default().levels(edges)
    }
}

impl PointerBuilder {
    /// Sets the nodes along the edge of a block, a power of two.
    pub fn block(self, edge: u32) -> Self {
        Self(Layout { block: Some(edge), ..self.0 })
    }

    /// Sets the children along the edge of each level of pointer tables, from the blocks up.
    pub fn levels(self, edges: impl IntoIterator<Item = u32>) -> Self {
        Self(Layout { levels: Some(edges.into_iter().collect()), ..self.0 })
    }
}

impl From<Pointer> for Layout {
    fn from(_: Pointer) -> Self {
        Self::default()
    }
}

impl From<PointerBuilder> for Layout {
    fn from(builder: PointerBuilder) -> Self {
        builder.0
    }
}
