// An LD_AUDIT library that sends the loader to our faces when LD_LIBRARY_PATH cannot: for a program with an RPATH, or
// one that opens NVIDIA's library by its full path. It uses no libc, which would otherwise be loaded twice.

#include <stdint.h>

// The command writes the folder of the runtime here when it unpacks this file.
static volatile char folder[4096] = "@SOFTWARP_FOLDER@";

static const char *const sonames[] = {SONAMES};

// The loader holds its lock while it calls us, and copies the answer before it lets go.
static char answer[sizeof folder + 64];

static char *append(char *end, const volatile char *text) {
    while ((*end = *text++)) end++;
    return end;
}

// Whether `name` is the soname, perhaps with a longer version, as in libcudart.so.13.0.96.
static int is_named(const char *name, const char *soname) {
    while (*soname && *name == *soname) name++, soname++;
    return !*soname && (!*name || *name == '.');
}

unsigned la_version(unsigned version) { return version; }

char *la_objsearch(const char *path, uintptr_t *cookie, unsigned flag) {
    enum { ORIGINAL_NAME = 1 };
    (void)cookie;
    if (flag != ORIGINAL_NAME) return (char *)path;
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (*at == '/') name = at + 1;
    for (unsigned i = 0; i < sizeof sonames / sizeof *sonames; i++)
        if (is_named(name, sonames[i])) {
            append(append(append(answer, folder), "/lib/"), sonames[i]);
            return answer;
        }
    return (char *)path;
}
