//! What a device tells about its kernels.

use std::fmt::{Display, Formatter, Result};
use std::time::Duration;

/// Where a kernel is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The macro, such as `p2g!`.
    pub name: &'static str,
    /// The source file.
    pub file: &'static str,
    /// The line on which the macro is called.
    pub line: u32,
}

impl Display for Site {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{} at {}:{}", self.name, self.file, self.line)
    }
}

/// The cost of one kernel so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelProfile {
    /// The kernel.
    pub site: Site,
    /// How many variants of it were compiled.
    pub compilations: u64,
    /// The time that took.
    pub compile_time: Duration,
    /// How often it was launched.
    pub launches: u64,
    /// The time that took, with tracing and binning but without compiling.
    pub run_time: Duration,
}

/// The cost of each kernel, in the order of first launch. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// One row for each kernel.
    pub kernels: Vec<KernelProfile>,
}

impl Display for Profile {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "compiled  compile ms  launches     run ms    µs each  kernel")?;
        for KernelProfile { site, compilations, compile_time, launches, run_time } in &self.kernels
        {
            let (compile, run) = (compile_time.as_secs_f64() * 1e3, run_time.as_secs_f64() * 1e3);
            let each = run * 1e3 / (*launches).max(1) as f64;
            writeln!(
                f,
                "{compilations:8} {compile:11.2} {launches:9} {run:10.2} {each:10.1}  {site}"
            )?;
        }
        Ok(())
    }
}

/// One part of an [`Explanation`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Such as `loops`, `sums`, `after simplify` or `machine code`.
    pub title: String,
    /// Lines of text.
    pub text: String,
}

/// What became of one kernel. It prints as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// The kernel.
    pub site: Site,
    /// Its forms, from the first to the last.
    pub sections: Vec<Section>,
}

impl Explanation {
    /// The text of the section with this title.
    pub fn section(&self, title: &str) -> Option<&str> {
        self.sections.iter().find(|section| section.title == title).map(|section| &*section.text)
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "# {}", self.site)?;
        self.sections
            .iter()
            .try_for_each(|Section { title, text }| write!(f, "\n## {title}\n{text}"))
    }
}
