//! Links the static loader of an installed cukiln.
#[path = "src/installed.rs"]
mod installed;

use std::env;
use std::path::Path;

fn link(options: &[String]) {
    let folders: Vec<&str> = options.iter().filter_map(|option| option.strip_prefix("-L")).collect();
    for folder in &folders {
        println!("cargo:rustc-link-search=native={folder}");
    }
    for library in options.iter().filter_map(|option| option.strip_prefix("-l")) {
        println!("cargo:rustc-link-lib={library}");
        let archives = folders.iter().map(|folder| Path::new(folder).join(format!("lib{library}.a")));
        for archive in archives.filter(|archive| archive.exists()) {
            println!("cargo:rerun-if-changed={}", archive.display());
        }
    }
}

fn main() {
    // Only a table that is built with --compress smallest takes anything from the second package.
    let options = installed::ask(&["--libs", "cukiln-device", "cukiln-lzma"])
        .or_else(|_| installed::ask(&["--libs", "cukiln-device"]));
    match options {
        Ok(options) => link(&options),
        // A build script, `cargo check` and `cargo package` need no loader, and `Build::run` refuses to go on
        // without one. The missing file makes cargo look again at each build.
        Err(message) => {
            println!("cargo:warning={message}");
            let out = env::var_os("OUT_DIR").unwrap_or_default();
            println!("cargo:rerun-if-changed={}", Path::new(&out).join("missing").display());
        }
    }
}
