// The numbers and layouts of the runtime API. The expected output is what NVIDIA's headers give.
// flags: support/signatures.cpp
#include <cstddef>
#include <cstdio>
#include <initializer_list>

void printSignatures();

void print(const char *name, std::initializer_list<long> numbers) {
  printf("%s", name);
  for (long number : numbers) printf(" %ld", number);
  printf("\n");
}

// The size, the alignment, and where each field starts and ends.
#define LAYOUT(type, ...)                                     \
  {                                                           \
    using Type = type;                                        \
    print(#type, {sizeof(Type), alignof(Type), __VA_ARGS__}); \
  }
#define F(field) offsetof(Type, field), offsetof(Type, field) + sizeof(Type::field)
#define VECTORS(name) LAYOUT(name##1, F(x)) LAYOUT(name##2, F(y)) LAYOUT(name##3, F(z)) LAYOUT(name##4, F(w))
#define WIDE_VECTORS(name) VECTORS(name) LAYOUT(name##4_16a, F(w)) LAYOUT(name##4_32a, F(w))

void printConstants() {
  print("cudaDeviceAttr", {cudaDevAttrMaxThreadsPerBlock,
                           cudaDevAttrMaxBlockDimX,
                           cudaDevAttrMaxBlockDimY,
                           cudaDevAttrMaxBlockDimZ,
                           cudaDevAttrMaxGridDimX,
                           cudaDevAttrMaxGridDimY,
                           cudaDevAttrMaxGridDimZ,
                           cudaDevAttrMaxSharedMemoryPerBlock,
                           cudaDevAttrTotalConstantMemory,
                           cudaDevAttrWarpSize,
                           cudaDevAttrMaxPitch,
                           cudaDevAttrMaxRegistersPerBlock,
                           cudaDevAttrClockRate,
                           cudaDevAttrTextureAlignment,
                           cudaDevAttrGpuOverlap,
                           cudaDevAttrMultiProcessorCount,
                           cudaDevAttrKernelExecTimeout,
                           cudaDevAttrIntegrated,
                           cudaDevAttrCanMapHostMemory,
                           cudaDevAttrComputeMode,
                           cudaDevAttrMaxTexture1DWidth,
                           cudaDevAttrMaxTexture2DWidth,
                           cudaDevAttrMaxTexture2DHeight,
                           cudaDevAttrMaxTexture3DWidth,
                           cudaDevAttrMaxTexture3DHeight,
                           cudaDevAttrMaxTexture3DDepth,
                           cudaDevAttrMaxTexture2DLayeredWidth,
                           cudaDevAttrMaxTexture2DLayeredHeight,
                           cudaDevAttrMaxTexture2DLayeredLayers,
                           cudaDevAttrSurfaceAlignment,
                           cudaDevAttrConcurrentKernels,
                           cudaDevAttrEccEnabled,
                           cudaDevAttrPciBusId,
                           cudaDevAttrPciDeviceId,
                           cudaDevAttrTccDriver,
                           cudaDevAttrMemoryClockRate,
                           cudaDevAttrGlobalMemoryBusWidth,
                           cudaDevAttrL2CacheSize,
                           cudaDevAttrMaxThreadsPerMultiProcessor,
                           cudaDevAttrAsyncEngineCount,
                           cudaDevAttrUnifiedAddressing,
                           cudaDevAttrMaxTexture1DLayeredWidth,
                           cudaDevAttrMaxTexture1DLayeredLayers,
                           cudaDevAttrMaxTexture2DGatherWidth,
                           cudaDevAttrMaxTexture2DGatherHeight,
                           cudaDevAttrMaxTexture3DWidthAlt,
                           cudaDevAttrMaxTexture3DHeightAlt,
                           cudaDevAttrMaxTexture3DDepthAlt,
                           cudaDevAttrPciDomainId,
                           cudaDevAttrTexturePitchAlignment,
                           cudaDevAttrMaxTextureCubemapWidth,
                           cudaDevAttrMaxTextureCubemapLayeredWidth,
                           cudaDevAttrMaxTextureCubemapLayeredLayers,
                           cudaDevAttrMaxSurface1DWidth,
                           cudaDevAttrMaxSurface2DWidth,
                           cudaDevAttrMaxSurface2DHeight,
                           cudaDevAttrMaxSurface3DWidth,
                           cudaDevAttrMaxSurface3DHeight,
                           cudaDevAttrMaxSurface3DDepth,
                           cudaDevAttrMaxSurface1DLayeredWidth,
                           cudaDevAttrMaxSurface1DLayeredLayers,
                           cudaDevAttrMaxSurface2DLayeredWidth,
                           cudaDevAttrMaxSurface2DLayeredHeight,
                           cudaDevAttrMaxSurface2DLayeredLayers,
                           cudaDevAttrMaxSurfaceCubemapWidth,
                           cudaDevAttrMaxSurfaceCubemapLayeredWidth,
                           cudaDevAttrMaxSurfaceCubemapLayeredLayers,
                           cudaDevAttrMaxTexture1DLinearWidth,
                           cudaDevAttrMaxTexture2DLinearWidth,
                           cudaDevAttrMaxTexture2DLinearHeight,
                           cudaDevAttrMaxTexture2DLinearPitch,
                           cudaDevAttrMaxTexture2DMipmappedWidth,
                           cudaDevAttrMaxTexture2DMipmappedHeight,
                           cudaDevAttrComputeCapabilityMajor,
                           cudaDevAttrComputeCapabilityMinor,
                           cudaDevAttrMaxTexture1DMipmappedWidth,
                           cudaDevAttrStreamPrioritiesSupported,
                           cudaDevAttrGlobalL1CacheSupported,
                           cudaDevAttrLocalL1CacheSupported,
                           cudaDevAttrMaxSharedMemoryPerMultiprocessor,
                           cudaDevAttrMaxRegistersPerMultiprocessor,
                           cudaDevAttrManagedMemory,
                           cudaDevAttrIsMultiGpuBoard,
                           cudaDevAttrMultiGpuBoardGroupID,
                           cudaDevAttrHostNativeAtomicSupported,
                           cudaDevAttrSingleToDoublePrecisionPerfRatio,
                           cudaDevAttrPageableMemoryAccess,
                           cudaDevAttrConcurrentManagedAccess,
                           cudaDevAttrComputePreemptionSupported,
                           cudaDevAttrCanUseHostPointerForRegisteredMem,
                           cudaDevAttrCooperativeLaunch,
                           cudaDevAttrMaxSharedMemoryPerBlockOptin,
                           cudaDevAttrCanFlushRemoteWrites,
                           cudaDevAttrHostRegisterSupported,
                           cudaDevAttrPageableMemoryAccessUsesHostPageTables,
                           cudaDevAttrDirectManagedMemAccessFromHost,
                           cudaDevAttrMaxBlocksPerMultiprocessor,
                           cudaDevAttrMaxPersistingL2CacheSize,
                           cudaDevAttrMaxAccessPolicyWindowSize,
                           cudaDevAttrReservedSharedMemoryPerBlock,
                           cudaDevAttrSparseCudaArraySupported,
                           cudaDevAttrHostRegisterReadOnlySupported,
                           cudaDevAttrTimelineSemaphoreInteropSupported,
                           cudaDevAttrMemoryPoolsSupported,
                           cudaDevAttrGPUDirectRDMASupported,
                           cudaDevAttrGPUDirectRDMAFlushWritesOptions,
                           cudaDevAttrGPUDirectRDMAWritesOrdering,
                           cudaDevAttrMemoryPoolSupportedHandleTypes,
                           cudaDevAttrClusterLaunch,
                           cudaDevAttrDeferredMappingCudaArraySupported,
                           cudaDevAttrIpcEventSupport,
                           cudaDevAttrMemSyncDomainCount,
                           cudaDevAttrNumaConfig,
                           cudaDevAttrNumaId,
                           cudaDevAttrMpsEnabled,
                           cudaDevAttrHostNumaId,
                           cudaDevAttrD3D12CigSupported,
                           cudaDevAttrVulkanCigSupported,
                           cudaDevAttrGpuPciDeviceId,
                           cudaDevAttrGpuPciSubsystemId,
                           cudaDevAttrHostNumaMemoryPoolsSupported,
                           cudaDevAttrHostNumaMultinodeIpcSupported,
                           cudaDevAttrHostMemoryPoolsSupported,
                           cudaDevAttrOnlyPartialHostNativeAtomicSupported,
                           cudaDevAttrMax});
  print("cudaComputeMode",
        {cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited, cudaComputeModeExclusiveProcess});
  print("cudaLimit",
        {cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize, cudaLimitDevRuntimeSyncDepth,
         cudaLimitDevRuntimePendingLaunchCount, cudaLimitMaxL2FetchGranularity, cudaLimitPersistingL2CacheSize});
  print("cudaDeviceP2PAttr",
        {cudaDevP2PAttrPerformanceRank, cudaDevP2PAttrAccessSupported, cudaDevP2PAttrNativeAtomicSupported,
         cudaDevP2PAttrCudaArrayAccessSupported, cudaDevP2PAttrOnlyPartialNativeAtomicSupported});
  print("cudaDeviceNumaConfig", {cudaDeviceNumaConfigNone, cudaDeviceNumaConfigNumaNode});
  print("cudaError", {cudaSuccess,
                      cudaErrorInvalidValue,
                      cudaErrorMemoryAllocation,
                      cudaErrorInitializationError,
                      cudaErrorCudartUnloading,
                      cudaErrorProfilerDisabled,
                      cudaErrorProfilerNotInitialized,
                      cudaErrorProfilerAlreadyStarted,
                      cudaErrorProfilerAlreadyStopped,
                      cudaErrorInvalidConfiguration,
                      cudaErrorInvalidPitchValue,
                      cudaErrorInvalidSymbol,
                      cudaErrorInvalidHostPointer,
                      cudaErrorInvalidDevicePointer,
                      cudaErrorInvalidTexture,
                      cudaErrorInvalidTextureBinding,
                      cudaErrorInvalidChannelDescriptor,
                      cudaErrorInvalidMemcpyDirection,
                      cudaErrorAddressOfConstant,
                      cudaErrorTextureFetchFailed,
                      cudaErrorTextureNotBound,
                      cudaErrorSynchronizationError,
                      cudaErrorInvalidFilterSetting,
                      cudaErrorInvalidNormSetting,
                      cudaErrorMixedDeviceExecution,
                      cudaErrorNotYetImplemented,
                      cudaErrorMemoryValueTooLarge,
                      cudaErrorStubLibrary,
                      cudaErrorInsufficientDriver,
                      cudaErrorCallRequiresNewerDriver,
                      cudaErrorInvalidSurface,
                      cudaErrorDuplicateVariableName,
                      cudaErrorDuplicateTextureName,
                      cudaErrorDuplicateSurfaceName,
                      cudaErrorDevicesUnavailable,
                      cudaErrorIncompatibleDriverContext,
                      cudaErrorMissingConfiguration,
                      cudaErrorPriorLaunchFailure,
                      cudaErrorLaunchMaxDepthExceeded,
                      cudaErrorLaunchFileScopedTex,
                      cudaErrorLaunchFileScopedSurf,
                      cudaErrorSyncDepthExceeded,
                      cudaErrorLaunchPendingCountExceeded,
                      cudaErrorInvalidDeviceFunction,
                      cudaErrorNoDevice,
                      cudaErrorInvalidDevice,
                      cudaErrorDeviceNotLicensed,
                      cudaErrorSoftwareValidityNotEstablished,
                      cudaErrorStartupFailure,
                      cudaErrorInvalidKernelImage,
                      cudaErrorDeviceUninitialized,
                      cudaErrorMapBufferObjectFailed,
                      cudaErrorUnmapBufferObjectFailed,
                      cudaErrorArrayIsMapped,
                      cudaErrorAlreadyMapped,
                      cudaErrorNoKernelImageForDevice,
                      cudaErrorAlreadyAcquired,
                      cudaErrorNotMapped,
                      cudaErrorNotMappedAsArray,
                      cudaErrorNotMappedAsPointer,
                      cudaErrorECCUncorrectable,
                      cudaErrorUnsupportedLimit,
                      cudaErrorDeviceAlreadyInUse,
                      cudaErrorPeerAccessUnsupported,
                      cudaErrorInvalidPtx,
                      cudaErrorInvalidGraphicsContext,
                      cudaErrorNvlinkUncorrectable,
                      cudaErrorJitCompilerNotFound,
                      cudaErrorUnsupportedPtxVersion,
                      cudaErrorJitCompilationDisabled,
                      cudaErrorUnsupportedExecAffinity,
                      cudaErrorUnsupportedDevSideSync,
                      cudaErrorContained,
                      cudaErrorInvalidSource,
                      cudaErrorFileNotFound,
                      cudaErrorSharedObjectSymbolNotFound,
                      cudaErrorSharedObjectInitFailed,
                      cudaErrorOperatingSystem,
                      cudaErrorInvalidResourceHandle,
                      cudaErrorIllegalState,
                      cudaErrorLossyQuery,
                      cudaErrorSymbolNotFound,
                      cudaErrorNotReady,
                      cudaErrorIllegalAddress,
                      cudaErrorLaunchOutOfResources,
                      cudaErrorLaunchTimeout,
                      cudaErrorLaunchIncompatibleTexturing,
                      cudaErrorPeerAccessAlreadyEnabled,
                      cudaErrorPeerAccessNotEnabled,
                      cudaErrorSetOnActiveProcess,
                      cudaErrorContextIsDestroyed,
                      cudaErrorAssert,
                      cudaErrorTooManyPeers,
                      cudaErrorHostMemoryAlreadyRegistered,
                      cudaErrorHostMemoryNotRegistered,
                      cudaErrorHardwareStackError,
                      cudaErrorIllegalInstruction,
                      cudaErrorMisalignedAddress,
                      cudaErrorInvalidAddressSpace,
                      cudaErrorInvalidPc,
                      cudaErrorLaunchFailure,
                      cudaErrorCooperativeLaunchTooLarge,
                      cudaErrorTensorMemoryLeak,
                      cudaErrorNotPermitted,
                      cudaErrorNotSupported,
                      cudaErrorSystemNotReady,
                      cudaErrorSystemDriverMismatch,
                      cudaErrorCompatNotSupportedOnDevice,
                      cudaErrorMpsConnectionFailed,
                      cudaErrorMpsRpcFailure,
                      cudaErrorMpsServerNotReady,
                      cudaErrorMpsMaxClientsReached,
                      cudaErrorMpsMaxConnectionsReached,
                      cudaErrorMpsClientTerminated,
                      cudaErrorCdpNotSupported,
                      cudaErrorCdpVersionMismatch,
                      cudaErrorStreamCaptureUnsupported,
                      cudaErrorStreamCaptureInvalidated,
                      cudaErrorStreamCaptureMerge,
                      cudaErrorStreamCaptureUnmatched,
                      cudaErrorStreamCaptureUnjoined,
                      cudaErrorStreamCaptureIsolation,
                      cudaErrorStreamCaptureImplicit,
                      cudaErrorCapturedEvent,
                      cudaErrorStreamCaptureWrongThread,
                      cudaErrorTimeout,
                      cudaErrorGraphExecUpdateFailure,
                      cudaErrorExternalDevice,
                      cudaErrorInvalidClusterSize,
                      cudaErrorFunctionNotLoaded,
                      cudaErrorInvalidResourceType,
                      cudaErrorInvalidResourceConfiguration,
                      cudaErrorUnknown,
                      cudaErrorApiFailureBase});
  print("cudaFuncCache",
        {cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual});
  print("cudaSharedMemConfig",
        {cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte});
  print("cudaSharedCarveout",
        {cudaSharedmemCarveoutDefault, cudaSharedmemCarveoutMaxL1, cudaSharedmemCarveoutMaxShared});
  print("cudaFuncAttribute", {cudaFuncAttributeMaxDynamicSharedMemorySize,
                              cudaFuncAttributePreferredSharedMemoryCarveout, cudaFuncAttributeClusterDimMustBeSet,
                              cudaFuncAttributeRequiredClusterWidth, cudaFuncAttributeRequiredClusterHeight,
                              cudaFuncAttributeRequiredClusterDepth, cudaFuncAttributeNonPortableClusterSizeAllowed,
                              cudaFuncAttributeClusterSchedulingPolicyPreference, cudaFuncAttributeMax});
  print("cudaAccessProperty", {cudaAccessPropertyNormal, cudaAccessPropertyStreaming, cudaAccessPropertyPersisting});
  print("cudaSynchronizationPolicy",
        {cudaSyncPolicyAuto, cudaSyncPolicySpin, cudaSyncPolicyYield, cudaSyncPolicyBlockingSync});
  print("cudaClusterSchedulingPolicy", {cudaClusterSchedulingPolicyDefault, cudaClusterSchedulingPolicySpread,
                                        cudaClusterSchedulingPolicyLoadBalancing});
  print("cudaLaunchMemSyncDomain", {cudaLaunchMemSyncDomainDefault, cudaLaunchMemSyncDomainRemote});
  print("cudaLaunchAttributeID",
        {cudaLaunchAttributeIgnore, cudaLaunchAttributeAccessPolicyWindow, cudaLaunchAttributeCooperative,
         cudaLaunchAttributeSynchronizationPolicy, cudaLaunchAttributeClusterDimension,
         cudaLaunchAttributeClusterSchedulingPolicyPreference, cudaLaunchAttributeProgrammaticStreamSerialization,
         cudaLaunchAttributeProgrammaticEvent, cudaLaunchAttributePriority, cudaLaunchAttributeMemSyncDomainMap,
         cudaLaunchAttributeMemSyncDomain, cudaLaunchAttributePreferredClusterDimension,
         cudaLaunchAttributeLaunchCompletionEvent, cudaLaunchAttributeDeviceUpdatableKernelNode,
         cudaLaunchAttributePreferredSharedMemoryCarveout});
  print("cudaMemcpyKind", {cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost,
                           cudaMemcpyDeviceToDevice, cudaMemcpyDefault});
  print("cudaMemoryType",
        {cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged});
  print("cudaChannelFormatKind", {cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned,
                                  cudaChannelFormatKindFloat, cudaChannelFormatKindNone});
  print("cudaMemoryAdvise",
        {cudaMemAdviseSetReadMostly, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
         cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy});
  print("cudaMemRangeAttribute",
        {cudaMemRangeAttributeReadMostly, cudaMemRangeAttributePreferredLocation, cudaMemRangeAttributeAccessedBy,
         cudaMemRangeAttributeLastPrefetchLocation, cudaMemRangeAttributePreferredLocationType,
         cudaMemRangeAttributePreferredLocationId, cudaMemRangeAttributeLastPrefetchLocationType,
         cudaMemRangeAttributeLastPrefetchLocationId});
  print("cudaMemLocationType",
        {cudaMemLocationTypeInvalid, cudaMemLocationTypeNone, cudaMemLocationTypeDevice, cudaMemLocationTypeHost,
         cudaMemLocationTypeHostNuma, cudaMemLocationTypeHostNumaCurrent});
  print("cudaMemcpyFlags", {cudaMemcpyFlagDefault, cudaMemcpyFlagPreferOverlapWithCompute});
  print("cudaMemcpySrcAccessOrder",
        {cudaMemcpySrcAccessOrderInvalid, cudaMemcpySrcAccessOrderStream, cudaMemcpySrcAccessOrderDuringApiCall,
         cudaMemcpySrcAccessOrderAny, cudaMemcpySrcAccessOrderMax});
  print("cudaMemPoolAttr",
        {cudaMemPoolReuseFollowEventDependencies, cudaMemPoolReuseAllowOpportunistic,
         cudaMemPoolReuseAllowInternalDependencies, cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrReservedMemCurrent,
         cudaMemPoolAttrReservedMemHigh, cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh});
  print("cudaMemAccessFlags",
        {cudaMemAccessFlagsProtNone, cudaMemAccessFlagsProtRead, cudaMemAccessFlagsProtReadWrite});
  print("cudaMemAllocationType", {cudaMemAllocationTypeInvalid, cudaMemAllocationTypePinned,
                                  cudaMemAllocationTypeManaged, cudaMemAllocationTypeMax});
  print("cudaMemAllocationHandleType", {cudaMemHandleTypeNone, cudaMemHandleTypePosixFileDescriptor,
                                        cudaMemHandleTypeWin32, cudaMemHandleTypeWin32Kmt, cudaMemHandleTypeFabric});
  print("cudaStreamCaptureMode",
        {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed});
  print("cudaStreamCaptureStatus",
        {cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive, cudaStreamCaptureStatusInvalidated});
  print("cudaStreamUpdateCaptureDependenciesFlags",
        {cudaStreamAddCaptureDependencies, cudaStreamSetCaptureDependencies});
  print("cudaGraphNodeType",
        {cudaGraphNodeTypeKernel, cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeMemset, cudaGraphNodeTypeHost,
         cudaGraphNodeTypeGraph, cudaGraphNodeTypeEmpty, cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeEventRecord,
         cudaGraphNodeTypeExtSemaphoreSignal, cudaGraphNodeTypeExtSemaphoreWait, cudaGraphNodeTypeMemAlloc,
         cudaGraphNodeTypeMemFree, cudaGraphNodeTypeConditional, cudaGraphNodeTypeCount});
  print("cudaGraphInstantiateFlags", {cudaGraphInstantiateFlagAutoFreeOnLaunch, cudaGraphInstantiateFlagUpload,
                                      cudaGraphInstantiateFlagDeviceLaunch, cudaGraphInstantiateFlagUseNodePriority});
  print("cudaGraphDebugDotFlags", {cudaGraphDebugDotFlagsVerbose, cudaGraphDebugDotFlagsKernelNodeParams});
  print("cudaGraphMemAttributeType", {cudaGraphMemAttrUsedMemCurrent, cudaGraphMemAttrUsedMemHigh,
                                      cudaGraphMemAttrReservedMemCurrent, cudaGraphMemAttrReservedMemHigh});
  print("cudaGraphExecUpdateResult",
        {cudaGraphExecUpdateSuccess, cudaGraphExecUpdateError, cudaGraphExecUpdateErrorTopologyChanged,
         cudaGraphExecUpdateErrorNodeTypeChanged, cudaGraphExecUpdateErrorFunctionChanged,
         cudaGraphExecUpdateErrorParametersChanged, cudaGraphExecUpdateErrorNotSupported,
         cudaGraphExecUpdateErrorUnsupportedFunctionChange, cudaGraphExecUpdateErrorAttributesChanged});
  print("cudaRoundMode", {cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf});
  print("cudaResourceType",
        {cudaResourceTypeArray, cudaResourceTypeMipmappedArray, cudaResourceTypeLinear, cudaResourceTypePitch2D});
  print("cudaTextureAddressMode",
        {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder});
  print("cudaTextureFilterMode", {cudaFilterModePoint, cudaFilterModeLinear});
  print("cudaTextureReadMode", {cudaReadModeElementType, cudaReadModeNormalizedFloat});
  print("cudaSurfaceBoundaryMode", {cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap});
  print("cudaDataType_t",
        {CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_8I,  CUDA_C_32F,     CUDA_C_64F,    CUDA_C_16F,  CUDA_C_8I,
         CUDA_R_8U,  CUDA_C_8U,  CUDA_R_32I, CUDA_C_32I, CUDA_R_32U,     CUDA_C_32U,    CUDA_R_16BF, CUDA_C_16BF,
         CUDA_R_4I,  CUDA_C_4I,  CUDA_R_4U,  CUDA_C_4U,  CUDA_R_16I,     CUDA_C_16I,    CUDA_R_16U,  CUDA_C_16U,
         CUDA_R_64I, CUDA_C_64I, CUDA_R_64U, CUDA_C_64U, CUDA_R_8F_E4M3, CUDA_R_8F_E5M2});
  print("libraryPropertyType_t", {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL});
  print("flags", {cudaDeviceScheduleAuto,
                  cudaDeviceScheduleSpin,
                  cudaDeviceScheduleYield,
                  cudaDeviceScheduleBlockingSync,
                  cudaDeviceBlockingSync,
                  cudaDeviceScheduleMask,
                  cudaDeviceMapHost,
                  cudaDeviceLmemResizeToMax,
                  cudaDeviceSyncMemops,
                  cudaDeviceMask,
                  cudaInitDeviceFlagsAreValid,
                  cudaPeerAccessDefault,
                  cudaCpuDeviceId,
                  cudaInvalidDeviceId,
                  cudaHostAllocDefault,
                  cudaHostAllocPortable,
                  cudaHostAllocMapped,
                  cudaHostAllocWriteCombined,
                  cudaHostRegisterDefault,
                  cudaHostRegisterPortable,
                  cudaHostRegisterMapped,
                  cudaHostRegisterIoMemory,
                  cudaHostRegisterReadOnly,
                  cudaMemAttachGlobal,
                  cudaMemAttachHost,
                  cudaMemAttachSingle,
                  cudaArrayDefault,
                  cudaArrayLayered,
                  cudaArraySurfaceLoadStore,
                  cudaArrayCubemap,
                  cudaArrayTextureGather,
                  cudaArrayColorAttachment,
                  cudaArraySparse,
                  cudaArrayDeferredMapping,
                  cudaIpcMemLazyEnablePeerAccess,
                  CUDA_IPC_HANDLE_SIZE,
                  cudaStreamDefault,
                  cudaStreamNonBlocking,
                  cudaEventDefault,
                  cudaEventBlockingSync,
                  cudaEventDisableTiming,
                  cudaEventInterprocess,
                  cudaEventRecordDefault,
                  cudaEventRecordExternal,
                  cudaEventWaitDefault,
                  cudaEventWaitExternal,
                  cudaOccupancyDefault,
                  cudaOccupancyDisableCachingOverride,
                  long(cudaStreamLegacy),
                  long(cudaStreamPerThread),
                  CUDART_VERSION});
}

void printLayouts() {
  VECTORS(char);
  VECTORS(uchar);
  VECTORS(short);
  VECTORS(ushort);
  VECTORS(int);
  VECTORS(uint);
  VECTORS(float);
  WIDE_VECTORS(long);
  WIDE_VECTORS(ulong);
  WIDE_VECTORS(longlong);
  WIDE_VECTORS(ulonglong);
  WIDE_VECTORS(double);
  LAYOUT(CUuuid_st, F(bytes));
  LAYOUT(cudaDeviceProp, F(name), F(uuid), F(luid), F(luidDeviceNodeMask), F(totalGlobalMem), F(sharedMemPerBlock),
         F(regsPerBlock), F(warpSize), F(memPitch), F(maxThreadsPerBlock), F(maxThreadsDim), F(maxGridSize),
         F(totalConstMem), F(major), F(minor), F(textureAlignment), F(texturePitchAlignment), F(multiProcessorCount),
         F(integrated), F(canMapHostMemory), F(maxTexture1D), F(maxTexture1DMipmap), F(maxTexture2D),
         F(maxTexture2DMipmap), F(maxTexture2DLinear), F(maxTexture2DGather), F(maxTexture3D), F(maxTexture3DAlt),
         F(maxTextureCubemap), F(maxTexture1DLayered), F(maxTexture2DLayered), F(maxTextureCubemapLayered),
         F(maxSurface1D), F(maxSurface2D), F(maxSurface3D), F(maxSurface1DLayered), F(maxSurface2DLayered),
         F(maxSurfaceCubemap), F(maxSurfaceCubemapLayered), F(surfaceAlignment), F(concurrentKernels), F(ECCEnabled),
         F(pciBusID), F(pciDeviceID), F(pciDomainID), F(tccDriver), F(asyncEngineCount), F(unifiedAddressing),
         F(memoryBusWidth), F(l2CacheSize), F(persistingL2CacheMaxSize), F(maxThreadsPerMultiProcessor),
         F(streamPrioritiesSupported), F(globalL1CacheSupported), F(localL1CacheSupported),
         F(sharedMemPerMultiprocessor), F(regsPerMultiprocessor), F(managedMemory), F(isMultiGpuBoard),
         F(multiGpuBoardGroupID), F(hostNativeAtomicSupported), F(pageableMemoryAccess), F(concurrentManagedAccess),
         F(computePreemptionSupported), F(canUseHostPointerForRegisteredMem), F(cooperativeLaunch),
         F(sharedMemPerBlockOptin), F(pageableMemoryAccessUsesHostPageTables), F(directManagedMemAccessFromHost),
         F(maxBlocksPerMultiProcessor), F(accessPolicyMaxWindowSize), F(reservedSharedMemPerBlock),
         F(hostRegisterSupported), F(sparseCudaArraySupported), F(hostRegisterReadOnlySupported),
         F(timelineSemaphoreInteropSupported), F(memoryPoolsSupported), F(gpuDirectRDMASupported),
         F(gpuDirectRDMAFlushWritesOptions), F(gpuDirectRDMAWritesOrdering), F(memoryPoolSupportedHandleTypes),
         F(deferredMappingCudaArraySupported), F(ipcEventSupported), F(clusterLaunch), F(unifiedFunctionPointers),
         F(deviceNumaConfig), F(deviceNumaId), F(mpsEnabled), F(hostNumaId), F(gpuPciDeviceID), F(gpuPciSubsystemID),
         F(hostNumaMultinodeIpcSupported), F(reserved));
  LAYOUT(dim3, F(x), F(y), F(z));
  LAYOUT(cudaFuncAttributes, F(sharedSizeBytes), F(constSizeBytes), F(localSizeBytes), F(maxThreadsPerBlock),
         F(numRegs), F(ptxVersion), F(binaryVersion), F(cacheModeCA), F(maxDynamicSharedSizeBytes),
         F(preferredShmemCarveout), F(clusterDimMustBeSet), F(requiredClusterWidth), F(requiredClusterHeight),
         F(requiredClusterDepth), F(clusterSchedulingPolicyPreference), F(nonPortableClusterSizeAllowed), F(reserved));
  LAYOUT(cudaAccessPolicyWindow, F(base_ptr), F(num_bytes), F(hitRatio), F(hitProp), F(missProp));
  LAYOUT(cudaLaunchMemSyncDomainMap_st, F(default_), F(remote));
  LAYOUT(cudaLaunchAttributeValue, F(pad), F(accessPolicyWindow), F(cooperative), F(syncPolicy), F(clusterDim),
         F(preferredClusterDim), F(clusterSchedulingPolicyPreference), F(programmaticStreamSerializationAllowed),
         F(programmaticEvent), F(priority), F(memSyncDomainMap), F(memSyncDomain), F(launchCompletionEvent),
         F(sharedMemCarveout));
  LAYOUT(cudaLaunchAttribute_st, F(id), F(pad), F(val));
  LAYOUT(cudaLaunchConfig_st, F(gridDim), F(blockDim), F(dynamicSmemBytes), F(stream), F(attrs), F(numAttrs));
  LAYOUT(cudaIpcMemHandle_st, F(reserved));
  LAYOUT(cudaIpcEventHandle_st, F(reserved));
  LAYOUT(cudaPointerAttributes, F(type), F(device), F(devicePointer), F(hostPointer), F(reserved));
  LAYOUT(cudaChannelFormatDesc, F(x), F(y), F(z), F(w), F(f));
  LAYOUT(cudaPitchedPtr, F(ptr), F(pitch), F(xsize), F(ysize));
  LAYOUT(cudaExtent, F(width), F(height), F(depth));
  LAYOUT(cudaPos, F(x), F(y), F(z));
  LAYOUT(cudaMemcpy3DParms, F(srcArray), F(srcPos), F(srcPtr), F(dstArray), F(dstPos), F(dstPtr), F(extent), F(kind));
  LAYOUT(cudaMemcpy3DPeerParms, F(srcArray), F(srcPos), F(srcPtr), F(srcDevice), F(dstArray), F(dstPos), F(dstPtr),
         F(dstDevice), F(extent));
  LAYOUT(cudaMemLocation, F(type), F(id));
  LAYOUT(cudaMemcpyAttributes, F(srcAccessOrder), F(srcLocHint), F(dstLocHint), F(flags));
  LAYOUT(cudaMemAccessDesc, F(location), F(flags));
  LAYOUT(cudaMemPoolProps, F(allocType), F(handleTypes), F(location), F(win32SecurityAttributes), F(maxSize), F(usage),
         F(reserved));
  LAYOUT(cudaMemPoolPtrExportData, F(reserved));
  LAYOUT(cudaGraphExecUpdateResultInfo_st, F(result), F(errorNode), F(errorFromNode));
  LAYOUT(cudaGraphEdgeData_st, F(from_port), F(to_port), F(type), F(reserved));
  LAYOUT(cudaKernelNodeParams, F(func), F(gridDim), F(blockDim), F(sharedMemBytes), F(kernelParams), F(extra));
  LAYOUT(cudaMemsetParams, F(dst), F(pitch), F(value), F(elementSize), F(width), F(height));
  LAYOUT(cudaHostNodeParams, F(fn), F(userData));
  LAYOUT(cudaMemAllocNodeParams, F(poolProps), F(accessDescs), F(accessDescCount), F(bytesize), F(dptr));
  LAYOUT(cudaResourceDesc, F(resType), F(res), F(flags), F(res.array.array), F(res.linear.desc),
         F(res.linear.sizeInBytes), F(res.pitch2D.height), F(res.pitch2D.pitchInBytes));
  LAYOUT(cudaTextureDesc, F(addressMode), F(filterMode), F(readMode), F(sRGB), F(borderColor), F(normalizedCoords),
         F(maxAnisotropy), F(mipmapFilterMode), F(mipmapLevelBias), F(minMipmapLevelClamp), F(maxMipmapLevelClamp),
         F(disableTrilinearOptimization), F(seamlessCubemap));
}

int main() {
  printConstants();
  printLayouts();
  printSignatures();
}
