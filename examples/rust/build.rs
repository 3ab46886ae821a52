//! Builds the kernels into one file, gives the crate its digest, and links the loader.
use std::{env, error::Error, fs, path::PathBuf, process::Command};

/// A depfile puts a backslash before a space, `#` or `:`, and doubles `$`. No path in it has a backslash.
fn unescape(line: &str) -> String {
    line.trim_end_matches(" \\").replace('\\', "").replace("$$", "$")
}

fn main() -> Result<(), Box<dyn Error>> {
    pkg_config::probe_library("cukiln-device")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let built = Command::new(pkg_config::get_variable("cukiln", "cukiln")?)
        .args(["build", "kernels/vector.cu", "--name", "kernels", "--embed", "file", "-o"])
        .arg(&out)
        .arg("--depfile")
        .arg(out.join("kernels.d"))
        .status()?;
    if !built.success() {
        return Err("cukiln build failed".into());
    }

    // Each source, header and compiler is on an indented line of its own.
    let depfile = fs::read_to_string(out.join("kernels.d"))?;
    for line in depfile.lines().filter_map(|line| line.strip_prefix("  ")) {
        println!("cargo:rerun-if-changed={}", unescape(line));
    }

    let manifest: serde_json::Value = serde_json::from_slice(&fs::read(out.join("kernels.manifest.json"))?)?;
    let digest = manifest["digest"].as_str().ok_or("the manifest has no digest")?;
    println!("cargo:rustc-env=KERNELS_DIGEST={digest}");
    Ok(())
}
