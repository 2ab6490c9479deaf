//! What a program's file says about the way it uses CUDA. Only its tables are read, so this is quick for any size.

use std::fs::File;
use std::path::{Path, PathBuf};

use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH};
use object::read::ReadCache;
use object::read::elf::{Dyn, ElfFile64};
use object::{Endianness, Object, ObjectSymbol};

#[derive(Debug)]
pub struct Binary {
    pub path: PathBuf,
    /// The sonames that it asks the loader for.
    pub libraries: Vec<String>,
    /// Its own search path, with `$ORIGIN` filled in.
    pub folders: Vec<PathBuf>,
    /// Whether that path is an `RPATH`, which the loader tries before `LD_LIBRARY_PATH`.
    pub has_rpath: bool,
    /// The functions with CUDA's prefixes that it expects of a library.
    pub imports: Vec<String>,
    /// The functions with those prefixes that it offers.
    pub exports: Vec<String>,
    pub has_device_code: bool,
    pub has_our_static_runtime: bool,
    /// It is a HIP program that was built for 32 lanes.
    pub has_narrow_wavefronts: bool,
    /// It asks libgomp to run OpenACC or OpenMP regions on a device.
    pub has_offload_regions: bool,
    /// It gives libgomp code for a device.
    pub has_offload_code: bool,
}

impl Binary {
    /// `None` if the file is no 64-bit ELF file that we can read.
    pub fn read(path: &Path) -> Option<Binary> {
        let data = ReadCache::new(File::open(path).ok()?);
        let elf = ElfFile64::<Endianness, _>::parse(&data).ok()?;
        let (endian, sections) = (elf.endian(), elf.elf_section_table());
        let dynamic = sections.dynamic(endian, &data).ok()?;
        let strings = |tag| -> Vec<String> {
            let Some((entries, link)) = dynamic else { return Vec::new() };
            let table = sections.strings(endian, &data, link).unwrap_or_default();
            let texts =
                entries.iter().filter(|entry| entry.d_tag(endian) == tag).flat_map(|entry| entry.string(endian, table));
            texts.map(|text| String::from_utf8_lossy(text).into_owned()).collect()
        };
        let (rpath, runpath) = (strings(DT_RPATH), strings(DT_RUNPATH));
        let origin = path.canonicalize().ok()?.parent()?.display().to_string();
        let folders = runpath.iter().chain(&rpath).flat_map(|list| list.split(':'));
        let symbols = if elf.kind() == object::ObjectKind::Relocatable { elf.symbols() } else { elf.dynamic_symbols() };
        let (mut imports, mut exports) = (Vec::new(), Vec::new());
        let (mut has_offload_regions, mut has_offload_code) = (false, false);
        for symbol in symbols {
            match symbol.name().ok().filter(|_| symbol.is_undefined()) {
                Some("GOACC_parallel_keyed" | "GOMP_target_ext") => has_offload_regions = true,
                Some("GOMP_offload_register_ver") => has_offload_code = true,
                _ => {}
            }
            match symbol.name().ok().filter(|name| has_cuda_prefix(name)) {
                Some(name) if !symbol.is_undefined() => exports.push(name.to_owned()),
                Some(name) if !symbol.is_weak() => imports.push(name.to_owned()),
                _ => {}
            }
        }
        Some(Binary {
            path: path.to_owned(),
            libraries: strings(DT_NEEDED),
            folders: folders
                .map(|text| text.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin).into())
                .collect(),
            has_rpath: !rpath.is_empty() && runpath.is_empty(),
            imports,
            exports,
            has_offload_regions: has_offload_regions && elf.kind() != object::ObjectKind::Relocatable,
            has_offload_code,
            has_device_code: elf.section_by_name(".nvFatBinSegment").is_some(),
            has_narrow_wavefronts: elf.section_by_name(".softwarp_hip_32").is_some(),
            has_our_static_runtime: elf.section_by_name(".softwarp_static").is_some(),
        })
    }

    /// Device code has to be registered with a runtime. If none is imported, one is inside.
    pub fn has_nvidias_static_runtime(&self) -> bool {
        let registers = self.imports.iter().any(|name| name.starts_with("__cudaRegister"));
        self.has_device_code && !registers && !self.has_our_static_runtime
    }

    pub fn links(&self, start: &str) -> bool {
        self.libraries.iter().any(|library| library.starts_with(start))
    }
}

/// `cudaMalloc`, `__cudaRegisterVar`, `cuInit` and `cublasCreate`, but not `cuserid` or `cudnnCreate`.
fn has_cuda_prefix(name: &str) -> bool {
    let rest = ["__cuda", "cuda", "cublas", "cufft", "curand", "cusparse", "cu"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix));
    rest.is_some_and(|rest| rest.starts_with(|letter: char| letter.is_ascii_uppercase()))
}
