// The CUDA functions that the recorder stands in front of. Handles and device addresses are all pointers here.

#include "recorder.h"

typedef struct {
    unsigned x, y, z;
} Dimensions;

typedef struct {
    void *address;
    size_t pitch, width, height;
} Pitched;

typedef struct {
    size_t width, height, depth;
} Extent;

// How the launch configurations of both the runtime and the driver begin.
typedef struct {
    char shape[32];
    void *stream;
} Configuration;

#define REAL(name)                            \
    static __typeof__(name) *real;            \
    if (!real) real = real_function(#name)

// Does `then` after a call that succeeded. The call itself may block, so other threads are not kept out during it.
#define AFTER(name, parameters, arguments, then) \
    int name parameters {                        \
        REAL(name);                              \
        int error = real arguments;              \
        if (!error && enter()) then, leave();    \
        return error;                            \
    }

// Does `first` before the call, after which another thread could be given the same address.
#define BEFORE(type, name, parameters, arguments, first) \
    type name parameters {                               \
        REAL(name);                                      \
        if (enter()) first, leave();                     \
        return real arguments;                           \
    }

#define LAUNCH(name, parameters, arguments, kernel, stream, is_runtime) \
    int name parameters {                                               \
        REAL(name);                                                     \
        if (!enter()) return real arguments;                            \
        Launch launch = before_launch(kernel, stream, is_runtime);      \
        int error = real arguments;                                     \
        after_launch(launch, error), leave();                           \
        return error;                                                   \
    }

// A capture must be counted before another thread can wait for the device, which would spoil it.
#define CAPTURE(name, parameters, arguments, change) \
    int name parameters {                            \
        REAL(name);                                  \
        if (!enter()) return real arguments;         \
        int error = real arguments;                  \
        count_captures(change), leave();             \
        return error;                                \
    }

enum { CAPTURE_INVALIDATED = 901, CAPTURE_UNJOINED = 904 };
#define ENDED -(!error || error == CAPTURE_INVALIDATED || error == CAPTURE_UNJOINED)

BEFORE(void, __cudaRegisterFunction, (void *m, void *host, char *f, char *name, int n, void *a, void *b, void *c, void *d, void *e),
       (m, host, f, name, n, a, b, c, d, e), name_kernel(host, name))
BEFORE(void, __cudaRegisterVar, (void *m, void *host, char *d, char *name, int e, size_t size, int constant, int g),
       (m, host, d, name, e, size, constant, g), add_variable(m, host, name, constant ? 0 : size, 0))
BEFORE(void, __cudaRegisterManagedVar, (void *m, void *host, char *d, char *name, int e, size_t size, int c, int g),
       (m, host, d, name, e, size, c, g), add_variable(m, host, name, size, 1))
BEFORE(void, __cudaUnregisterFatBinary, (void *module), (module), remove_variables(module))

AFTER(__cudaGetKernel, (void **out, void *known), (out, known), name_kernel_as(*out, known))
AFTER(cudaGetKernel, (void **out, void *known), (out, known), name_kernel_as(*out, known))
AFTER(cudaGetFuncBySymbol, (void **out, void *known), (out, known), name_kernel_as(*out, known))
AFTER(cuKernelGetFunction, (void **out, void *known), (out, known), name_kernel_as(*out, known))
AFTER(cuModuleGetFunction, (void **out, void *m, char *name), (out, m, name), name_kernel(*out, name))
AFTER(cuLibraryGetKernel, (void **out, void *m, char *name), (out, m, name), name_kernel(*out, name))
AFTER(cudaLibraryGetKernel, (void **out, void *m, char *name), (out, m, name), name_kernel(*out, name))

#define ALLOCATE(name, storage) AFTER(name, (void **out, size_t size), (out, size), add_buffer(*out, size, storage, 0))
#define ALLOCATE_WITH_FLAGS(name, storage) \
    AFTER(name, (void **out, size_t size, unsigned flags), (out, size, flags), add_buffer(*out, size, storage, 0))
#define REGISTER(name) AFTER(name, (void *at, size_t size, unsigned flags), (at, size, flags), add_buffer(at, size, REGISTERED, 0))
#define FREE(name) BEFORE(int, name, (void *at), (at), remove_buffer(at))

ALLOCATE(cudaMalloc, DEVICE)
ALLOCATE(cuMemAlloc_v2, DEVICE)
ALLOCATE(cudaMallocHost, PINNED)
ALLOCATE(cuMemAllocHost_v2, PINNED)
ALLOCATE_WITH_FLAGS(cudaMallocManaged, MANAGED)
ALLOCATE_WITH_FLAGS(cuMemAllocManaged, MANAGED)
ALLOCATE_WITH_FLAGS(cudaHostAlloc, PINNED)
ALLOCATE_WITH_FLAGS(cuMemHostAlloc, PINNED)
AFTER(cudaMallocPitch, (void **out, size_t *pitch, size_t width, size_t rows), (out, pitch, width, rows),
      add_buffer(*out, *pitch * rows, DEVICE, 0))
AFTER(cuMemAllocPitch_v2, (void **out, size_t *pitch, size_t width, size_t rows, unsigned each), (out, pitch, width, rows, each),
      add_buffer(*out, *pitch * rows, DEVICE, 0))
AFTER(cudaMalloc3D, (Pitched *out, Extent extent), (out, extent),
      add_buffer(out->address, out->pitch * extent.height * extent.depth, DEVICE, 0))
AFTER(cuMemMap, (void *at, size_t size, size_t offset, void *handle, uint64_t flags), (at, size, offset, handle, flags),
      add_buffer(at, size, MAPPED, 0))
REGISTER(cudaHostRegister)
REGISTER(cuMemHostRegister_v2)
FREE(cudaFree)
FREE(cuMemFree_v2)
FREE(cudaFreeHost)
FREE(cuMemFreeHost)
FREE(cudaHostUnregister)
FREE(cuMemHostUnregister)
BEFORE(int, cuMemUnmap, (void *at, size_t size), (at, size), remove_buffer(at))

AFTER(cudaDeviceSynchronize, (void), (), after_wait())
AFTER(cuCtxSynchronize, (void), (), after_wait())
AFTER(cudaEventSynchronize, (void *event), (event), after_wait())
AFTER(cuEventSynchronize, (void *event), (event), after_wait())

// A copy of rows counts from its first byte to its last.
static size_t extent(size_t pitch, size_t width, size_t rows) { return width && rows ? pitch * (rows - 1) + width : 0; }

AFTER(cublasGetVector, (int n, int each, void *from, int step, void *to, int other), (n, each, from, step, to, other),
      after_copy(to, from, extent((size_t)step * each, each, n)))
AFTER(cublasGetMatrix, (int rows, int columns, int each, void *from, int step, void *to, int other),
      (rows, columns, each, from, step, to, other), after_copy(to, from, extent((size_t)step * each, (size_t)rows * each, columns)))

#define ROWS_PARAMETERS void *to, size_t other, void *from, size_t pitch, size_t width, size_t rows, int kind
#define ROWS to, other, from, pitch, width, rows, kind
#define RUNTIME_LAUNCH(name, fallback)                                                                  \
    LAUNCH(name, (void *kernel, Dimensions grid, Dimensions block, void **values, size_t shared, void *stream), \
           (kernel, grid, block, values, shared, stream), kernel, stream ?: fallback, 1)
#define SHAPE_PARAMETERS unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared
#define SHAPE gx, gy, gz, bx, by, bz, shared

// These have a second form for per-thread default streams. `fallback` is the stream that null stands for.
#define WITH_STREAMS(S, D, fallback)                                                                                  \
    RUNTIME_LAUNCH(cudaLaunchKernel##S, fallback)                                                                     \
    RUNTIME_LAUNCH(__cudaLaunchKernel##S, fallback)                                                                   \
    RUNTIME_LAUNCH(cudaLaunchCooperativeKernel##S, fallback)                                                          \
    LAUNCH(cudaLaunchKernelExC##S, (Configuration *how, void *kernel, void **values), (how, kernel, values), kernel,  \
           (how ? how->stream : 0) ?: fallback, 1)                                                                    \
    LAUNCH(cuLaunchKernel##S, (void *kernel, SHAPE_PARAMETERS, void *stream, void **values, void **more),             \
           (kernel, SHAPE, stream, values, more), kernel, stream ?: fallback, 0)                                      \
    LAUNCH(cuLaunchCooperativeKernel##S, (void *kernel, SHAPE_PARAMETERS, void *stream, void **values),               \
           (kernel, SHAPE, stream, values), kernel, stream ?: fallback, 0)                                            \
    LAUNCH(cuLaunchKernelEx##S, (Configuration *how, void *kernel, void **values, void **more),                       \
           (how, kernel, values, more), kernel, (how ? how->stream : 0) ?: fallback, 0)                               \
    LAUNCH(cudaGraphLaunch##S, (void *graph, void *stream), (graph, stream), 0, stream ?: fallback, 1)                \
    LAUNCH(cuGraphLaunch##S, (void *graph, void *stream), (graph, stream), 0, stream ?: fallback, 0)                  \
    CAPTURE(cudaStreamBeginCapture##S, (void *stream, int mode), (stream, mode), !error)                              \
    CAPTURE(cuStreamBeginCapture_v2##S, (void *stream, int mode), (stream, mode), !error)                             \
    CAPTURE(cudaStreamBeginCaptureToGraph##S, (void *s, void *g, void *a, void *b, size_t n, int m), (s, g, a, b, n, m), !error) \
    CAPTURE(cuStreamBeginCaptureToGraph##S, (void *s, void *g, void *a, void *b, size_t n, int m), (s, g, a, b, n, m), !error)   \
    CAPTURE(cudaStreamEndCapture##S, (void *stream, void **graph), (stream, graph), ENDED)                            \
    CAPTURE(cuStreamEndCapture##S, (void *stream, void **graph), (stream, graph), ENDED)                              \
    POOL(cudaMallocAsync##S, cudaMallocFromPoolAsync##S, cudaFreeAsync##S, fallback)                                  \
    POOL(cuMemAllocAsync##S, cuMemAllocFromPoolAsync##S, cuMemFreeAsync##S, fallback)                                 \
    COPY(cudaMemcpy##D, (void *to, void *from, size_t size, int kind), (to, from, size, kind))                        \
    COPY(cudaMemcpyAsync##S, (void *to, void *from, size_t size, int kind, void *s), (to, from, size, kind, s))       \
    AFTER(cudaMemcpy2D##D, (ROWS_PARAMETERS), (ROWS), after_copy(to, from, extent(pitch, width, rows)))               \
    AFTER(cudaMemcpy2DAsync##S, (ROWS_PARAMETERS, void *s), (ROWS, s), after_copy(to, from, extent(pitch, width, rows))) \
    AFTER(cudaStreamSynchronize##S, (void *stream), (stream), after_wait())                                           \
    AFTER(cuStreamSynchronize##S, (void *stream), (stream), after_wait())                                             \
    COPY(cuMemcpy##D, (void *to, void *from, size_t size), (to, from, size))                                          \
    COPY(cuMemcpyAsync##S, (void *to, void *from, size_t size, void *s), (to, from, size, s))                         \
    COPY(cuMemcpyDtoH_v2##D, (void *to, void *from, size_t size), (to, from, size))                                   \
    COPY(cuMemcpyDtoHAsync_v2##S, (void *to, void *from, size_t size, void *s), (to, from, size, s))

#define POOL(allocate, allocate_from, release, fallback)                                                      \
    AFTER(allocate, (void **out, size_t size, void *stream), (out, size, stream),                             \
          add_buffer(*out, size, POOLED, stream ?: fallback))                                                 \
    AFTER(allocate_from, (void **out, size_t size, void *pool, void *stream), (out, size, pool, stream),      \
          add_buffer(*out, size, POOLED, stream ?: fallback))                                                 \
    BEFORE(int, release, (void *at, void *stream), (at, stream), remove_buffer(at))
#define COPY(name, parameters, arguments) AFTER(name, parameters, arguments, after_copy(to, from, size))

WITH_STREAMS(, , (void *)0)
WITH_STREAMS(_ptsz, _ptds, (void *)2)
