//! Finds an installed cukiln through pkg-config. Both this crate's build script and `Build` use it.
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

const REQUIREMENTS: [&str; 2] = ["cukiln >= 2.0", "cukiln < 3"];

fn watched(variable: &str) -> Option<OsString> {
    println!("cargo:rerun-if-env-changed={variable}");
    env::var_os(variable)
}

pub fn is_cross_build() -> bool {
    env::var_os("HOST") != env::var_os("TARGET")
}

pub fn command_on_path() -> Option<PathBuf> {
    let folders = env::var_os("PATH")?;
    env::split_paths(&folders).map(|folder| folder.join("cukiln")).find(|program| program.is_file())
}

fn pkg_config() -> Result<Command, String> {
    let mut command = Command::new(watched("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into()));
    let target = env::var("TARGET").unwrap_or_default();
    let variable = format!("PKG_CONFIG_PATH_{}", target.replace(['-', '.'], "_"));
    if let Some(folders) = watched(&variable) {
        command.env("PKG_CONFIG_PATH", "").env("PKG_CONFIG_LIBDIR", folders);
    } else if is_cross_build() {
        return Err(format!("set {variable} to the lib/pkgconfig of a cukiln that was built for {target}"));
    } else {
        let given = watched("PKG_CONFIG_PATH").unwrap_or_default();
        let beside_command = command_on_path()
            .and_then(|program| program.canonicalize().ok())
            .and_then(|program| Some(program.parent()?.parent()?.join("lib/pkgconfig")));
        let folders = env::split_paths(&given).chain(beside_command);
        command.env("PKG_CONFIG_PATH", env::join_paths(folders).unwrap_or(given));
    }
    Ok(command)
}

/// pkg-config puts a backslash before each byte that a shell would read otherwise.
fn split_words(text: &[u8]) -> Vec<String> {
    let mut words = vec![Vec::new()];
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        let last = words.len() - 1;
        match byte {
            b'\\' => words[last].extend(bytes.next()),
            b' ' | b'\n' => words.push(Vec::new()),
            _ => words[last].push(byte),
        }
    }
    words.iter().filter(|word| !word.is_empty()).map(|word| String::from_utf8_lossy(word).into()).collect()
}

/// The words that pkg-config prints for these arguments, if the target has a loader of this crate's version.
pub fn ask(arguments: &[&str]) -> Result<Vec<String>, String> {
    let mut answer = Vec::new();
    for arguments in [&["--exists", REQUIREMENTS[0], REQUIREMENTS[1]], arguments] {
        let output = pkg_config()?.args(arguments).output();
        let output =
            output.map_err(|error| format!("cannot run pkg-config to find cukiln's loader: {error}"))?;
        if !output.status.success() {
            return Err(
                "pkg-config finds no cukiln 2: install it with `cmake --install`, and add its bin to \
                        PATH or its lib/pkgconfig to PKG_CONFIG_PATH"
                    .into(),
            );
        }
        answer = output.stdout;
    }
    Ok(split_words(&answer))
}
