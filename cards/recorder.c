// Writes the recording that src/cards/recording.rs reads: around each launch it waits for the device, reads every
// buffer, and writes the chunks that changed.
//
// Work may be waiting for something that the host has yet to do, so on the card a wait is given up after a while. The
// card's run comes first and lists those waits. The run on softwarp leaves out the same ones, and is patient otherwise.

#define _GNU_SOURCE
#include "recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// The kinds of record. BUFFER and TOO_LARGE have a Storage in their second byte.
enum { ON_SOFTWARP, BUFFER, TOO_LARGE, FREED, CHUNK, READY, FINISHED, FAILED, UNFINISHED, COPIED, LIMIT, WAITED };
enum { CHUNK_BYTES = 4096, PIECE_BYTES = 4 << 20, GAVE_UP = -1, NON_BLOCKING = 1, MEMORY_TYPE = 2 };

typedef struct Buffer {
    struct Buffer *next;
    uint64_t id;
    char *address, *announced, *shadow;
    size_t size;
    Storage storage;
    // Of a variable.
    void *module;
    const void *symbol;
    char label[];
} Buffer;

typedef struct Name {
    struct Name *next;
    const void *handle;
    char text[];
} Name;

// Only the thread that has entered touches these.
static Buffer *buffers;
static Name *names[1024];
static uint64_t allocations, launches, copies, own_waits, waits;
static int captures, file = -1, plan = -1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread int has_entered;

static void stop(const char *action) {
    fprintf(stderr, "softwarp: cannot %s: %s\n", action, strerror(errno));
    _exit(125);
}

static void *zeroed(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) stop("keep a copy of device memory");
    return memory;
}

static uint64_t setting(const char *name) { return strtoull(getenv(name) ?: "0", 0, 10); }

