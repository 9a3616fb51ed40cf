//! Tells the crate whether it is optimised, which no built-in `cfg` does.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(unoptimised)");
    let is_unoptimised = std::env::var_os("OPT_LEVEL").is_some_and(|level| level == "0");
    if is_unoptimised && !cfg!(feature = "debug-kernels") {
        println!("cargo::rustc-cfg=unoptimised");
    }
}
