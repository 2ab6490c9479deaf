//! The linker. What it makes is PTX, in the place of a cubin.

use std::ffi::{c_int, c_uint};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use softwarp_device::Linker;

use super::jit::{self, Options};
use crate::api::error::unsupported;
use crate::boundary::{In, Out, Text};
use crate::code::{Code, Result, require};
use crate::handles::Handles;
use crate::host;
use crate::runtime::device;

/// The last `CUjitInputType`. The others are told apart by their content.
const NVVM: c_uint = 5;

const DEVICE_RUNTIME: &str = "libcudadevrt.a";

static LINKS: LazyLock<Handles<Arc<Mutex<Link>>>> = LazyLock::new(Handles::default);

struct Link {
    linker: Linker,
    options: Options,
    /// The program holds a pointer to each until it destroys the link.
    images: Vec<Vec<u8>>,
}

driver_api!(
    fn cuLinkCreate(count: c_uint, keys: In<c_int>, values: usize, handle: Out<usize>) -> Result {
        device()?;
        handle.check()?;
        let options = Options::new(count, keys, values)?;
        let link = Link { linker: options.linker()?, options, images: Vec::new() };
        handle.set(LINKS.insert(Arc::new(Mutex::new(link))))
    }

    fn cuLinkAddData(
        handle: usize,
        kind: c_uint,
        data: u64,
        bytes: u64,
        name: Text,
        count: c_uint,
        keys: In<c_int>,
        values: usize,
    ) -> Result {
        let link = LINKS.get(handle)?;
        Options::new(count, keys, values)?;
        // SAFETY: the program has passed this range to be read.
        let content = unsafe { host::bytes(data, bytes) }?;
        link.lock().add(kind, &name.get().unwrap_or(c"the input").to_string_lossy(), &content)
    }

    fn cuLinkAddFile(handle: usize, kind: c_uint, path: Text, count: c_uint, keys: In<c_int>, values: usize) -> Result {
        let link = LINKS.get(handle)?;
        Options::new(count, keys, values)?;
        let name = path.get()?.to_string_lossy();
        let content = if name.ends_with(DEVICE_RUNTIME) { Default::default() } else { jit::read(&path)? };
        link.lock().add(kind, &name, &content)
    }

    fn cuLinkComplete(handle: usize, image: Out<*const u8>, bytes: Out<usize>) -> Result {
        let link = LINKS.get(handle)?;
        let link = &mut *link.lock();
        let linked = link.options.report("the linked code", || link.linker.image());
        let linked = linked.map_err(|code| if code == Code::InvalidSource { code } else { Code::Unknown })?;
        image.set_if_wanted(linked.as_ptr());
        bytes.set_if_wanted(linked.len());
        link.images.push(linked);
        Ok(())
    }

    fn cuLinkDestroy(handle: usize) -> Result {
        LINKS.remove(handle).map(drop)
    }
);

impl Link {
    fn add(&mut self, kind: c_uint, name: &str, content: &[u8]) -> Result {
        if kind == NVVM {
            return Err(unsupported("linking NVVM's intermediate code"));
        }
        if name.ends_with(DEVICE_RUNTIME) {
            return self.options.report(name, || self.linker.add_device_runtime());
        }
        require(kind < NVVM && !content.is_empty())?;
        self.options.report(name, || self.linker.add_input(content))
    }
}
