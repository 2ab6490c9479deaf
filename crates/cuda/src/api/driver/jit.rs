//! Reading device code for the driver's loaders and linker, and their options and logs.

use std::ffi::{OsStr, c_int, c_uint};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::time::Instant;

use softwarp_device::fatbin::FatbinError;
use softwarp_device::{Error, Library, Linker};

use crate::api::error::unsupported;
use crate::boundary::{In, Out, Text};
use crate::code::{Code, Result, require};
use crate::runtime::runtime;
use crate::{console, registry};

/// The numbers of `CUjit_option`. The others steer a compiler for a card, and change no result.
const MAX_REGISTERS: c_int = 0;
const WALL_TIME: c_int = 2;
const INFO_LOG: c_int = 3;
const INFO_LOG_SIZE: c_int = 4;
const ERROR_LOG: c_int = 5;
const ERROR_LOG_SIZE: c_int = 6;
const GLOBAL_SYMBOL_COUNT: c_int = 19;
const OPTION_COUNT: c_int = 35;

/// Where the program wants to hear how a load or a link went. It keeps those places valid for as long as that takes.
#[derive(Default)]
pub struct Options {
    info: Log,
    errors: Log,
    /// The address of the option's value, which becomes the time.
    wall_time: usize,
    register_limit: Option<u32>,
}

#[derive(Default)]
struct Log {
    buffer: usize,
    room: usize,
    /// The address of the option's value, which becomes the length.
    length: usize,
}

impl Options {
    pub fn new(count: c_uint, keys: In<c_int>, values: usize) -> Result<Options> {
        let mut options = Options::default();
        require(count == 0 || values != 0)?;
        for index in 0..count as usize {
            let place = values + index * size_of::<usize>();
            // SAFETY: both lists have `count` entries.
            let (key, value) = unsafe { (keys.at(index)?, Out::<usize>::at_address(place).get()?) };
            // A number is only as wide as an `unsigned int`: some programs leave the rest of the value unset.
            let number = value as c_uint as usize;
            match key {
                MAX_REGISTERS => options.register_limit = Some(number as u32).filter(|&limit| limit != 0),
                WALL_TIME => options.wall_time = place,
                INFO_LOG => options.info.buffer = value,
                ERROR_LOG => options.errors.buffer = value,
                INFO_LOG_SIZE => (options.info.room, options.info.length) = (number, place),
                ERROR_LOG_SIZE => (options.errors.room, options.errors.length) = (number, place),
                GLOBAL_SYMBOL_COUNT if number != 0 => return Err(unsupported("CU_JIT_GLOBAL_SYMBOL_NAMES")),
                _ => require((0..OPTION_COUNT).contains(&key))?,
            }
        }
        Ok(options)
    }

    pub fn linker(&self) -> Result<Linker> {
        Ok(Linker::new(runtime()?.platform.description().compute_capability()).with_register_limit(self.register_limit))
    }

    /// Runs a step of a load or a link, and fills in the logs. `input` names what it works on.
    pub fn report<T>(&self, input: &str, step: impl FnOnce() -> softwarp_device::Result<T>) -> Result<T> {
        let start = Instant::now();
        let outcome = step();
        // SAFETY: the program has passed this place, or it is null.
        unsafe { Out::at_address(self.wall_time) }.set_if_wanted(start.elapsed().as_secs_f32() * 1e3);
        self.info.write("");
        self.errors.write(&outcome.as_ref().err().map(|error| format!("{input}: {error}")).unwrap_or_default());
        outcome.map_err(|error| {
            match &error {
                Error::Image(FatbinError::NoPtx { .. } | FatbinError::NoPtxForDevice { .. }) => {
                    console::say_once(&format!(
                        "cannot load {input}: {error}\n  softwarp runs PTX. Load a file from `nvcc -ptx` or \
                         `softwarp cc -cubin`, or a fat binary with PTX for this device or an older one."
                    ));
                }
                // A program that asks for the log will show it.
                _ if self.errors.buffer == 0 => _ = console::say_once(&format!("cannot load {input}: {error}")),
                _ => {}
            }
            error.into()
        })
    }

    /// The code at `image`, which is all that the program says of it.
    pub fn load_data(&self, image: usize) -> Result<Arc<Library>> {
        let mut linker = self.linker()?;
        require(image != 0)?;
        self.report("the module", || {
            // SAFETY: the program has passed device code, which is copied before the call returns.
            unsafe { registry::images(image) }?.into_iter().try_for_each(|image| linker.add(image))?;
            linker.library()
        })
    }

    pub fn load_file(&self, path: &Text) -> Result<Arc<Library>> {
        let (mut linker, bytes) = (self.linker()?, read(path)?);
        self.report(&path.get()?.to_string_lossy(), || linker.add(&bytes).and_then(|()| linker.library()))
    }
}

impl Log {
    fn write(&self, text: &str) {
        let Some(room) = self.room.checked_sub(1).filter(|_| self.buffer != 0) else { return };
        let text = &text.as_bytes()[..text.len().min(room)];
        // SAFETY: the program has passed a buffer with this much room, and the place of its size.
        unsafe {
            Out::<u8>::at_address(self.buffer).set_all(&[text, &[0]].concat()).ok();
            Out::at_address(self.length).set_if_wanted(text.len());
        }
    }
}

pub fn read(path: &Text) -> Result<Vec<u8>> {
    std::fs::read(OsStr::from_bytes(path.get()?.to_bytes())).or(Err(Code::FileNotFound))
}
