//! Shares tasks among threads. Which thread takes a task never shows in its result.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use summand_runtime::{Error, Result};

/// Work, in nanoseconds, below which waking another thread costs more than it gains.
const WORK_FOR_A_THREAD: usize = 25_000;

/// More threads than any machine has: a mistake, which would take minutes to start.
const MAX_THREADS: usize = 4096;

/// The calling thread, and a pool with the others.
pub struct Workers {
    pool: Option<ThreadPool>,
}

impl Workers {
    pub fn new(threads: usize) -> Result<Self> {
        if threads > MAX_THREADS {
            return Err(Error::Input(format!(
                "a device has at most {MAX_THREADS} threads, not {threads}"
            )));
        }
        let build = |threads| {
            let builder = ThreadPoolBuilder::new()
                .num_threads(threads)
                .thread_name(|n| format!("summand-{n}"));
            builder.build().map_err(|cause| Error::Device(format!("cannot start threads: {cause}")))
        };
        let threads = if threads == 0 { build(0)?.current_num_threads() } else { threads };
        Ok(Self { pool: (threads > 1).then(|| build(threads - 1)).transpose()? })
    }

    pub fn count(&self) -> usize {
        1 + self.pool.as_ref().map_or(0, ThreadPool::current_num_threads)
    }

    /// How many threads pay for this many tasks, which take about this long together.
    pub fn wanted(&self, tasks: usize, nanoseconds: usize) -> usize {
        self.count().min(tasks).min(nanoseconds / WORK_FOR_A_THREAD).max(1)
    }

    /// Runs `task` on every item, on one thread for each state. Returns the results that there
    /// are, in the order of the items.
    ///
    /// Each thread starts on its own stretch of the items, the same in every call, so that it
    /// finds them in its cache. Then it takes from the far end of the others'.
    pub fn run<S: Send, T: Send, R: Send>(
        &self,
        states: &mut [S],
        items: &mut [T],
        task: impl Fn(&mut S, &mut T) -> Option<R> + Sync,
    ) -> Vec<R> {
        let (Some(pool), [_, _, ..], [_, _, ..]) = (&self.pool, &*states, &*items) else {
            return items.iter_mut().filter_map(|item| task(&mut states[0], item)).collect();
        };
        let share = items.len().div_ceil(states.len());
        let queues: Vec<_> =
            items.chunks_mut(share).map(|chunk| Mutex::new(chunk.iter_mut().enumerate())).collect();
        let (results, busy) = (Mutex::new(Vec::new()), AtomicUsize::new(states.len()));
        let work = |thread: usize, state: &mut S| {
            let (_mode, _busy) = (FlushDenormals::new(), Busy(&busy));
            let mut own = Vec::new();
            for turn in 0..queues.len() {
                let queue = (thread + turn) % queues.len();
                let take = || {
                    if turn == 0 {
                        queues[queue].lock().next()
                    } else {
                        queues[queue].lock().next_back()
                    }
                };
                while let Some((place, item)) = take() {
                    own.extend(task(state, item).map(|result| (queue * share + place, result)));
                }
            }
            results.lock().append(&mut own);
        };
        let (first, others) = states.split_first_mut().expect("there are two states or more");
        let share_out = || {
            pool.in_place_scope(|scope| {
                for (thread, state) in others.iter_mut().enumerate() {
                    let work = &work;
                    scope.spawn(move |_| work(thread + 1, state));
                }
                work(0, first);
                // The last tasks end sooner than this thread could sleep and be woken.
                (0..1000)
                    .take_while(|_| busy.load(Ordering::Relaxed) > 0)
                    .for_each(|_| std::thread::yield_now());
            });
        };
        // A thread of the user's own pool would take up their other jobs while it waits, and one of
        // those might launch on this device.
        match rayon::current_thread_index() {
            Some(_) => std::thread::scope(|scope| drop(scope.spawn(share_out))),
            None => ({ share_out })(),
        }
        let mut results = results.into_inner();
        results.sort_unstable_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }
}

struct Busy<'a>(&'a AtomicUsize);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

/// While this lives, the thread takes denormal numbers as zero. They would be many times slower.
pub struct FlushDenormals(u64);

impl FlushDenormals {
    pub fn new() -> Self {
        let before = control::read();
        control::write(before | control::FLUSH);
        Self(before)
    }
}

impl Drop for FlushDenormals {
    fn drop(&mut self) {
        control::write(self.0);
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod control {
    use std::arch::asm;

    pub const FLUSH: u64 = 1 << 15 | 1 << 6;

    pub fn read() -> u64 {
        let mut mode = 0u32;
        // SAFETY: this writes the four bytes of `mode`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack)) };
        mode.into()
    }

    pub fn write(mode: u64) {
        // SAFETY: callers change the treatment of denormals alone, and restore it.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &(mode as u32), options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod control {
    use std::arch::asm;

    pub const FLUSH: u64 = 1 << 24;

    pub fn read() -> u64 {
        let mode;
        // SAFETY: this only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nostack)) };
        mode
    }

    pub fn write(mode: u64) {
        // SAFETY: callers change the treatment of denormals alone, and restore it.
        unsafe { asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub const FLUSH: u64 = 0;

    pub fn read() -> u64 {
        0
    }

    pub fn write(_: u64) {}
}
