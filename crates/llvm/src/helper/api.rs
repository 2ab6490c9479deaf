//! The part of LLVM's C interface that we use. It is the same in every version from 15 on.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;

use libloading::Library;

/// Any of LLVM's `…Ref` types.
pub type Ref = *mut c_void;
type Text = *const c_char;
/// A string that LLVM made, and that we must hand back to it.
pub type Message = *mut c_char;

pub const RELOCATION_PIC: c_int = 2;
pub const CODE_MODEL_SMALL: c_int = 3;
pub const VERIFIER_RETURNS_STATUS: c_int = 2;
pub const ASSEMBLY_FILE: c_int = 0;
pub const OBJECT_FILE: c_int = 1;
pub const FUNCTION_INDEX: c_uint = c_uint::MAX;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            fn bind(library: &'static Library) -> Result<Api, String> {
                // SAFETY: the types are those of LLVM's headers, and the library is never unloaded.
                unsafe {
                    Ok(Api {
                        $($name: *library
                            .get(stringify!($name))
                            .map_err(|_| concat!("it has no function ", stringify!($name)))?,)*
                    })
                }
            }
        }
    };
}

functions! {
    LLVMAddAttributeAtIndex(Ref, c_uint, Ref);
    LLVMContextCreate() -> Ref;
    LLVMContextDispose(Ref);
    LLVMCopyStringRepOfTargetData(Ref) -> Message;
    LLVMCreateEnumAttribute(Ref, c_uint, u64) -> Ref;
    LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Ref;
    LLVMCreatePassBuilderOptions() -> Ref;
    LLVMCreateStringAttribute(Ref, Text, c_uint, Text, c_uint) -> Ref;
    LLVMCreateTargetDataLayout(Ref) -> Ref;
    LLVMCreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    LLVMDisposeErrorMessage(Message);
    LLVMDisposeMemoryBuffer(Ref);
    LLVMDisposeMessage(Message);
    LLVMDisposeTargetData(Ref);
    LLVMGetBufferSize(Ref) -> usize;
    LLVMGetBufferStart(Ref) -> *const u8;
    LLVMGetEnumAttributeKindForName(Text, usize) -> c_uint;
    LLVMGetErrorMessage(Ref) -> Message;
    LLVMGetFirstFunction(Ref) -> Ref;
    LLVMGetHostCPUFeatures() -> Message;
    LLVMGetHostCPUName() -> Message;
    LLVMGetNextFunction(Ref) -> Ref;
    LLVMGetTargetFromTriple(Text, *mut Ref, *mut Message) -> c_int;
    LLVMIsDeclaration(Ref) -> c_int;
    LLVMParseCommandLineOptions(c_int, *const Text, Text);
    LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut Message) -> c_int;
    LLVMPrintModuleToString(Ref) -> Message;
    LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;
    LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut Message, *mut Ref) -> c_int;
    LLVMVerifyModule(Ref, c_int, *mut Message) -> c_int;
}

impl Api {
    /// Loads the library for good, and wakes the code generators that our loader can serve.
    pub fn open(path: &Path) -> Result<Api, String> {
        // SAFETY: whatever its initialisers do, they do to this process, which exists for that.
        let library = unsafe { Library::new(path) }
            .map_err(|error| std::error::Error::source(&error).unwrap_or(&error).to_string())?;
        let library = Box::leak(Box::new(library));
        let api = Api::bind(library)?;
        for target in ["X86", "AArch64"] {
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
                let name = format!("LLVMInitialize{target}{part}");
                // SAFETY: these take and return nothing. A build without the target lacks them.
                unsafe {
                    if let Ok(initialise) = library.get::<unsafe extern "C" fn()>(name.as_str()) {
                        initialise();
                    }
                }
            }
        }
        Ok(api)
    }
}
