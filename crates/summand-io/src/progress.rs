//! A progress bar for the time loop.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Yields `steps` while a bar on standard error shows the rate and the time left.
///
/// Nothing is shown when standard error is not a terminal.
pub fn progress<I: IntoIterator>(steps: I) -> impl Iterator<Item = I::Item> {
    let steps = steps.into_iter();
    let (bar, template) = match steps.size_hint() {
        (_, Some(count)) => {
            (ProgressBar::new(count as u64), "{wide_bar} {pos}/{len}, {per_sec:1}, {eta} left")
        }
        (_, None) => (ProgressBar::no_length(), "{spinner} {pos}, {per_sec:1}"),
    };
    let style = ProgressStyle::with_template(template).expect("both templates are valid");
    bar.with_style(style).with_finish(ProgressFinish::Abandon).wrap_iter(steps)
}
