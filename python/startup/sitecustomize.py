"""Every Python that softwarp starts runs this first. It does what no environment variable can: see docs/python.md.

It imports no client, but waits until the program does. It must load in any Python 3, and quickly.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

IS_CHECKING = bool(os.environ.get("SOFTWARP_CHECK"))
WANTS_LINES = bool(os.environ.get("SOFTWARP_PYTHON_LINES"))

STATIC_RUNTIME = "it has NVIDIA's static runtime built in, which starts only on NVIDIA's driver"
MACHINE_CODE = "its kernels are machine code, and softwarp runs PTX"


def refuse(client: str, reason: str, advice: str) -> None:
    """Only says so, since the program may want the client for its work on the CPU."""
    sys.stderr.write("softwarp: " + client + " cannot use this GPU: " + reason + ". " + advice + ".\n")


def numba_decorators(module: "ModuleType") -> None:
    """Makes `lineinfo=True` the default of `cuda.jit`. It does not change the code, and cannot go with `debug`."""
    import functools

    original = module.jit

    @functools.wraps(original)
    def jit(*arguments: object, **options: object) -> object:
        debug = options.get("debug")
        if not (module.config.CUDA_DEBUGINFO_DEFAULT if debug is None else debug):
            options.setdefault("lineinfo", True)
        return original(*arguments, **options)

    if WANTS_LINES:
        vars(module)["jit"] = jit


def cuda_core(_spec: "ModuleSpec") -> None:
    import warnings

    # softwarp hides nvJitLink on purpose, since it makes machine code.
    warnings.filterwarnings("ignore", r".*nvJitLink.*\bnot usable\b", RuntimeWarning)
    # Unlike a card's driver, it loads PTX of any version.
    warnings.filterwarnings("ignore", "The CUDA driver version is older than the backend version", RuntimeWarning)


def cupy_libraries(_spec: "ModuleSpec") -> None:
    """CuPy 12 expects a toolkit on the loader's path, and does not look for NVRTC's wheel."""
    import ctypes
    import glob

    for folder in sys.path:
        for library in glob.glob(os.path.join(glob.escape(folder), "nvidia/cuda_nvrtc/lib/libnvrtc*.so.*")):
            if ".alt." not in os.path.basename(library):
                ctypes.CDLL(library)


def cupy(module: "ModuleType") -> None:
    # Inside a pool's large blocks, no access would be out of bounds.
    if IS_CHECKING:
        module.cuda.set_allocator(None)


def cupy_version(module: "ModuleType") -> None:
    if int(module.__version__.split(".")[0]) >= 13:
        refuse("CuPy " + module.__version__, STATIC_RUNTIME, "Install cupy-cuda12x==12.3.0")


def pycuda(_spec: "ModuleSpec") -> None:
    """PyCUDA makes only its default cache folder."""
    if os.environ.get("PYCUDA_CACHE_DIR"):
        os.makedirs(os.environ["PYCUDA_CACHE_DIR"], exist_ok=True)


def keep_sources(module: "ModuleType", compiler: str, cache: str) -> None:
    """The client compiles its CUDA text in a folder that it then removes. Reports quote a copy in its cache."""
    import hashlib

    original, folder = getattr(module, compiler, None), os.environ.get(cache)
    if not (WANTS_LINES and original and folder):
        return

    def compile_copy(source: str, *arguments: object, **options: object) -> object:
        text = source.encode()
        path = os.path.join(folder, hashlib.sha256(text).hexdigest()[:12] + ".cu")
        os.makedirs(folder, exist_ok=True)
        with open(path, "wb") as file:
            file.write(text)
        return original('#line 1 "' + path + '"\n' + source, *arguments, **options)

    vars(module)[compiler] = compile_copy


def torch(spec: "ModuleSpec") -> None:
    if has_file(spec, "lib/libtorch_cuda.so"):
        refuse("PyTorch", MACHINE_CODE, "Install its build for the CPU")


def warp(spec: "ModuleSpec") -> None:
    if has_file(spec, "bin/warp.so"):
        refuse("NVIDIA Warp", STATIC_RUNTIME, 'Use its "cpu" device')


def jax(_spec: "ModuleSpec") -> None:
    refuse("JAX", MACHINE_CODE, "Set JAX_PLATFORMS=cpu")


def has_file(spec: "ModuleSpec", path: str) -> bool:
    return any(os.path.exists(os.path.join(folder, path)) for folder in spec.submodule_search_locations or ())


# The import of a client that cannot work may well fail, so the reason comes first.
BEFORE_IMPORT: "dict[str, Callable[[ModuleSpec], None]]" = {
    "cuda.core": cuda_core,
    "cupy": cupy_libraries,
    "pycuda": pycuda,
    "torch": torch,
    "warp": warp,
    "jax_cuda12_plugin": jax,
    "jax_cuda13_plugin": jax,
}
AFTER_IMPORT: "dict[str, Callable[[ModuleType], None]]" = {
    "numba.cuda.decorators": numba_decorators,
    "cupy": cupy,
    "cupy._version": cupy_version,
    "cupy.cuda.compiler": lambda module: keep_sources(module, "compile_using_nvrtc", "CUPY_CACHE_DIR"),
    "pycuda.compiler": lambda module: keep_sources(module, "compile_plain", "PYCUDA_CACHE_DIR"),
}


class Watcher:
    """A finder that leaves the finding to the others, and adds to the loading of the modules named above."""

    def __init__(self) -> None:
        # Another finder may ask the others too, and so come back to this one.
        self.finding: "set[str]" = set()

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name in self.finding or (name not in BEFORE_IMPORT and name not in AFTER_IMPORT):
            return None
        others = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        self.finding.add(name)
        try:
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        finally:
            self.finding.discard(name)
        # A loader of files is made for one module; any other may serve many.
        if spec is not None and getattr(spec.loader, "name", None) == name and spec.loader is not None:
            vars(spec.loader)["exec_module"] = watched(spec, spec.loader.exec_module)
        return spec


def watched(spec: "ModuleSpec", execute: "Callable[[ModuleType], None]") -> "Callable[[ModuleType], None]":
    def exec_module(module: "ModuleType") -> None:
        if spec.name in BEFORE_IMPORT:
            BEFORE_IMPORT[spec.name](spec)
        execute(module)
        if spec.name in AFTER_IMPORT:
            AFTER_IMPORT[spec.name](module)

    return exec_module


def make_way() -> None:
    """Leaves `sys.path` as it would be without softwarp, and runs the `sitecustomize` that this one has hidden."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.meta_path.insert(0, Watcher())
make_way()
