//! The device code that a program announces before `main`, and what has been loaded of it.
//!
//! Registering only notes pointers and names. A binary is read when one of its names is first used, so a program pays
//! for the files that it uses, and one damaged or unsupported file fails no other.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use softwarp_device::fatbin::{self, FatbinError};
use softwarp_device::{Error, Function, Library, Module, Symbol};

use crate::code::{Code, Result};
use crate::runtime::{self, Device};
use crate::{console, handles, host};

const WRAPPER_MAGIC: u32 = 0x4662_43b1;

/// The version whose own image is linked machine code, and that lists the images of its parts.
const LINKED_WRAPPER: u32 = 2;

static REGISTRY: RwLock<Registry> = RwLock::new(Registry { binaries: BTreeMap::new(), names: BTreeMap::new() });

struct Registry {
    binaries: BTreeMap<usize, Arc<Binary>>,
    /// By host address. Every file that uses a template or inline kernel registers it, under the same address.
    names: BTreeMap<usize, Vec<Arc<Name>>>,
}

/// One file's device code, or all the code that was linked together.
struct Binary {
    handle: usize,
    /// The address of the compiler's wrapper, valid until the binary is unregistered.
    wrapper: usize,
    library: OnceLock<Result<Arc<Library>>>,
    /// Managed variables: where the host keeps its pointer to each, and its name.
    managed: Mutex<Vec<(usize, String)>>,
}

struct Name {
    binary: Arc<Binary>,
    kind: NameKind,
    mangled: CString,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    Kernel,
    Variable,
}

/// What one device has loaded.
#[derive(Default)]
pub struct Loaded {
    /// By binary.
    modules: Mutex<FxHashMap<usize, Arc<Module>>>,
    /// By host address, with the binary that each came from.
    functions: RwLock<FxHashMap<usize, (usize, Function)>>,
}

#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    image: *const u8,
    /// For [`LINKED_WRAPPER`], a list that ends with a null pointer.
    parts: *const *const u8,
}

/// Gives the handle for the binary's other registrations.
///
/// # Safety
/// `wrapper` is what a CUDA compiler passes, and stays valid until [`unregister`].
pub unsafe fn register_binary(wrapper: usize) -> usize {
    let handle = handles::fresh();
    let binary = Binary { handle, wrapper, library: OnceLock::new(), managed: Mutex::default() };
    REGISTRY.write().binaries.insert(handle, Arc::new(binary));
    handle
}

pub fn register_name(handle: usize, kind: NameKind, host_address: usize, mangled: &CStr) {
    let mut registry = REGISTRY.write();
    if let Some(binary) = registry.binaries.get(&handle).cloned() {
        let name = Arc::new(Name { binary, kind, mangled: mangled.to_owned() });
        registry.names.entry(host_address).or_default().push(name);
    }
}

/// # Safety
/// `pointer` is the address of a pointer that may be written until the binary is unregistered.
pub unsafe fn register_managed(handle: usize, pointer: usize, mangled: &CStr) {
    if let Some(binary) = REGISTRY.read().binaries.get(&handle) {
        binary.managed.lock().push((pointer, mangled.to_string_lossy().into_owned()));
    }
}

/// Forgets a binary whose library is being closed. Launches that are queued keep what they need.
pub fn unregister(handle: usize) {
    // clang unregisters a program's own code before its static destructors run, which may still launch.
    let wrapper = REGISTRY.read().binaries.get(&handle).map(|binary| binary.wrapper);
    if wrapper.is_none_or(host::is_in_executable) {
        return;
    }
    let mut registry = REGISTRY.write();
    registry.binaries.remove(&handle);
    registry.names.retain(|_, names| {
        names.retain(|name| name.binary.handle != handle);
        !names.is_empty()
    });
    drop(registry);
    for device in runtime::started().map(|runtime| runtime.active_devices()).unwrap_or_default() {
        device.loaded.functions.write().retain(|_, (binary, _)| *binary != handle);
        device.loaded.modules.lock().remove(&handle);
    }
}

/// The mangled name of a registered kernel. It is valid until its binary is unregistered.
pub fn kernel_name(host_address: usize) -> Result<*const c_char> {
    find_kernel(host_address).map(|name| name.mangled.as_ptr())
}

impl Device {
    /// The kernel whose host stub is at this address.
    pub fn function(&self, host_address: usize) -> Result<Function> {
        if let Some((_, function)) = self.loaded.functions.read().get(&host_address) {
            return Ok(function.clone());
        }
        let name = find_kernel(host_address)?;
        let function = self.module(&name.binary)?.function(&name.mangled.to_string_lossy()).map_err(report)?;
        Ok(self.loaded.functions.write().entry(host_address).or_insert((name.binary.handle, function)).1.clone())
    }

