#!/usr/bin/env python3
"""Runs the generator's kernels on a real card, and prints the lines of tests/card.txt.

    cargo run -p softwarp-differential --example differential -- write FOLDER --count 1000
    record.py FOLDER > tests/card.txt        # on a machine with an sm_90 card and ptxas

Each kernel is assembled with and without optimisation. One whose two results differ is left out and named on standard
error: either it is not as well defined as the generator means it to be, or the assembler is at fault.
"""

import ctypes
import multiprocessing
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path

LEVELS = ["-O0", "-O3"]
PATIENCE_SECONDS = 5
CU_LIMIT_STACK_SIZE = 0


class Card:
    """The few driver calls that one launch needs."""

    def __init__(self, input_bytes: bytes) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuCtxSetLimit", CU_LIMIT_STACK_SIZE, ctypes.c_size_t(8192))
        self.input = self.upload(input_bytes)

    def call(self, name: str, *arguments: object) -> None:
        """Raises an error if the call fails."""
        if error := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} gave error {error}")

    def upload(self, data: bytes) -> ctypes.c_uint64:
        """The address of a copy on the card."""
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(len(data)))
        self.call("cuMemcpyHtoD_v2", address, data, ctypes.c_size_t(len(data)))
        return address

    def run(self, first_line: str, image: bytes) -> int:
        """The checksum of the kernel's output."""
        fields = (field.split("=") for field in first_line.split()[1:])
        launch = {name: [int(number) for number in numbers.split(",")] for name, numbers in fields}
        module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), image)
        self.call("cuModuleGetFunction", ctypes.byref(kernel), module, b"random")
        result = ctypes.create_string_buffer(launch["output"][0])
        output = self.upload(result.raw)
        values = [self.input, output, *map(ctypes.c_uint32, launch["words"])]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        self.call("cuLaunchKernel", kernel, *launch["grid"], *launch["block"], *launch["shared"], None, pointers, None)
        self.call("cuMemcpyDtoH_v2", result, output, ctypes.c_size_t(len(result)))
        self.call("cuMemFree_v2", output)
        self.call("cuModuleUnload", module)
        return zlib.crc32(result.raw)


def assemble(source: Path) -> bool:
    """Leaves an image beside the source for each level."""
    commands = [["ptxas", "-arch=sm_90", level, str(source), "-o", f"{source}{level}"] for level in LEVELS]
    return all(subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0 for command in commands)


def work(folder: Path, sources: list[Path], results: Connection) -> None:
    """Sends a word when the card is ready, and then the checksums of each source."""
    card = Card((folder / "input").read_bytes())
    results.send("ready")
    for source in sources:
        first_line = source.read_text().splitlines()[0]
        results.send({card.run(first_line, Path(f"{source}{level}").read_bytes()) for level in LEVELS})


def record_until_failure(folder: Path, sources: list[Path]) -> None:
    """Takes sources off the list as they are run. A fault or a hang spoils a process, so this uses one of its own."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    worker = multiprocessing.Process(target=work, args=(folder, sources, theirs))
    worker.start()
    theirs.close()
    ours.recv()
    while sources:
        source = sources.pop(0)
        try:
            checksums = ours.recv() if ours.poll(PATIENCE_SECONDS) else None
        except EOFError:
            checksums = None
        if checksums is None:
            print(f"{source.name} failed or hung", file=sys.stderr)
            break
        if len(checksums) == 1:
            print(f"{source.stem} {zlib.crc32(source.read_bytes()):08x} {checksums.pop():08x}", flush=True)
        else:
            print(f"{source.name} has two results: {', '.join(f'{each:08x}' for each in checksums)}", file=sys.stderr)
    worker.kill()
    worker.join()


def main() -> None:
    """Records every kernel of the folder that the command line names."""
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    sources = sorted(folder.glob("*.ptx"), key=lambda source: int(source.stem))
    with ThreadPoolExecutor() as pool:
        sources = [source for source, done in zip(sources, pool.map(assemble, sources), strict=True) if done]
    print("# seed, CRC-32 of the PTX, CRC-32 of the output; written by record.py", flush=True)
    while sources:
        record_until_failure(folder, sources)


if __name__ == "__main__":
    main()
