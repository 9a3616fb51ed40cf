//! The example, which `cargo test` builds beside the tests.

use std::fs;
use std::path::Path;

use crate::support::{find_example, make_launcher};

/// The plaquette that was printed, or the error.
fn run(ranks: usize, paths: &[&Path]) -> Result<f64, String> {
    let output = make_launcher(ranks, &find_example("openqcd")).args(paths).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    match output.status.success() {
        true => Ok(out.trim().strip_prefix("plaquette ").unwrap().parse().unwrap()),
        false => Err(err),
    }
}

fn check(path: &Path, plaquette: f64, ranks: &[usize]) {
    for &ranks in ranks {
        let directory = tempfile::tempdir().unwrap();
        let copy = directory.path().join("copy");
        assert!((run(ranks, &[path, &copy]).unwrap() - plaquette).abs() < 1e-12, "{ranks} ranks");
        assert!(fs::read(copy).unwrap() == fs::read(path).unwrap(), "{ranks} ranks");
    }
}

/// A 6×4×2×4 lattice whose links are phases times the unit matrix, and its plaquette.
fn abelian() -> (Vec<u8>, f64) {
    const SIZES: [i32; 4] = [6, 4, 2, 4];
    let points = || (0..192).map(|n| [n / 32, n / 8 % 4, n / 4 % 2, n % 4]);
    let step = |mut n: [i32; 4], mu: usize, by: i32| {
        n[mu] = (n[mu] + by).rem_euclid(SIZES[mu]);
        n
    };
    let angle = |n: [i32; 4], mu: usize| {
        f64::from(n.iter().fold(mu as i32, |all, at| 7 * all + at).pow(2)).sin()
    };
    let (mut sum, mut links) = (0.0, Vec::new());
    for (n, mu) in points().flat_map(|n| (0..4).map(move |mu| (n, mu))) {
        let path = |mu, nu| angle(n, mu) + angle(step(n, mu, 1), nu);
        sum += (0..mu).map(|nu| 3.0 * (path(mu, nu) - path(nu, mu)).cos()).sum::<f64>();
        if n.iter().sum::<i32>() % 2 == 1 {
            for phase in [angle(n, mu), angle(step(n, mu, -1), mu)] {
                let entry = |at| if at % 4 == 0 { [phase.cos(), phase.sin()] } else { [0.0; 2] };
                links.extend((0..9).flat_map(entry));
            }
        }
    }
    let plaquette = sum / (6.0 * 192.0);
    (
        [layout_runtime::pack(&[(SIZES, plaquette)]), layout_runtime::pack(&links)].concat(),
        plaquette,
    )
}

#[test]
fn a_generated_configuration_and_damaged_copies() {
    let (directory, (bytes, plaquette)) = (tempfile::tempdir().unwrap(), abelian());
    let path = directory.path().join("configuration");
    fs::write(&path, &bytes).unwrap();
    check(&path, plaquette, &[1, 2, 8]);
    assert!(run(5, &[&path]).unwrap_err().contains("cannot be divided among 5"));

    let refusal = |damage: fn(&mut Vec<u8>)| {
        let mut bytes = bytes.clone();
        damage(&mut bytes);
        fs::write(&path, bytes).unwrap();
        run(2, &[&path]).unwrap_err()
    };
    assert!(refusal(|bytes| bytes[..4].reverse()).contains("outside 1..=1024"));
    assert!(refusal(|bytes| bytes.push(0)).contains("but it has 110617"));
    assert!(refusal(|bytes| bytes[30] ^= 1).contains("the header has plaquette"));
}

#[test]
#[ignore = "needs ../shared/reference"]
fn a_configuration_that_openqcd_wrote() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared/reference/public/openqcd/ym_craypat_openmp1_run3n1");
    assert!(path.exists(), "{} is absent", path.display());
    check(&path, 1.7728452591756048, &[1, 2, 4, 8]);
}
