//! The helper for a crate's `build.rs`.
use crate::{installed, Error, Result, Status};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Those that choose the compilers, or that nvcc and the preprocessor obey.
const VARIABLES: &str = "CUDACXX CUDA_HOME CUDA_PATH CUDAHOSTCXX NVCC_CCBIN NVCC_PREPEND_FLAGS \
    NVCC_APPEND_FLAGS CPATH CPLUS_INCLUDE_PATH C_INCLUDE_PATH COMPILER_PATH GCC_EXEC_PREFIX CUDAFE_FLAGS \
    INCLUDES SYSTEM_INCLUDES NVLINK_FLAGS NVVM_FLAGS NV_NVVM_VERSION OCG_FLAGS PTXAS_FLAGS";

/// Runs `cukiln build` from a build script, for [`include_table!`](crate::include_table).
///
/// ```no_run
/// fn main() -> cukiln::Result<()> {
///     cukiln::Build::new("kernels").source("kernels/vector.cu").archs("8.0;9.0+PTX").run()
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is built until `run` is called"]
pub struct Build {
    name: String,
    arguments: Vec<OsString>,
    compiler_flags: Vec<OsString>,
}

impl Build {
    /// A table of this name. A crate may build several.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), arguments: Vec::new(), compiler_flags: Vec::new() }
    }

    /// Adds a source, which is an area named after the file. Or gives a project file, in place of sources.
    pub fn source(self, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let looks_like_option = path.to_string_lossy().starts_with('-');
        self.arg(if looks_like_option { Path::new(".").join(path) } else { path.into() })
    }

    /// Adds a folder of headers.
    pub fn include(self, folder: impl AsRef<Path>) -> Self {
        self.arg("-I").arg(folder.as_ref())
    }

    /// Defines a macro, as `NAME` or `NAME=VALUE`.
    pub fn define(self, definition: &str) -> Self {
        self.arg("-D").arg(definition)
    }

    /// Chooses the GPUs, as CMake (`80-real;90`) or PyTorch (`8.0;9.0+PTX`) lists them.
    pub fn archs(self, list: &str) -> Self {
        self.arg("--archs").arg(list)
    }

    /// Names a template's instance, an overload or a family, as `--instantiate` does.
    pub fn instantiate(self, name: &str, kernel: &str) -> Self {
        self.arg("--instantiate").arg(format!("{name}={kernel}"))
    }

    /// Adds a flag of nvcc's, such as `--use_fast_math`.
    pub fn flag(mut self, flag: impl AsRef<OsStr>) -> Self {
        self.compiler_flags.push(flag.as_ref().into());
        self
    }

    /// Adds any other argument of `cukiln build`.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().into());
        self
    }

    /// Builds the table in `OUT_DIR`, and has cargo do so again when any file or variable that it read changes.
    /// The compilers' warnings become cargo's. The manifest is copied beside the programs, as
    /// `target/PROFILE/PACKAGE.NAME.manifest.json`.
    pub fn run(&self) -> Result<()> {
        let out =
            PathBuf::from(env::var_os("OUT_DIR").ok_or_else(|| failure("only a build script can run this"))?);
        let depfile = out.join(format!("{}.inputs.d", self.name));
        let program = find_command()?;
        let mut command = Command::new(&program);
        command.args(["build", "--embed", "file", "--bindings", "rust", "--name", &self.name]);
        command.arg("-o").arg(&out).arg("--depfile").arg(&depfile);
        command.args(&self.arguments).arg("--").args(&self.compiler_flags);
        command.env("MAKEFLAGS", env::var_os("CARGO_MAKEFLAGS").unwrap_or_default()); // shares cargo's jobs
        let output = command
            .output()
            .map_err(|error| failure(&format!("cannot run {}: {error}", program.display())))?;
        let messages = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            return Err(failure(&format!(
                "cukiln build failed ({}):\n{}",
                output.status,
                messages.trim_end()
            )));
        }
        for line in messages.lines() {
            println!("cargo:warning={line}");
        }
        println!("cargo:rerun-if-changed={}", program.display());
        watch_inputs(&depfile)?;
        self.copy_manifest(&out)
    }

    /// `OUT_DIR` has a hash in its path, so an audit could not name the manifest there. It lies in the folder
    /// `build`, and the programs lie beside that.
    fn copy_manifest(&self, out: &Path) -> Result<()> {
        let name = format!("{}.manifest.json", self.name);
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        match out.ancestors().take(4).find(|folder| folder.ends_with("build")) {
            Some(build) => {
                let copy = build.with_file_name(format!("{package}.{name}"));
                let copied = fs::copy(out.join(name), &copy);
                copied
                    .map(drop)
                    .map_err(|error| failure(&format!("cannot write {}: {error}", copy.display())))
            }
            None => Ok(()),
        }
    }
}

fn failure(message: &str) -> Error {
    Error::new(Status::COMPILE, message)
}

/// The command that was installed with the loader writes tables which that loader reads, so it comes first.
fn find_command() -> Result<PathBuf> {
    let words = installed::ask(&["--variable=cukiln", "cukiln"]).map_err(|message| failure(&message))?;
    Some(PathBuf::from(words.join(" ")))
        .filter(|program| program.is_file() && !installed::is_cross_build())
        .or_else(installed::command_on_path)
        .ok_or_else(|| failure("the cukiln command is not on PATH"))
}

/// A depfile has each input on an indented line of its own. It puts a backslash before a space, `#` or `:`, and
/// doubles `$`. No path in it has a backslash of its own.
fn watch_inputs(depfile: &Path) -> Result<()> {
    let rule =
        fs::read(depfile).map_err(|error| failure(&format!("cannot read {}: {error}", depfile.display())))?;
    for line in String::from_utf8_lossy(&rule).lines().filter_map(|line| line.strip_prefix("  ")) {
        let path = line.strip_suffix(" \\").unwrap_or(line).replace('\\', "").replace("$$", "$");
        println!("cargo:rerun-if-changed={path}");
    }
    for variable in VARIABLES.split_whitespace() {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    Ok(())
}
