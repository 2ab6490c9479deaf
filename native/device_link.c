// The device link of objects that clang compiled with -rdc=true. Each object's constructor calls a function named
// after the object. When the last has called, all their PTX is registered as one image, which the runtime links.
//
// `softwarp cc` puts `#define UNITS UNIT(name) UNIT(name) ...` in front of this file.

struct wrapper {
    int magic, version;
    const void *image;
    const void **linked_images;
};

typedef void register_symbols(void **handle);

void **__cudaRegisterFatBinary(const struct wrapper *);
void __cudaRegisterFatBinaryEnd(void **);
void __cudaUnregisterFatBinary(void **);
int atexit(void (*)(void));

#define UNIT(name) +1
enum { COUNT = 0 UNITS };
#undef UNIT

static const struct {
    unsigned magic;
    unsigned short version, header_bytes;
    unsigned long long bytes;
} empty_fat_binary = {0xba55ed50, 1, 16, 0};

static const void *images[COUNT + 1];
static register_symbols *callbacks[COUNT + 1];
static const struct wrapper linked = {0x466243b1, 2, &empty_fat_binary, images};
static void **handle;

static void unregister(void) { __cudaUnregisterFatBinary(handle); }

static void arrive(const struct wrapper *unit, register_symbols *callback) {
    static int arrived;
    images[arrived] = unit->image;
    callbacks[arrived] = callback;
    if (++arrived < COUNT) return;
    handle = __cudaRegisterFatBinary(&linked);
    atexit(unregister);
    for (int i = 0; i < COUNT; i++) callbacks[i](handle);
    __cudaRegisterFatBinaryEnd(handle);
}

// Naming the unit's wrapper also pulls it out of an archive when it holds nothing but device functions.
#define UNIT(name)                                                                                            \
    extern const struct wrapper __fatbinwrap##name;                                                           \
    __attribute__((visibility("hidden"))) void __cudaRegisterLinkedBinary##name(register_symbols *callback) { \
        arrive(&__fatbinwrap##name, callback);                                                                \
    }
UNITS