void *real_function(const char *name) {
    static const char *const sonames[] = {"libcudart.so.13", "libcudart.so.12", "libcuda.so.1", "libcublas.so.13",
                                          "libcublas.so.12"};
    void *function = dlsym(RTLD_NEXT, name);
    // A plug-in's libraries are not in the global order.
    for (unsigned i = 0; !function && i < sizeof sonames / sizeof *sonames; i++) {
        void *library = dlopen(sonames[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library) function = dlsym(library, name);
    }
    if (!function) errno = ENOSYS, stop(name);
    return function;
}

static void *driver_function(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *function = driver ? dlsym(driver, name) : 0;
    if (!function) errno = ENOSYS, stop(name);
    return function;
}

// Calls a function of CUDA, whose parameters have the types in `types`.
#define CALL(find, name, types, ...)    \
    ({                                  \
        static int(*function) types;    \
        if (!function) function = find(#name); \
        function(__VA_ARGS__);          \
    })
#define DRIVER(...) CALL(driver_function, __VA_ARGS__)
#define RUNTIME(...) CALL(real_function, __VA_ARGS__)

int enter(void) {
    if (has_entered) return 0;
    pthread_mutex_lock(&lock);
    return has_entered = 1;
}

void leave(void) {
    has_entered = 0;
    pthread_mutex_unlock(&lock);
}

// The file.

static void put(const void *bytes, size_t size) {
    for (ssize_t done; size; bytes = (const char *)bytes + done, size -= done)
        if ((done = write(file, bytes, size)) < 0 && (done = 0, errno != EINTR)) stop("write the recording");
}

static void record(uint64_t kind, uint64_t id, uint64_t at, uint64_t size, const void *bytes, uint64_t length) {
    put((uint64_t[]){kind, id, at, size, length}, 5 * sizeof(uint64_t));
    put(bytes, length);
}

// Processes are numbered in the order in which they first have something to say.
static void open_recording(void) {
    if (file >= 0) return;
    const char *folder = getenv("SOFTWARP_VERIFY_FOLDER") ?: "", *side = getenv("SOFTWARP_VERIFY_SIDE") ?: "";
    char path[4200];
    int process = -1;
    do {
        snprintf(path, sizeof path, "%s/%d.%s", folder, ++process, side);
        file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (file < 0 && errno == EEXIST);
    snprintf(path, sizeof path, "%s/%d.plan", folder, process);
    if (file < 0 || (plan = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0) stop("start the recording");
    if (dlopen(CORE, RTLD_LAZY | RTLD_NOLOAD)) record(ON_SOFTWARP, 0, 0, 0, 0, 0);
}

// Waiting.

static sem_t is_done;
static int is_waiting, wait_result;

static void *synchronize(void *context) {
    wait_result = DRIVER(cuCtxSetCurrent, (void *), context) ?: DRIVER(cuCtxSynchronize, (void));
    sem_post(&is_done);
    return 0;
}

static int is_done_within(uint64_t microseconds) {
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    uint64_t nanoseconds = end.tv_nsec + microseconds % 1000000 * 1000;
    end.tv_sec += microseconds / 1000000 + nanoseconds / 1000000000, end.tv_nsec = nanoseconds % 1000000000;
    int result;
    while ((result = sem_timedwait(&is_done, &end)) && errno == EINTR) {}
    return !result;
}

static void *current_context(void) {
    void *context = 0;
    return DRIVER(cuCtxGetCurrent, (void **), &context) ? 0 : context;
}

// CUDA has no wait with a limit, so another thread waits. While that one is stuck, later waits are given up at once.
static int wait_at_most(uint64_t microseconds) {
    if (is_waiting && !is_done_within(2000)) return GAVE_UP;
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all), pthread_sigmask(SIG_SETMASK, &all, &before);
    if ((errno = pthread_create(&thread, 0, synchronize, current_context()))) stop("start a thread");
    pthread_sigmask(SIG_SETMASK, &before, 0), pthread_detach(thread);
    is_waiting = !is_done_within(microseconds);
    return is_waiting ? GAVE_UP : wait_result;
}

// Returns CUDA's error, or GAVE_UP. The plan has a byte for each wait, which is 1 if the card finished it.
static int wait_for_device(void) {
    uint64_t patience = setting("SOFTWARP_VERIFY_PATIENCE"), number = waits++;
    char is_finished = 0;
    if (captures || !current_context()) return GAVE_UP;
    if (!patience) {
        if (pread(plan, &is_finished, 1, number) < 0) stop("read the card's recording");
        return is_finished ? DRIVER(cuCtxSynchronize, (void)) : GAVE_UP;
    }
    int result = wait_at_most(patience);
    is_finished = result != GAVE_UP;
    if (pwrite(plan, &is_finished, 1, number) != 1) stop("write the recording");
    return result;
}

// A child has none of its parent's threads, and a recording of its own.
static void start_afresh(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    sem_init(&is_done, 0, 0);
    file = -1, is_waiting = 0, launches = copies = own_waits = waits = 0;
    for (Buffer *buffer = buffers; buffer; buffer = buffer->next) buffer->announced = buffer->shadow = 0;
}

__attribute__((constructor)) static void start(void) {
    sem_init(&is_done, 0, 0);
    pthread_atfork(0, 0, start_afresh);
}

// Kernels' names.

static Name **shelf(const void *handle) { return &names[(uintptr_t)handle / 16 % (sizeof names / sizeof *names)]; }

static const char *name_of(const void *handle) {
    for (Name *name = *shelf(handle); name; name = name->next)
        if (name->handle == handle) return name->text;
    return handle ? "a kernel" : "a graph";
}

void name_kernel(const void *handle, const char *text) {
    if (!text || !strcmp(name_of(handle), text)) return;
    Name *name = zeroed(sizeof *name + strlen(text) + 1);
    name->handle = handle, name->next = *shelf(handle), *shelf(handle) = name;
    strcpy(name->text, text);
}

void name_kernel_as(const void *handle, const void *known) { name_kernel(handle, name_of(known)); }

// Buffers.

static Buffer *new_buffer(uint64_t id, const char *label, size_t size, Storage storage) {
    Buffer *buffer = zeroed(sizeof *buffer + strlen(label) + 1);
    buffer->id = id, buffer->size = size, buffer->storage = storage;
    buffer->next = buffers, buffers = buffer;
    strcpy(buffer->label, label);
    return buffer;
}

static int holds(const Buffer *buffer, const char *address, size_t size) {
    return buffer->address && address < buffer->address + buffer->size && buffer->address < address + size;
}

// Forgets the variables of `module`, and the allocations that overlap the range.
static void forget(void *module, const char *address, size_t size) {
    for (Buffer **link = &buffers, *buffer; (buffer = *link);) {
        if (buffer->symbol ? buffer->module != module : !holds(buffer, address, size)) {
            link = &buffer->next;
            continue;
        }
        if (buffer->announced) record(FREED, buffer->id, 0, 0, 0, 0);
        *link = buffer->next, free(buffer->shadow), free(buffer);
    }
}

static int is_capturing(void *stream) {
    int status = 0;
    return captures && (uintptr_t)stream > 1 && !DRIVER(cuStreamIsCapturing, (void *, int *), stream, &status) && status;
}

static void clear(void *address, size_t size, void *stream) {
    DRIVER(cuMemsetD8Async, (void *, unsigned char, size_t, void *), address, 0, size, stream);
}

// New memory is cleared: what it happens to hold would show in the padding of every struct that a kernel copies.
void add_buffer(void *address, size_t size, Storage storage, void *stream) {
    static const char *const kinds[] = {"device", "managed", "pinned", "registered", "mapped", "pooled"};
    if (!address || !size || is_capturing(stream)) return;
    char label[64];
    snprintf(label, sizeof label, "%s allocation %lu", kinds[storage], (unsigned long)++allocations);
    forget(0, address, size);
    new_buffer(allocations, label, size, storage)->address = address;
    if (size > setting("SOFTWARP_VERIFY_LARGEST") || captures) return;
    if (storage == PINNED) memset(address, 0, size);
    if (storage == POOLED) clear(address, size, stream);
    if ((storage == DEVICE || storage == MANAGED) && !DRIVER(cuStreamCreate, (void **, unsigned), &stream, NON_BLOCKING)) {
        clear(address, size, stream);
        DRIVER(cuStreamSynchronize, (void *), stream), DRIVER(cuStreamDestroy_v2, (void *), stream);
    }
}

void remove_buffer(const void *address) {
    for (Buffer *buffer = buffers; buffer && address; buffer = buffer->next)
        if (buffer->address == address) return forget(0, address, 1);
}

void add_variable(void *module, const void *symbol, const char *name, size_t size, int is_managed) {
    if (!size || !symbol || !name) return;
    // Its number comes from its name, since the card's build may have more variables. Files can share a name.
    uint64_t id = 0;
    for (const char *letter = name; *letter; letter++) id = (id * 1000003 + *letter) | 1ull << 63;
    for (Buffer *other = buffers; other; other = other->next) id += !strcmp(other->label, name) ? 1ull << 32 : 0;
    Buffer *buffer = new_buffer(id, name, size, is_managed ? MANAGED : DEVICE);
    buffer->module = module, buffer->symbol = symbol;
}

void remove_variables(void *module) { forget(module, 0, 0); }

// A variable moves when the device is reset or changed. Asking must leave the program's last error as it is.
static void locate(Buffer *variable) {
    if (variable->storage == MANAGED) {
        variable->address = *(char *const *)variable->symbol;
    } else if (!RUNTIME(cudaPeekAtLastError, (void)) &&
               RUNTIME(cudaGetSymbolAddress, (char **, const void *), &variable->address, variable->symbol)) {
        variable->address = 0, RUNTIME(cudaGetLastError, (void));
    }
}

// Writes the chunks from `start` to `end` that have changed.
static void read_buffer(Buffer *buffer, size_t start, size_t end) {
    static char piece[PIECE_BYTES];
    unsigned type;
    if (buffer->symbol) locate(buffer);
    // Memory also goes with its context, or with a graph.
    if (!buffer->address || DRIVER(cuPointerGetAttribute, (void *, int, void *), &type, MEMORY_TYPE, buffer->address)) return;
    int is_too_large = buffer->size > setting("SOFTWARP_VERIFY_LARGEST");
    if (buffer->announced != buffer->address)
        record((is_too_large ? TOO_LARGE : BUFFER) | (buffer->symbol ? VARIABLE : buffer->storage) << 8, buffer->id,
               (uintptr_t)buffer->address, buffer->size, buffer->label, strlen(buffer->label));
    buffer->announced = buffer->address;
    if (is_too_large) return;
    if (!buffer->shadow) buffer->shadow = zeroed(buffer->size);
    end = (end + CHUNK_BYTES - 1) / CHUNK_BYTES * CHUNK_BYTES;
    if (end > buffer->size) end = buffer->size;
    for (start -= start % CHUNK_BYTES; start < end; start += PIECE_BYTES) {
        size_t size = end - start < PIECE_BYTES ? end - start : PIECE_BYTES;
        if (DRIVER(cuMemcpy, (void *, void *, size_t), piece, buffer->address + start, size)) return;
        for (size_t at = 0; at < size; at += CHUNK_BYTES) {
            size_t length = size - at < CHUNK_BYTES ? size - at : CHUNK_BYTES;
            if (memcmp(buffer->shadow + start + at, piece + at, length))
                record(CHUNK, buffer->id, start + at, 0, memcpy(buffer->shadow + start + at, piece + at, length), length);
        }
    }
}

static int read_buffers(void) {
    int error = wait_for_device();
    for (Buffer *buffer = buffers; buffer && !error; buffer = buffer->next) read_buffer(buffer, 0, buffer->size);
    return error;
}

// Steps.

static int is_within_limit(uint64_t *count) {
    uint64_t limit = setting("SOFTWARP_VERIFY_LAUNCHES");
    open_recording();
    if (*count == limit) record(LIMIT, 0, 0, 0, 0, 0);
    return (*count)++ < limit;
}

void count_captures(int change) { captures += captures + change >= 0 ? change : 0; }

Launch before_launch(const void *kernel, void *stream, int is_runtime) {
    if (is_capturing(stream) || !is_within_limit(&launches)) return (Launch){0};
    // The launch would start the context anyway.
    if (is_runtime && !current_context()) RUNTIME(cudaFree, (void *), 0);
    // Without this record, what the host did meanwhile counts as the launch's doing.
    if (!read_buffers()) record(READY, 0, 0, 0, 0, 0);
    return (Launch){1, kernel};
}

void after_launch(Launch launch, int error) {
    if (!launch.is_watched) return;
    const char *name = name_of(launch.kernel);
    // The waits keep their numbers, whichever side fails.
    if (error) waits++;
    else error = read_buffers();
    record(!error ? FINISHED : error == GAVE_UP ? UNFINISHED : FAILED, 0, error > 0 ? error : 0, 0, name, strlen(name));
}

// This shows what libraries have computed, and launches that were not waited for.
void after_copy(const void *destination, const void *source, size_t size) {
    Buffer *from = 0;
    for (Buffer *buffer = buffers; buffer; buffer = buffer->next) {
        int is_on_host = buffer->storage == PINNED || buffer->storage == REGISTERED;
        if (is_on_host || buffer->symbol) continue;
        if (holds(buffer, destination, 1)) return;
        if (holds(buffer, source, 1)) from = buffer;
    }
    if (!from || !size || captures || !is_within_limit(&copies) || wait_for_device()) return;
    // Of a buffer that is too large, this only announces that it is.
    size_t start = (const char *)source - from->address;
    read_buffer(from, start, start + size);
    if (from->shadow) record(COPIED, from->id, start, size, 0, 0);
}

static int is_library(struct dl_phdr_info *object, size_t size, void *unused) {
    const char *path = object->dlpi_name;
    return strstr(path, "/libcublas") || strstr(path, "/libcufft") || strstr(path, "/libcurand");
}

// A library's launches are not seen, and the host reads what they wrote to managed memory without a copy.
void after_wait(void) {
    Buffer *buffer = launches > setting("SOFTWARP_VERIFY_LAUNCHES") ? 0 : buffers;
    while (buffer && (buffer->storage != MANAGED || buffer->symbol)) buffer = buffer->next;
    if (!buffer || captures || !dl_iterate_phdr(is_library, 0) || !is_within_limit(&own_waits) || wait_for_device()) return;
    for (; buffer; buffer = buffer->next)
        if (buffer->storage == MANAGED && !buffer->symbol) read_buffer(buffer, 0, buffer->size);
    record(WAITED, 0, 0, 0, 0, 0);
}
