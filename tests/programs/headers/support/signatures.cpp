// Prints the mangled type of each function of the runtime API. Taking its address shows that the library exports it.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <typeinfo>

template <class Function> void print(const char *name, Function *volatile function) {
  printf("%s %s\n", name, function ? typeid(Function).name() : "is missing");
}

#define S(name) print(#name, cuda##name);

void printSignatures() {
  // clang-format off
  S(GetLastError) S(PeekAtLastError) S(GetErrorName) S(GetErrorString) S(DriverGetVersion) S(RuntimeGetVersion)
  S(GetDeviceCount) S(GetDevice) S(SetDevice) S(InitDevice) S(SetValidDevices) S(ChooseDevice) S(GetDeviceProperties)
  S(DeviceGetAttribute) S(GetDeviceFlags) S(SetDeviceFlags) S(DeviceReset) S(DeviceSynchronize) S(DeviceGetLimit)
  S(DeviceSetLimit) S(DeviceGetCacheConfig) S(DeviceSetCacheConfig) S(DeviceGetSharedMemConfig)
  S(DeviceSetSharedMemConfig) S(DeviceGetStreamPriorityRange) S(DeviceGetPCIBusId) S(DeviceGetByPCIBusId)
  S(DeviceGetTexture1DLinearMaxWidth) S(CtxResetPersistingL2Cache) S(DeviceCanAccessPeer) S(DeviceEnablePeerAccess)
  S(DeviceDisablePeerAccess) S(DeviceGetP2PAttribute) S(IpcGetMemHandle) S(IpcOpenMemHandle) S(IpcCloseMemHandle)
  S(IpcGetEventHandle) S(IpcOpenEventHandle) S(DestroyExternalMemory) S(DestroyExternalSemaphore)
  S(GraphicsUnregisterResource) S(GraphicsResourceSetMapFlags) S(GraphicsMapResources) S(GraphicsUnmapResources)
  S(GraphicsResourceGetMappedPointer) S(StreamCreate) S(StreamCreateWithFlags) S(StreamCreateWithPriority)
  S(StreamDestroy) S(StreamSynchronize) S(StreamQuery) S(StreamWaitEvent) S(StreamAddCallback) S(LaunchHostFunc)
  S(StreamAttachMemAsync) S(StreamGetFlags) S(StreamGetPriority) S(StreamGetId) S(StreamGetDevice) S(StreamGetAttribute)
  S(StreamSetAttribute) S(StreamCopyAttributes) S(EventCreate) S(EventCreateWithFlags) S(EventDestroy) S(EventRecord)
  S(EventRecordWithFlags) S(EventQuery) S(EventSynchronize) S(EventElapsedTime) S(LaunchKernel)
  S(LaunchCooperativeKernel) S(LaunchKernelExC) S(FuncGetAttributes) S(FuncSetAttribute) S(FuncSetCacheConfig)
  S(FuncSetSharedMemConfig) S(FuncGetName) S(FuncGetParamInfo) S(GetFuncBySymbol) S(GetKernel)
  S(KernelSetAttributeForDevice) S(LibraryUnload) S(LibraryGetKernel) S(OccupancyMaxActiveBlocksPerMultiprocessor)
  S(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags) S(OccupancyAvailableDynamicSMemPerBlock)
  S(OccupancyMaxPotentialClusterSize) S(OccupancyMaxActiveClusters) S(Malloc) S(MallocPitch) S(Malloc3D)
  S(MallocManaged) S(Free) S(MallocHost) S(HostAlloc) S(FreeHost) S(HostRegister) S(HostUnregister)
  S(HostGetDevicePointer) S(HostGetFlags) S(MemGetInfo) S(PointerGetAttributes) S(GetSymbolAddress) S(GetSymbolSize)
  S(MemPrefetchAsync) S(MemPrefetchBatchAsync) S(MemDiscardBatchAsync) S(MemAdvise) S(MemRangeGetAttribute)
  S(MemRangeGetAttributes) S(MallocAsync) S(MallocFromPoolAsync) S(FreeAsync) S(DeviceGetDefaultMemPool)
  S(DeviceGetMemPool) S(DeviceSetMemPool) S(MemGetDefaultMemPool) S(MemGetMemPool) S(MemSetMemPool) S(MemPoolCreate)
  S(MemPoolDestroy) S(MemPoolTrimTo) S(MemPoolGetAttribute) S(MemPoolSetAttribute) S(MemPoolGetAccess)
  S(MemPoolSetAccess) S(MemPoolExportToShareableHandle) S(MemPoolImportFromShareableHandle) S(MemPoolExportPointer)
  S(MemPoolImportPointer) S(Memcpy) S(MemcpyAsync) S(Memcpy2D) S(Memcpy2DAsync) S(Memcpy3D) S(Memcpy3DAsync)
  S(MemcpyPeer) S(MemcpyPeerAsync) S(Memcpy3DPeer) S(Memcpy3DPeerAsync) S(MemcpyBatchAsync) S(MemcpyToSymbol)
  S(MemcpyFromSymbol) S(MemcpyToSymbolAsync) S(MemcpyFromSymbolAsync) S(Memset) S(MemsetAsync) S(Memset2D)
  S(Memset2DAsync) S(Memset3D) S(Memset3DAsync) S(CreateChannelDesc) S(GetChannelDesc) S(MallocArray) S(Malloc3DArray)
  S(FreeArray) S(ArrayGetInfo) S(ArrayGetPlane) S(MallocMipmappedArray) S(GetMipmappedArrayLevel) S(FreeMipmappedArray)
  S(MemcpyToArray) S(MemcpyToArrayAsync) S(MemcpyFromArray) S(MemcpyFromArrayAsync) S(MemcpyArrayToArray)
  S(Memcpy2DToArray) S(Memcpy2DToArrayAsync) S(Memcpy2DFromArray) S(Memcpy2DFromArrayAsync) S(Memcpy2DArrayToArray)
  S(CreateTextureObject) S(DestroyTextureObject) S(GetTextureObjectResourceDesc) S(GetTextureObjectTextureDesc)
  S(CreateSurfaceObject) S(DestroySurfaceObject) S(GetSurfaceObjectResourceDesc) S(StreamBeginCapture)
  S(StreamEndCapture) S(StreamIsCapturing) S(StreamGetCaptureInfo) S(StreamUpdateCaptureDependencies)
  S(ThreadExchangeStreamCaptureMode) S(GraphCreate) S(GraphClone) S(GraphDestroy) S(GraphDebugDotPrint)
  S(GraphAddEmptyNode) S(GraphAddKernelNode) S(GraphAddMemcpyNode) S(GraphAddMemcpyNode1D) S(GraphAddMemsetNode)
  S(GraphAddHostNode) S(GraphAddChildGraphNode) S(GraphAddEventRecordNode) S(GraphAddEventWaitNode)
  S(GraphAddMemAllocNode) S(GraphAddMemFreeNode) S(GraphDestroyNode) S(GraphAddDependencies) S(GraphRemoveDependencies)
  S(GraphGetNodes) S(GraphGetRootNodes) S(GraphGetEdges) S(GraphNodeGetType) S(GraphKernelNodeGetParams)
  S(GraphKernelNodeSetParams) S(GraphInstantiate) S(GraphInstantiateWithFlags) S(GraphExecKernelNodeSetParams)
  S(GraphExecUpdate) S(GraphNodeSetEnabled) S(GraphUpload) S(GraphLaunch) S(GraphExecDestroy) S(DeviceGraphMemTrim)
  S(DeviceGetGraphMemAttribute) S(UserObjectCreate) S(UserObjectRetain) S(UserObjectRelease)
  // clang-format on
}
