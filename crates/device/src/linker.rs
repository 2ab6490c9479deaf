//! Device code that a program hands over while it runs, in any of the forms that hold PTX.

use std::collections::HashSet;
use std::sync::Arc;

use softwarp_ptx::fatbin::{self, EntryKind, FatbinError, Image, Portability, Target};
use softwarp_ptx::{Module, verify_links};

use crate::{Error, Library, Result};

/// Stands between the modules of a linked image. So that is text, and needs no length beside it.
const SEPARATOR: &str = "\n// ---- next linked module ----\n";

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// Gathers modules, and checks them as a driver does.
pub struct Linker {
    capability: u32,
    modules: Vec<Arc<Module>>,
    /// Some came as bare text, which no compiler need have checked.
    has_text: bool,
    /// What the inputs have defined that no other may, and the first name that another has.
    names: HashSet<String>,
    repeated: Option<String>,
    register_limit: Option<u32>,
}

impl Linker {
    /// For a device of this compute capability, which is 90 for `sm_90`.
    pub fn new(capability: u32) -> Linker {
        let (modules, names) = (Vec::new(), HashSet::new());
        Linker { capability, modules, has_text: false, names, repeated: None, register_limit: None }
    }

    /// Bounds the registers of a thread in the kernels that are added from now on, unless they have a bound of their own.
    pub fn with_register_limit(self, register_limit: Option<u32>) -> Linker {
        Linker { register_limit, ..self }
    }

    /// Adds PTX, a fat binary, an object file, a static library, or what [`Linker::image`] has made.
    pub fn add(&mut self, bytes: &[u8]) -> Result {
        if bytes.starts_with(fatbin::ARCHIVE_MAGIC) {
            let members = fatbin::archive_members(bytes)?.into_iter();
            let mut objects = members.filter(|member| member.starts_with(ELF_MAGIC));
            return objects.try_for_each(|object| self.add_object(object));
        }
        if bytes.starts_with(ELF_MAGIC) { self.add_object(bytes) } else { self.add_image(&Image::parse(bytes)?) }
    }

    /// As [`Linker::add`], for one input among several: a name that an earlier one has defined spoils the link. A static
    /// library only offers its names, and so may repeat any.
    pub fn add_input(&mut self, bytes: &[u8]) -> Result {
        let earlier = self.modules.len();
        self.add(bytes)?;
        if bytes.starts_with(fatbin::ARCHIVE_MAGIC) {
            return Ok(());
        }
        let own = self.modules[earlier..].iter().flat_map(|module| module.exclusive_names());
        let own: HashSet<String> = own.map(str::to_owned).collect();
        self.repeated = self.repeated.take().or_else(|| own.intersection(&self.names).min().cloned());
        self.names.extend(own);
        self.require_distinct_names()
    }

    /// Stands for NVIDIA's `libcudadevrt.a`, which holds no PTX. Most of what that defines is built into softwarp.
    pub fn add_device_runtime(&mut self) -> Result {
        self.add_input(include_bytes!("grid_group.ptx"))
    }

    /// All that was added, as one image that ends with a NUL.
    pub fn image(&self) -> Result<Vec<u8>> {
        self.require_distinct_names()?;
        verify_links(&self.modules, is_supplied)?;
        let texts: Vec<&str> = self.modules.iter().map(|module| module.text()).collect();
        Ok((texts.join(SEPARATOR) + "\0").into_bytes())
    }

    pub fn library(self) -> Result<Arc<Library>> {
        if self.has_text {
            verify_links(&self.modules, is_supplied)?;
        }
        Ok(Library::new(self.modules, None))
    }

    fn require_distinct_names(&self) -> Result {
        self.repeated.clone().map_or(Ok(()), |name| Err(Error::DefinedTwice(name)))
    }

    fn add_object(&mut self, file: &[u8]) -> Result {
        if let Some(target) = cubin_target(file) {
            return Err(FatbinError::NoPtx { found: vec![target] }.into());
        }
        fatbin::embedded_images(file)?.iter().try_for_each(|(_, image)| self.add_image(image))
    }

    fn add_image(&mut self, image: &Image) -> Result {
        let text = image.best_ptx(self.capability)?;
        let is_text = matches!(image, Image::Ptx(_));
        let mut modules = Vec::new();
        for part in text.split(SEPARATOR) {
            let module = Module::parse(self.register_limit.map_or_else(|| part.into(), |most| limited(part, most)))?;
            if is_text {
                module.verify().and_then(|()| module.verify_target(self.capability))?;
            }
            modules.push(Arc::new(module));
        }
        self.has_text |= is_text;
        self.modules.extend(modules);
        Ok(())
    }
}

/// The limit goes into the text, since a linked image is nothing else. Lines keep their numbers.
fn limited(text: &str, registers: u32) -> String {
    let (mut result, mut lacks_limit) = (String::new(), false);
    for line in text.split_inclusive('\n') {
        let code = line.split("//").next().unwrap_or_default();
        lacks_limit |= code.split_whitespace().take(2).any(|word| word == ".entry");
        lacks_limit &= !code.contains(".maxnreg");
        match code.find(['{', ';']).filter(|_| std::mem::take(&mut lacks_limit)) {
            Some(end) if code[end..].starts_with('{') => {
                result += &format!("{} .maxnreg {registers} {}", &line[..end], &line[end..]);
            }
            _ => result += line,
        }
    }
    result
}

/// Whether the system defines this name: a service of the C library, the device runtime or a compiler.
fn is_supplied(name: &str) -> bool {
    matches!(name, "vprintf" | "malloc" | "free") || name.starts_with("__") || name.starts_with("cuda")
}

/// What the ELF file holds, if that is a card's machine code.
fn cubin_target(file: &[u8]) -> Option<Target> {
    const CUDA_MACHINE: [u8; 2] = 190u16.to_le_bytes();
    const FLAGS: usize = 48;
    /// The version of the ABI that moved the architecture to the second byte of the flags.
    const SECOND_BYTE_ABI: u8 = 8;
    let header = file.get(..FLAGS + 2).filter(|header| header[18..20] == CUDA_MACHINE)?;
    let architecture = header[FLAGS + usize::from(header[8] >= SECOND_BYTE_ABI)].into();
    Some(Target { kind: EntryKind::MachineCode, architecture, portability: Portability::Forward })
}
