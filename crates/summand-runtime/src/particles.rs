//! Sets of particles.

use std::marker::PhantomData;

use crate::backend::SetStore;
use crate::field::{components_of, decode, encode, types_of};
use crate::staging::SetBinding;
use crate::{Device, Error, Field, Fields, Result, Slot};

/// Particles that are copied to the device at a time.
const CHUNK: usize = 4096;

/// What a transfer does with a particle that is outside its mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Escape {
    /// Fail with [`Error::Escaped`].
    #[default]
    Fail,
    /// Move it to the nearest point of the mesh. A position that is not finite still fails.
    Clamp,
    /// Remove it, and count it in [`Particles::removed`]. So too if its position is not finite.
    Remove,
}

/// A set of particles with the fields of `P`.
///
/// Each particle has an id: 0 for the first added, 1 for the next, and so on. Reads and writes are
/// in the order of the ids, however the device keeps them.
pub struct Particles<P> {
    pub(crate) binding: SetBinding,
    pub(crate) escape: Escape,
    added: u64,
    fields: PhantomData<fn() -> P>,
}

impl<P: Fields> Particles<P> {
    /// Puts particles on a device.
    pub fn new(device: &Device, particles: impl IntoIterator<Item = P>) -> Result<Self> {
        let components = components_of::<P>();
        let store = SetStore::Particles(device.backend().particles(&types_of(&components))?);
        let binding = SetBinding::new(device, store, components);
        let mut set = Self { binding, escape: Escape::default(), added: 0, fields: PhantomData };
        set.extend(particles)?;
        Ok(set)
    }

    /// Adds particles, with new ids.
    pub fn extend(&mut self, particles: impl IntoIterator<Item = P>) -> Result<()> {
        let (mut particles, mut scalars) = (particles.into_iter().peekable(), Vec::new());
        while particles.peek().is_some() {
            scalars.clear();
            let chunk = particles.by_ref().take(CHUNK);
            let count = chunk.fold(0, |count, particle| {
                particle.encode(&mut |bits| scalars.push(bits));
                count + 1
            });
            self.binding.store.lock().particles().append(count, &scalars)?;
            self.added += count as u64;
        }
        Ok(())
    }

    /// How many particles there are.
    pub fn len(&self) -> usize {
        self.binding.store.lock().particles().count()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Chooses what transfers do with a particle outside their mesh.
    pub fn on_escape(&mut self, escape: Escape) {
        self.escape = escape;
    }

    /// How many particles have been removed.
    pub fn removed(&self) -> u64 {
        self.added - self.len() as u64
    }

    /// The ids, ascending.
    pub fn ids(&self) -> Result<Vec<u64>> {
        self.binding.store.lock().particles().ids()
    }

    /// One field of every particle, as in `points.get(|p| p.v)`.
    pub fn get<T: Field>(&self, field: impl FnOnce(P::Slots) -> Slot<T>) -> Result<Vec<T>> {
        let components = field(P::SLOTS).components();
        let mut store = self.binding.store.lock();
        let mut values = vec![decode(&[]); store.particles().count()];
        store.particles().read(components, &mut |place, row| values[place] = decode(row))?;
        Ok(values)
    }

    /// Overwrites one field of every particle.
    pub fn set<T: Field>(
        &mut self,
        field: impl FnOnce(P::Slots) -> Slot<T>,
        values: &[T],
    ) -> Result<()> {
        if values.len() != self.len() {
            return Err(Error::Input(format!(
                "{} values were given for {} particles",
                values.len(),
                self.len()
            )));
        }
        let components = field(P::SLOTS).components();
        self.binding
            .store
            .lock()
            .particles()
            .write(components, &mut |place, row| encode(&values[place], row))
    }

    /// Every particle, whole.
    pub fn to_vec(&self) -> Result<Vec<P>> {
        self.get(|_| Slot::at(0))
    }
}

impl<P: Fields> std::fmt::Debug for Particles<P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Particles").field("len", &self.len()).finish_non_exhaustive()
    }
}
