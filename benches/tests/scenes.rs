//! The benchmark computes what its peers do, with the same bits however it is run.

use std::process::Command;

use serde_json::Value;

fn run(scene: &str, flags: &[&str]) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_summand-bench"));
    let output = command.args(["--scene", scene, "--steps", "60"]).args(flags).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn kinetic_energy_is_taichis() {
    // From `taichi_peer.py --steps 60 --precision f64`. By then the block has met the floor.
    let scenes = [
        ("fluid3d", 0.2512491090912722),
        ("snow3d", 0.25179758539471425),
        ("fluid2d", 1.1393601277423393),
    ];
    for (scene, expected) in scenes {
        let line = run(scene, &["--precision", "f64"]);
        let energy = line["diagnostics"]["kinetic_energy"].as_f64().unwrap();
        assert!((energy / expected - 1.0).abs() < 1e-9, "{scene}: {energy}");
    }
}

#[test]
fn threads_and_the_width_of_the_mesh_change_no_bit() {
    for scene in ["fluid3d", "snow3d", "fluid2d"] {
        let hash = |flags| run(scene, flags)["state_hash"].as_str().unwrap().to_owned();
        assert_eq!(hash(&["--threads", "3", "--mesh-scale", "32"]), hash(&[]), "{scene}");
    }
}
