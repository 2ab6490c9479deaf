// Functions that HIP has as CUDA 12 had them. CUDA 13 takes a location for a device, and data for each edge of a graph.
#pragma once

#include <cuda_runtime.h>

#if CUDART_VERSION >= 13000
namespace softwarp_hip {
inline cudaMemLocation location(int device) {
  return device == cudaCpuDeviceId ? cudaMemLocation{cudaMemLocationTypeHost, 0}
                                   : cudaMemLocation{cudaMemLocationTypeDevice, device};
}
} // namespace softwarp_hip

#define __SOFTWARP_PLACE(device) softwarp_hip::location(device)
#define __SOFTWARP_PLACE_AND_FLAGS(device) softwarp_hip::location(device), 0
#define __SOFTWARP_NO_EDGES nullptr,
#else
#define __SOFTWARP_PLACE(device) device
#define __SOFTWARP_PLACE_AND_FLAGS(device) device
#define __SOFTWARP_NO_EDGES
#endif

inline cudaError_t hipMemPrefetchAsync(const void *pointer, size_t bytes, int device, cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(pointer, bytes, __SOFTWARP_PLACE_AND_FLAGS(device), stream);
}

inline cudaError_t hipMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(pointer, bytes, advice, __SOFTWARP_PLACE(device));
}

inline cudaError_t hipGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                           size_t count) {
  return cudaGraphAddDependencies(graph, from, to, __SOFTWARP_NO_EDGES count);
}

inline cudaError_t hipGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                              size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, __SOFTWARP_NO_EDGES count);
}

inline cudaError_t hipGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count) {
  return cudaGraphGetEdges(graph, from, to, __SOFTWARP_NO_EDGES count);
}

inline cudaError_t hipGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count) {
  return cudaGraphNodeGetDependencies(node, nodes, __SOFTWARP_NO_EDGES count);
}

inline cudaError_t hipGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, __SOFTWARP_NO_EDGES count);
}

#if CUDART_VERSION >= 12020
inline cudaError_t hipGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *dependencies,
                                   size_t count, cudaGraphNodeParams *parameters) {
  return cudaGraphAddNode(node, graph, dependencies, __SOFTWARP_NO_EDGES count, parameters);
}
#endif

inline cudaError_t hipStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *dependencies, size_t count,
                                                      unsigned flags = 0) {
  return cudaStreamUpdateCaptureDependencies(stream, dependencies, __SOFTWARP_NO_EDGES count, flags);
}

inline cudaError_t hipStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus *status,
                                              unsigned long long *id = 0, cudaGraph_t *graph = 0,
                                              const cudaGraphNode_t **dependencies = 0, size_t *count = 0) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, dependencies, __SOFTWARP_NO_EDGES count);
}