    /// The variable whose host shadow is at this address.
    pub fn symbol(&self, host_address: usize) -> Result<Symbol> {
        let name = find(host_address, NameKind::Variable).ok_or(Code::InvalidSymbol)?;
        self.module(&name.binary)?.symbol(&name.mangled.to_string_lossy()).map_err(report)
    }

    /// Gives the host its pointers to a binary's managed variables.
    pub fn load_binary(&self, handle: usize) -> Result {
        let binary = REGISTRY.read().binaries.get(&handle).cloned().ok_or(Code::InvalidResourceHandle)?;
        self.module(&binary).map(drop)
    }

    fn module(&self, binary: &Arc<Binary>) -> Result<Arc<Module>> {
        let capability = self.context.platform().description().compute_capability();
        let library = binary.library.get_or_init(|| binary.link(capability).map_err(report)).clone()?;
        let mut modules = self.loaded.modules.lock();
        if let Some(module) = modules.get(&binary.handle) {
            return Ok(module.clone());
        }
        let module = self.context.load(&library).map_err(report)?;
        let managed = std::mem::take(&mut *binary.managed.lock());
        for (pointer, name) in managed {
            let address = module.symbol(&name).map_err(report)?.address as usize;
            // SAFETY: the promise made to `register_managed`.
            unsafe { (pointer as *mut usize).write(address) };
            // A managed variable has no shadow: the program names it by its one true address.
            register_name(binary.handle, NameKind::Variable, address, &CString::new(name).unwrap_or_default());
        }
        modules.insert(binary.handle, module.clone());
        Ok(module)
    }
}

impl Binary {
    fn link(&self, capability: u32) -> softwarp_device::Result<Arc<Library>> {
        // SAFETY: the promise made to `register_binary`: a wrapper, whose pointers lead to images.
        let images = unsafe {
            let wrapper = (self.wrapper as *const Wrapper).as_ref().filter(|wrapper| wrapper.magic == WRAPPER_MAGIC);
            let wrapper = wrapper.ok_or_else(|| damaged("its wrapper is not of a known kind"))?;
            let starts = match wrapper.version {
                LINKED_WRAPPER if !wrapper.parts.is_null() => {
                    (0..).map(|index| *wrapper.parts.add(index)).take_while(|part| !part.is_null()).collect()
                }
                _ => vec![wrapper.image],
            };
            starts.into_iter().map(|start| image(start)).collect::<std::result::Result<Vec<_>, _>>()?
        };
        Library::link(&images, capability)
    }
}

/// The fat binary or PTX text at `start`.
///
/// # Safety
/// `start` leads to constant data that outlives the result: a container's header, or text that ends with a NUL.
unsafe fn image<'a>(start: *const u8) -> std::result::Result<&'a [u8], FatbinError> {
    let readable = |bytes: usize| {
        // SAFETY: the span is only asked about.
        let span = unsafe { host::span(start as u64, bytes as u64) };
        // Asking for permissions is slow, and only a garbled size of some length can lead out of the program's file.
        let whole = span.is_ok_and(|span| bytes <= fatbin::HEADER_BYTES || host::permits(&span, false));
        // SAFETY: the bytes are mapped, and the caller promises that they stay as they are.
        let slice = whole.then(|| unsafe { std::slice::from_raw_parts(start, bytes) });
        slice.ok_or_else(|| damaged(&format!("its {bytes} bytes do not lie within the program")))
    };
    if fatbin::is_container(readable(4)?) {
        return readable(fatbin::container_bytes(readable(fatbin::HEADER_BYTES)?)?);
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { CStr::from_ptr(start.cast()) }.to_bytes())
}

fn damaged(problem: &str) -> FatbinError {
    FatbinError::Damaged { offset: 0, problem: problem.to_owned() }
}

fn find(host_address: usize, kind: NameKind) -> Option<Arc<Name>> {
    REGISTRY.read().names.get(&host_address)?.iter().find(|name| name.kind == kind).cloned()
}

fn find_kernel(host_address: usize) -> Result<Arc<Name>> {
    find(host_address, NameKind::Kernel).ok_or_else(|| {
        console::say_once(
            "a call names a function that is no registered kernel, and fails\n  \
             With clang, a file's kernels are registered only after its static constructors have run.",
        );
        if host_address == 0 { Code::InvalidDeviceFunction } else { Code::InvalidResourceHandle }
    })
}

/// Few programs check a launch, so the user is told why device code cannot be used.
fn report(error: Error) -> Code {
    match &error {
        Error::Image(FatbinError::NoPtx { .. } | FatbinError::NoPtxForDevice { .. }) => console::failed(&format!(
            "{error}\n  softwarp runs PTX. Rebuild with `softwarp cc`, or with -arch=sm_XX for this device or an older one."
        )),
        Error::Image(_) | Error::Ptx(_) | Error::Lower(_) => console::failed(&error.to_string()),
        _ => {}
    }
    error.into()
}
