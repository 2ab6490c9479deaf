//! OpenCL, which is PoCL's CUDA device on our driver: finding it, and showing programs no other platform.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use softwarp_protocol::Settings;

use crate::cache::Cache;
use crate::compiler::{Compiler, Kind, folders_in};
use crate::failure::{Failure, Result};
use crate::toolkit::{Runtime, Variables, put_first};

const CHOICE: &str = "SOFTWARP_POCL";
/// Platforms that some loaders add to those in `OCL_ICD_VENDORS`.
const LIBRARY_LIST: &str = "OCL_ICD_FILENAMES";
const CUDA_DEVICE: &str = "lib/pocl/libpocl-devices-cuda.so";
const LIBDEVICE: &str = "nvvm/libdevice/libdevice.10.bc";

/// PoCL's `-g` asks for DWARF 4, whose records of calls crash LLVM in any kernel that keeps a call, as to `printf`.
/// PoCL has no option for the version. It takes the two as one, and splits them at the tab for clang.
const WITH_LINES: &str = "-g\t-dwarf-version=3";

const INSTALL: &str = "`CONDA_OVERRIDE_CUDA=12.9 micromamba create -n softwarp-opencl -c conda-forge pocl-cuda=7.1 \
    cuda-nvvm-tools=12.9` (conda works too; the second package is under NVIDIA's licence)";

/// A conda environment with `pocl-cuda`.
pub struct Pocl {
    pub prefix: PathBuf,
    /// The folder with NVIDIA's maths library, without which PoCL offers no compiler.
    toolkit: PathBuf,
}

impl Pocl {
    /// The failure says how to get it.
    pub fn require() -> Result<Pocl> {
        let chosen = env::var_os(CHOICE).filter(|prefix| !prefix.is_empty()).map(PathBuf::from);
        let prefixes = chosen.clone().map_or_else(likely_prefixes, |prefix| vec![prefix]);
        let found = prefixes.into_iter().find(|prefix| prefix.join(CUDA_DEVICE).is_file());
        let prefix = found.and_then(|prefix| std::path::absolute(prefix).ok()).ok_or_else(|| {
            let place = chosen.map_or_else(|| "was not found".into(), |it| format!("is not in {}", it.display()));
            Failure::Stopped(format!(
                "OpenCL needs pocl-cuda, which {place}. Install it with {INSTALL}, or set {CHOICE} to its prefix"
            ))
        })?;
        let nvcc =
            std::iter::once_with(|| Some(Compiler::find(Some(Kind::Nvcc)).ok()?.path.ancestors().nth(2)?.into()));
        let named = ["POCL_CUDA_TOOLKIT_PATH", "CUDA_HOME"].into_iter().flat_map(folders_in);
        let mut toolkits = [prefix.clone()].into_iter().chain(named).chain(nvcc.flatten());
        let toolkit = toolkits.find(|folder| folder.join(LIBDEVICE).is_file()).ok_or_else(|| {
            Failure::Stopped(format!(
                "pocl-cuda needs NVIDIA's libdevice. Install nvcc, or run `micromamba install -p {} -c conda-forge \
                 cuda-nvvm-tools=12.9`; both are under NVIDIA's licence",
                prefix.display()
            ))
        })?;
        Ok(Pocl { prefix, toolkit })
    }

    pub fn headers(&self) -> PathBuf {
        self.prefix.join("include")
    }

    pub fn libraries(&self) -> PathBuf {
        self.prefix.join("lib")
    }
}

/// The variables under which OpenCL's loaders find softwarp alone. Without PoCL they find `native/no_opencl.c`, which
/// gives the advice when a program asks for a platform.
pub fn variables(cache: &Cache, runtime: &Runtime, settings: &Settings) -> Result<Variables> {
    let pocl = Pocl::require();
    let library = match &pocl {
        Ok(pocl) => pocl.libraries().join("libpocl.so.2"),
        Err(_) => runtime.libraries().join("libsoftwarp_no_opencl.so"),
    };
    let is_whole = |folder: &Path| folder.join("softwarp.icd").is_file();
    let vendors = cache.folder("toolkits", &library, is_whole, |draft, _| {
        fs::write(draft.join("softwarp.icd"), library.as_os_str().as_bytes())
    })?;
    let mut variables: Variables = vec![("OCL_ICD_VENDORS", vendors.into())];
    // The user's own list must give way. An empty one would make the loader in PyOpenCL's wheel corrupt the heap.
    variables.extend(env::var_os(LIBRARY_LIST).map(|_| (LIBRARY_LIST, library.into())));
    let pocl = match pocl {
        Ok(pocl) => pocl,
        Err(advice) => return Ok([variables, vec![("SOFTWARP_OPENCL_ADVICE", advice.to_string().into())]].concat()),
    };
    variables.extend([
        (CHOICE, pocl.prefix.into()),
        put_first("OPENCL_LAYERS", runtime.libraries().join("libsoftwarp_opencl_layer.so"))?,
        ("POCL_CUDA_TOOLKIT_PATH", pocl.toolkit.into()),
        // This hides the CPU, if the environment has that device too.
        ("POCL_DEVICES", vec!["cuda"; settings.gpus as usize].join(" ").into()),
        ("POCL_PLATFORM_NAME_OVERRIDE", "softwarp (Portable Computing Language)".into()),
        // Without those threads, PoCL aborts at a user event.
        ("POCL_CUDA_DISABLE_QUEUE_THREADS", "0".into()),
        ("POCL_CACHE_DIR", cache.place("programs", "OpenCL").into()),
    ]);
    if (settings.check.is_some() || settings.profile.is_some()) && env::var_os("POCL_EXTRA_BUILD_FLAGS").is_none() {
        // Lines are those of PoCL's copy of the source, which reports then quote.
        variables.push(("POCL_EXTRA_BUILD_FLAGS", WITH_LINES.into()));
        variables.push(("POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES", "1".into()));
    }
    Ok(variables)
}

/// The active conda environment, the one whose platforms the user has chosen, and all that conda has listed.
fn likely_prefixes() -> Vec<PathBuf> {
    let mut prefixes = folders_in("CONDA_PREFIX");
    prefixes
        .extend(folders_in("OCL_ICD_VENDORS").iter().filter_map(|vendors| Some(vendors.ancestors().nth(3)?.into())));
    let list =
        env::var_os("HOME").and_then(|home| fs::read_to_string(Path::new(&home).join(".conda/environments.txt")).ok());
    prefixes.extend(list.iter().flat_map(|list| list.lines()).map(PathBuf::from));
    prefixes
}
