//! What the macros expand to: the typed recording of a kernel, and its launch.
//!
//! Inside [`launch`], an expansion binds its sets to indices. Each statement then starts a phase,
//! with [`Index::statement`] or [`uniform`], and computes on traced values.

mod index;
mod stage;
mod stencil;
mod table;

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use summand_ir::record::{self, effect};
use summand_ir::{Domain, Frame, Op, Reduce};
pub use summand_ir::{Traced, TracedBool, TracedInt};
use summand_math::{Leaf, Value};

pub use self::index::{Index, NodeIndex, ParticleIndex};
pub use self::stage::{Ambient, Stage, Staged};
pub use self::stencil::{Pair, Stencil};
pub use self::table::TableView;
use crate::backend::SetStore;
use crate::table::SharedTable;
use crate::{Component, Device, Error, Reduced, Result, Site, Table};

/// A set as a launch holds it.
#[derive(Clone)]
pub(crate) struct SetBinding {
    pub(crate) device: Device,
    pub(crate) store: Arc<Mutex<SetStore>>,
    pub(crate) components: Arc<[Component]>,
}

impl SetBinding {
    pub(crate) fn new(device: &Device, store: SetStore, components: Vec<Component>) -> Self {
        Self {
            device: device.clone(),
            store: Arc::new(Mutex::new(store)),
            components: components.into(),
        }
    }
}

/// The data behind a recording's declarations.
#[derive(Default)]
pub(crate) struct Bindings {
    device: Option<Device>,
    pub(crate) sets: Vec<SetBinding>,
    pub(crate) tables: Vec<Option<SharedTable>>,
    pub(crate) frames: Vec<Frame>,
}

thread_local! {
    static BINDINGS: RefCell<Bindings> = RefCell::default();
}

impl Bindings {
    fn run_on(&mut self, device: &Device) {
        if !self.device.get_or_insert_with(|| device.clone()).is(device) {
            record::fail("its sets and tables are on different devices".into());
        }
    }
}

/// Records `body` and runs it.
pub fn launch(site: Site, body: impl FnOnce()) -> Result<()> {
    let mut body = Some(body);
    launch_erased(site, &mut || body.take().map_or((), |body| body()))
}

/// Records `body` and runs it. It ends in a [`uniform`] statement, whose value is the kernel's.
pub fn launch_for_value<V: Staged>(
    site: Site,
    body: impl FnOnce() -> V,
) -> Result<Reduced<V::Host>> {
    let mut output = None;
    launch(site, || {
        let value = body();
        let device = BINDINGS.with_borrow(|bindings| bindings.device.clone());
        let table = device.map(|device| Table::zeros(&device, 1));
        if let Some(Ok(table)) = &table {
            effect(Op::Phase(Domain::Once), &[]);
            table::accumulate(table.declare::<f64>(), table::first_entry(), Reduce::Sum, value);
        }
        output = table;
    })?;
    output.expect("a launch has a device").map(Reduced)
}

/// Not generic, so that it is optimised even in a user's debug build.
fn launch_erased(site: Site, body: &mut dyn FnMut()) -> Result<()> {
    struct Outer(Bindings);
    impl Drop for Outer {
        fn drop(&mut self) {
            BINDINGS.set(std::mem::take(&mut self.0));
        }
    }
    let start = Instant::now();
    let _outer = Outer(BINDINGS.take());
    let (mut recording, ()) = record::record(body);
    let bindings = BINDINGS.take();
    match (recording.error.take(), &bindings.device) {
        (None, Some(device)) => device.launch(site, start, recording, &bindings),
        (error, _) => Err(Error::Kernel {
            kernel: site,
            message: error.unwrap_or_else(|| "it binds no set".into()),
        }),
    }
}

/// Starts a statement that depends on no particle or node, and has no effect.
pub fn uniform() {
    effect(Op::Lazy(Domain::Once), &[]);
}

/// Starts a statement that depends on no particle or node, and adds to a table.
pub fn once() {
    effect(Op::Phase(Domain::Once), &[]);
}

/// Shows each traced scalar of `value` to `action`, with its place in the order.
fn each_scalar<V: Value>(mut value: V, mut action: impl FnMut(u32, summand_ir::Value)) {
    let mut place = 0;
    value.visit(&mut |leaf| {
        match leaf {
            Leaf::Traced(handle) => action(place, summand_ir::Value(*handle)),
            Leaf::Host(_) => record::fail(
                "it sums or stores a plain Rust number; capture it as a variable".into(),
            ),
        }
        place += 1;
    });
}
