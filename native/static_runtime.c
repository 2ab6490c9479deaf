// The part of our libcudart_static.a that is not generated. It loads the core before any kernel is registered, so a
// statically linked program runs on the same state as every other library in its process.

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

// The command writes the folder of the runtime here when it unpacks the archive. The section outlives `strip`, and
// tells `softwarp doctor` that this is not NVIDIA's static runtime.
__attribute__((section(".softwarp_static"), visibility("hidden"))) char softwarp_folder[4096] = "@SOFTWARP_FOLDER@";

static const char *const symbols[] = {
#include "symbols.inc"
};

enum { COUNT = sizeof symbols / sizeof *symbols };

// Each public function jumps through one of these.
__attribute__((visibility("hidden"))) void *softwarp_slots[COUNT];

static void stop(const char *message) {
    fprintf(stderr, "softwarp: %s\n", message);
    _exit(125);
}

static void missing(void) { stop("this program was linked by another version of softwarp; link it again"); }

__attribute__((constructor(101))) static void load_core(void) {
    // Under `softwarp run` the bare name finds that command's core, which may be newer than the one we were linked by.
    void *core = dlopen(CORE, RTLD_LAZY | RTLD_NODELETE);
    if (!core) {
        char path[sizeof softwarp_folder + sizeof "/lib/" CORE];
        snprintf(path, sizeof path, "%s/lib/" CORE, softwarp_folder);
        core = dlopen(path, RTLD_LAZY | RTLD_NODELETE);
    }
    if (!core) stop("cannot load the runtime; start this program with `softwarp run`");
    for (int i = 0; i < COUNT; i++) {
        void *function = dlsym(core, symbols[i]);
        softwarp_slots[i] = function ? function : (void *)missing;
    }
}
