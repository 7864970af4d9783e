//! A back end with its kernel cache.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use summand_ir::record::Recording;
use summand_ir::{Stage, Verified, verify};

use crate::backend::{Backend, Launch, Program, SetStore};
use crate::staging::Bindings;
use crate::{
    Component, Error, Explanation, KernelProfile, Profile, Result, Section, Site, diagnose,
};

/// Where data lives and kernels run. Clones share it.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    checked: AtomicBool,
    /// Held throughout a launch, so that launches never wait for each other's sets.
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    places: FxHashMap<Site, usize>,
    kernels: Vec<(KernelProfile, Vec<Variant>)>,
}

/// One recording of a kernel. A captured length, enum or type may give another.
struct Variant {
    recorded: Verified,
    names: Vec<Arc<[Component]>>,
    program: Box<dyn Program>,
}

impl Device {
    /// A device on any back end.
    pub fn new(backend: impl Backend + 'static) -> Self {
        let backend = Box::new(backend);
        Self(Arc::new(Shared { backend, checked: AtomicBool::new(false), cache: Mutex::default() }))
    }

    /// What the device is.
    pub fn name(&self) -> String {
        self.0.backend.name()
    }

    /// In checked mode, a kernel that writes an infinity or a NaN fails, and names the field and
    /// the particle or node. Launches become several times slower.
    pub fn set_checked(&self, checked: bool) {
        self.0.checked.store(checked, Ordering::Relaxed);
    }

    /// The compile time and run time of each kernel so far.
    pub fn profile(&self) -> Profile {
        Profile { kernels: self.0.cache.lock().kernels.iter().map(|kernel| kernel.0).collect() }
    }

    /// What became of each kernel launched so far: its loops, its IR after each pass, the lowering
    /// of each sum, and the machine code.
    pub fn explain(&self) -> Result<Vec<Explanation>> {
        let mut explanations = Vec::new();
        for (profile, variants) in &self.0.cache.lock().kernels {
            for Variant { recorded, names, .. } in variants {
                let name = |column: summand_ir::Column| {
                    names[column.set as usize]
                        .get(column.component as usize)
                        .map(|part| part.name.clone())
                };
                let mut sections = vec![
                    Section { title: "loops".into(), text: summand_ir::loops(recorded, &name)? },
                    Section { title: "recorded".into(), text: recorded.to_string() },
                ];
                let mut log =
                    |title: &str, text| sections.push(Section { title: title.into(), text });
                self.0.backend.compile(recorded, Some(&mut log))?;
                explanations.push(Explanation { site: profile.site, sections });
            }
        }
        Ok(explanations)
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Launches a recording that began at `start`.
    pub(crate) fn launch(
        &self,
        site: Site,
        start: Instant,
        recording: Recording,
        bindings: &Bindings,
    ) -> Result<()> {
        let mut cache = self.0.cache.lock();
        let (profile, variants) = cache.kernel(site);
        let mut compile_time = Duration::ZERO;
        let place = match variants.iter().position(|variant| *variant.recorded == recording.kernel)
        {
            Some(place) => place,
            None => {
                let began = Instant::now();
                let recorded = verify(recording.kernel, Stage::Recorded)?;
                let program =
                    self.0.backend.compile(&recorded, None).map_err(|error| match error {
                        Error::Input(message) => Error::Kernel { kernel: site, message },
                        error => error,
                    })?;
                let names = bindings.sets.iter().map(|set| set.components.clone()).collect();
                variants.push(Variant { recorded, names, program });
                compile_time = began.elapsed();
                profile.compilations += 1;
                profile.compile_time += compile_time;
                variants.len() - 1
            }
        };
        let Variant { recorded, program, .. } = &mut variants[place];

        let mut set_locks: Vec<_> = bindings.sets.iter().map(|set| set.store.lock()).collect();
        let mut sets: Vec<&mut SetStore> = set_locks.iter_mut().map(|lock| &mut **lock).collect();
        let mut table_locks: Vec<_> =
            bindings.tables.iter().map(|table| table.as_ref().map(|table| table.lock())).collect();
        let mut tables: Vec<_> =
            table_locks.iter_mut().map(|lock| lock.as_mut().map(|lock| lock.as_mut())).collect();
        let checked = self.0.checked.load(Ordering::Relaxed);
        let before = checked.then(|| diagnose::non_finite(recorded, &mut sets)).transpose()?;
        let failure = program.launch(Launch {
            sets: &mut sets,
            tables: &mut tables,
            frames: &bindings.frames,
            arguments: &recording.arguments,
        })?;
        profile.launches += 1;
        profile.run_time += start.elapsed().saturating_sub(compile_time);

        let error: Option<Error> = match failure {
            Some(failure) => Some(diagnose::failure(site, recorded, &mut sets, failure)?),
            None if let Some(before) = before => {
                let after = diagnose::non_finite(recorded, &mut sets)?;
                diagnose::newly_non_finite(site, recorded, bindings, &before, &after)
            }
            None => None,
        };
        error.map_or(Ok(()), Err)
    }
}

impl Cache {
    fn kernel(&mut self, site: Site) -> &mut (KernelProfile, Vec<Variant>) {
        let place = *self.places.entry(site).or_insert_with(|| {
            let (compile_time, run_time) = Default::default();
            let profile =
                KernelProfile { site, compilations: 0, compile_time, launches: 0, run_time };
            self.kernels.push((profile, Vec::new()));
            self.kernels.len() - 1
        });
        &mut self.kernels[place]
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
