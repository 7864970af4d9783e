//! Arrays and single values that stay on a device.

use std::marker::PhantomData;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::backend::TableStore;
use crate::field::decode;
use crate::{Device, Error, Field, Result};

pub(crate) type SharedTable = Arc<Mutex<Box<dyn TableStore>>>;

/// An array that kernels index, as in `materials[kind[p]]`, or sum into, as in
/// `force[body[p]] += Σ f[p]`.
pub struct Table<T> {
    pub(crate) device: Device,
    pub(crate) store: SharedTable,
    len: usize,
    entries: PhantomData<fn() -> T>,
}

impl<T: Field> Table<T> {
    /// Puts entries on a device.
    pub fn new(device: &Device, entries: impl IntoIterator<Item = T>) -> Result<Self> {
        let indexable = |len: usize| match i32::try_from(len) {
            Ok(_) => Ok(len),
            Err(_) => {
                Err(Error::Input(format!("a table has {len} entries, more than an i32 can index")))
            }
        };
        let (entries, mut scalars, mut len) = (entries.into_iter(), Vec::new(), 0);
        // Refused before any is stored, or too many would exhaust memory first.
        let least = indexable(entries.size_hint().0)?.saturating_mul(T::LEN);
        scalars.try_reserve_exact(least).map_err(|_| Error::OutOfMemory {
            purpose: "a table",
            bytes: least as u128 * size_of::<summand_ir::Bits>() as u128,
        })?;
        for entry in entries {
            entry.encode(&mut |bits| scalars.push(bits));
            len = indexable(len + 1)?;
        }
        let store = Arc::new(Mutex::new(device.backend().table(scalars)?));
        Ok(Self { device: device.clone(), store, len, entries: PhantomData })
    }

    /// A table whose scalars are all zero.
    pub fn zeros(device: &Device, len: usize) -> Result<Self> {
        Self::new(device, std::iter::repeat_n(decode(&[]), len))
    }

    /// How many entries there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Replaces all entries. Their number may change; kernels are not compiled again.
    pub fn set(&mut self, entries: impl IntoIterator<Item = T>) -> Result<()> {
        *self = Self::new(&self.device, entries)?;
        Ok(())
    }

    /// Sets every scalar to zero.
    pub fn clear(&mut self) -> Result<()> {
        *self = Self::zeros(&self.device, self.len)?;
        Ok(())
    }

    /// The entries.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let scalars = self.store.lock().read()?;
        Ok((0..self.len).map(|entry| decode(&scalars[entry * T::LEN..])).collect())
    }
}

/// The value of a kernel. It stays on the device, where later kernels can capture it.
pub struct Reduced<T>(pub(crate) Table<T>);

impl<T: Field> Reduced<T> {
    /// Fetches the value.
    pub fn get(&self) -> Result<T> {
        Ok(decode(&self.0.store.lock().read()?))
    }
}

impl<T> std::fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Table").field("len", &self.len).finish_non_exhaustive()
    }
}

impl<T> std::fmt::Debug for Reduced<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reduced").finish_non_exhaustive()
    }
}
