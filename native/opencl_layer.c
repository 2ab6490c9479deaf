// A layer for OpenCL's loader (OPENCL_LAYERS), which mends two gaps of PoCL's CUDA device: some built-in functions, and
// fills with a pattern of more than four bytes, at which it aborts. It needs none of OpenCL's headers.

#define _GNU_SOURCE
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, OUT_OF_HOST_MEMORY = -6, INVALID_VALUE = -30 };
enum { COMPLETE = 0, LAYER_VERSION_1 = 100, MEM_SIZE = 0x1102, PROGRAM_SOURCE = 0x1164, LAYER_API_VERSION = 0x4240 };

// Places in the loader's table of functions.
enum { GET_MEMORY_INFO = 20, CREATE_PROGRAM = 26, GET_PROGRAM_INFO = 32, RELEASE_EVENT = 44 };
enum { WRITE_BUFFER = 49, SET_EVENT_CALLBACK = 81, FILL_BUFFER = 102 };

typedef int32_t Query(void *object, uint32_t name, size_t room, void *value, size_t *bytes);
typedef void *Create(void *context, uint32_t count, const char **texts, const size_t *lengths, int32_t *error);
typedef int32_t Fill(void *queue, void *buffer, const void *pattern, size_t pattern_bytes, size_t offset, size_t bytes,
                     uint32_t waits, void *const *events, void **event);
typedef int32_t Write(void *queue, void *buffer, uint32_t blocks, size_t offset, size_t bytes, const void *from,
                      uint32_t waits, void *const *events, void **event);
typedef int32_t Notify(void *event, int32_t status, void (*callback)(void *, int32_t, void *), void *data);
typedef int32_t Release(void *object);

static void *const *below;

__asm__(".section .rodata\n.hidden builtins\nbuiltins: .incbin \"opencl_builtins.cl\"\n.byte 0\n.previous");
extern const char builtins[] __attribute__((visibility("hidden")));

// Compiling them takes time, so a program gets them only if it may use one.
static int may_use_builtins(const char *text) {
    static const char *const signs[] = {"erf",   "exp10", "sinpi",    "cospi",  "tanpi",       "pown",
                                        "rootn", "frexp", "lgamma_r", "printf", "cl_khr_fp16", "include"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        for (const char *found = text; (found = strstr(found, signs[i])); found++)
            if (found == text || !isalpha((unsigned char)found[-1])) return 1;
    return 0;
}

static size_t length_of(const char **texts, const size_t *lengths, uint32_t index) {
    return lengths && lengths[index] ? strnlen(texts[index], lengths[index]) : strlen(texts[index]);
}

// They go last, so that the program's lines keep their numbers.
static void *create_program(void *context, uint32_t count, const char **texts, const size_t *lengths, int32_t *error) {
    Create *create = below[CREATE_PROGRAM];
    size_t total = 0;
    uint32_t valid = 0;
    for (; texts && valid < count && texts[valid]; valid++) total += length_of(texts, lengths, valid);
    char *joined = count && valid == count ? malloc(total + strlen(builtins) + 1) : NULL, *end = joined;
    if (!joined) return create(context, count, texts, lengths, error);
    for (uint32_t i = 0; i < count; i++) end = mempcpy(end, texts[i], length_of(texts, lengths, i));
    *end = 0;
    if (may_use_builtins(joined)) strcpy(end, builtins);
    void *program = create(context, 1, &(const char *){joined}, NULL, error);
    free(joined);
    return program;
}

static int32_t answer(const void *from, size_t size, size_t room, void *value, size_t *bytes) {
    if (value && room < size) return INVALID_VALUE;
    if (value) memcpy(value, from, size);
    if (bytes) *bytes = size;
    return SUCCESS;
}

// A program gets back the source that it gave.
static int32_t get_program_info(void *program, uint32_t name, size_t room, void *value, size_t *bytes) {
    Query *query = below[GET_PROGRAM_INFO];
    size_t size = 0, added = strlen(builtins);
    if (name != PROGRAM_SOURCE || query(program, name, 0, NULL, &size) || size <= added)
        return query(program, name, room, value, bytes);
    char *source = malloc(size);
    int32_t error = source ? query(program, name, size, source, NULL) : OUT_OF_HOST_MEMORY;
    if (!error && !strcmp(source + size - 1 - added, builtins)) source[(size -= added) - 1] = 0;
    if (!error) error = answer(source, size, room, value, bytes);
    free(source);
    return error;
}

static void free_when_written(void *event, int32_t status, void *copies) {
    (void)event, (void)status;
    free(copies);
}

// A wide pattern is repeated on the host, and written. PoCL judges every other call, the wrong ones too.
static int32_t fill_buffer(void *queue, void *buffer, const void *pattern, size_t width, size_t offset, size_t bytes,
                           uint32_t waits, void *const *events, void **event) {
    size_t size = 0;
    int is_wide = pattern && width > 4 && width <= 128 && !(width & (width - 1)) && offset % width == 0 && bytes % width == 0;
    if (!is_wide || !bytes || ((Query *)below[GET_MEMORY_INFO])(buffer, MEM_SIZE, sizeof size, &size, NULL) || bytes > size)
        return ((Fill *)below[FILL_BUFFER])(queue, buffer, pattern, width, offset, bytes, waits, events, event);
    char *copies = malloc(bytes);
    if (!copies) return OUT_OF_HOST_MEMORY;
    for (size_t done = 0; done < bytes; done += width) memcpy(copies + done, pattern, width);
    void *written;
    int32_t error = ((Write *)below[WRITE_BUFFER])(queue, buffer, 0, offset, bytes, copies, waits, events, &written);
    if (error) return free(copies), error;
    error = ((Notify *)below[SET_EVENT_CALLBACK])(written, COMPLETE, free_when_written, copies);
    if (event && !error) *event = written;
    else ((Release *)below[RELEASE_EVENT])(written);
    return error;
}

int32_t clGetLayerInfo(uint32_t name, size_t room, void *value, size_t *bytes) {
    uint32_t version = LAYER_VERSION_1;
    return name == LAYER_API_VERSION ? answer(&version, sizeof version, room, value, bytes) : INVALID_VALUE;
}

int32_t clInitLayer(uint32_t count, void *const *target, uint32_t *own_count, void *const **own) {
    // A second loader in the process would take the first one's place.
    if (below || count <= FILL_BUFFER) return INVALID_VALUE;
    void **functions = malloc(count * sizeof *target);
    if (!functions) return OUT_OF_HOST_MEMORY;
    below = target;
    memcpy(functions, target, count * sizeof *target);
    functions[CREATE_PROGRAM] = create_program;
    functions[GET_PROGRAM_INFO] = get_program_info;
    functions[FILL_BUFFER] = fill_buffer;
    *own_count = count, *own = functions;
    return SUCCESS;
}

// The newest loaders want these two as well.
int32_t clInitLayerWithProperties(uint32_t count, void *const *target, uint32_t *own_count, void *const **own,
                                  const void *properties) {
    (void)properties;
    return clInitLayer(count, target, own_count, own);
}

int32_t clDeinitLayer(void) { return SUCCESS; }
