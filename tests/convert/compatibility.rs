//! `assert_compatible!`.

use std::panic::{UnwindSafe, catch_unwind};
use std::process::Command;
use std::{env, fs};

use layout_runtime::{Datatype, assert_compatible};

#[derive(Datatype)]
#[repr(u8)]
enum Phase {
    Solid,
    Liquid,
}

#[derive(Datatype)]
struct Particle<I, P> {
    id: I,
    phase: P,
}

fn get_panic_message(test: impl FnOnce() + UnwindSafe) -> String {
    *catch_unwind(test).unwrap_err().downcast().unwrap()
}

#[test]
fn only_changes_that_every_file_survives_pass() {
    #[derive(Datatype)]
    #[repr(u16)]
    enum MorePhases {
        Gas,
        Solid,
        Liquid,
    }
    #[derive(Datatype)]
    #[repr(u8)]
    enum FewerPhases {
        Solid,
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("particle.json");
    fs::write(&path, Particle::<u32, Phase>::LAYOUT.to_json()).unwrap();

    assert_compatible!(Particle<u32, Phase>, path);
    assert_compatible!(Particle<(i64,), MorePhases>, path);
    let message = get_panic_message(|| assert_compatible!(Particle<u16, FewerPhases>, path));
    let flagged: Vec<_> = message.lines().filter_map(|line| line.strip_prefix("! ")).collect();
    assert_eq!(flagged.len(), 2, "{message}");
    assert!(flagged[0].starts_with("id ") && flagged[1].starts_with("phase.Liquid "), "{message}");
}

#[test]
fn a_description_is_written_only_on_request() {
    const PATH_VARIABLE: &str = "DESCRIPTION_PATH";
    if let Some(path) = env::var_os(PATH_VARIABLE) {
        return assert_compatible!(Particle<u32, Phase>, path);
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("layouts/particle.json");
    let message = get_panic_message(|| assert_compatible!(Particle<u32, Phase>, path));
    assert!(message.contains("LAYOUT_UPDATE=1") && !path.exists(), "{message}");

    let mut child = Command::new(env::current_exe().unwrap());
    child.arg("a_description_is_written").env(PATH_VARIABLE, &path).env("LAYOUT_UPDATE", "1");
    assert!(child.output().unwrap().status.success());
    assert_compatible!(Particle<u32, Phase>, path);
}
