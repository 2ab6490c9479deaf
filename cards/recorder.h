// The recorder is preloaded into a program under `softwarp verify`, once on the card and once on softwarp. calls.c stands
// in front of the public CUDA functions that allocate, launch, copy and wait; recorder.c writes down what memory then holds.
// Both reach CUDA through its documented functions alone, so the same code serves on both sides.
#pragma once
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef enum { DEVICE, MANAGED, PINNED, REGISTERED, MAPPED, POOLED, VARIABLE } Storage;

// What a launch needs to remember until it has been made.
typedef struct {
    int is_watched;
    const void *kernel;
} Launch;

// The function of that name that the program would have called without us.
void *real_function(const char *name);

// The calls between these two are the program's own. Those that CUDA makes inside them are passed on unseen.
int enter(void);
void leave(void);

void name_kernel(const void *handle, const char *name);
void name_kernel_as(const void *handle, const void *known);

// `stream` matters to POOLED memory alone, which is not there before its turn.
void add_buffer(void *address, size_t size, Storage storage, void *stream);
void remove_buffer(const void *address);
// `symbol` is the variable on the host, or for a managed one, the place of its address.
void add_variable(void *module, const void *symbol, const char *name, size_t size, int is_managed);
void remove_variables(void *module);

void count_captures(int change);
// `kernel` is null for a graph.
Launch before_launch(const void *kernel, void *stream, int is_runtime);
void after_launch(Launch launch, int error);
void after_copy(const void *destination, const void *source, size_t size);
void after_wait(void);

#pragma GCC visibility pop
