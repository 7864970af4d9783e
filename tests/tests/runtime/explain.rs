//! `explain` shows what became of a kernel.

use summand::prelude::*;
use summand::{Explanation, Result};
use summand_ir::Kernel;
use summand_tests::on_every_device;

use crate::scene::{Grid2, at_rest, cube};

/// A kernel with one sum that splits and one that does not.
fn explained(device: &Device) -> Result<Explanation> {
    let mut grid = Grid2::new(device, &cube(8), Pointer)?;
    let mut points = Particles::new(device, [at_rest([0.5; 2])])?;
    g2p2g!(grid => i, points => p, w = BSpline::<2> => ip, {
        m[p] = Σ w[ip] * exp(m[i]);
        v[i] = Σ m[p] * grad(w[ip]);
    })?;
    let [explanation] = device.explain()?.try_into().expect("one kernel has run");
    assert_eq!(device.profile().kernels[0].compilations, 1);
    Ok(explanation)
}

#[track_caller]
fn assert_shows(explanation: &Explanation, title: &str, phrases: &[&str]) {
    let text =
        explanation.section(title).unwrap_or_else(|| panic!("no `{title}` in {explanation}"));
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}

#[test]
fn the_loops_use_the_names_of_fields() {
    on_every_device(|device| {
        let phrases = ["for each particle p", "for each active node i", "p.m = ", "i.v"];
        assert_shows(&explained(device)?, "loops", &phrases);
        Ok(())
    });
}

#[test]
fn the_ir_after_each_pass_parses_back() -> Result<()> {
    let explanation = explained(&summand::cpu()?)?;
    for title in [
        "recorded",
        "after reach",
        "after schedule",
        "after simplify",
        "after split",
        "after expand",
    ] {
        let text = explanation.section(title).expect(title);
        assert_eq!(text.parse::<Kernel>().expect(title).to_string(), text, "{title}");
    }
    Ok(())
}

#[test]
fn each_sum_has_its_lowering_and_reason_and_each_phase_its_code() -> Result<()> {
    let explanation = explained(&summand::cpu()?)?;
    let lowerings = [
        "(into particles): general loop over the stencil: its term is not linear",
        "(into nodes): split into",
        "its term is linear",
    ];
    assert_shows(&explanation, "sums", &lowerings);
    assert_shows(&explanation, "machine code", &["phase 0", "phase 1", "mul", "ret"]);
    assert!(explanation.to_string().starts_with(&format!("# g2p2g! at {}:", file!())));
    Ok(())
}
