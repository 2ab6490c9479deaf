//! `cudaDeviceProp`, in the layouts of both toolkits.

use std::ffi::c_int;

use softwarp_device::Attribute::{self, *};

use crate::boundary::Out;
use crate::code::Result;
use crate::runtime::{Runtime, runtime};
use crate::visible;

const BYTES_12: usize = 1032;
const BYTES_13: usize = 1008;

/// A run of members.
enum Members {
    Int(&'static [Attribute]),
    Size(&'static [Attribute]),
    /// Integers that CUDA 13 dropped.
    Until12(&'static [Attribute]),
    /// Integers in what CUDA 12 calls reserved.
    Since13(&'static [Attribute]),
}

use Members::{Int, Since13, Size, Until12};

/// All that follows `totalGlobalMem`, in order.
#[rustfmt::skip]
const MEMBERS: &[Members] = &[
    Size(&[MaxSharedMemoryPerBlock]),
    Int(&[MaxRegistersPerBlock, WarpSize]),
    Size(&[MaxPitch]),
    Int(&[MaxThreadsPerBlock, MaxBlockDimX, MaxBlockDimY, MaxBlockDimZ, MaxGridDimX, MaxGridDimY, MaxGridDimZ]),
    Until12(&[ClockRate]),
    Size(&[TotalConstantMemory]),
    Int(&[ComputeCapabilityMajor, ComputeCapabilityMinor]),
    Size(&[TextureAlignment, TexturePitchAlignment]),
    Until12(&[GpuOverlap]),
    Int(&[MultiProcessorCount]),
    Until12(&[KernelExecTimeout]),
    Int(&[Integrated, CanMapHostMemory]),
    Until12(&[ComputeMode]),
    Int(&[MaxTexture1DWidth, MaxTexture1DMipmappedWidth]),
    Until12(&[MaxTexture1DLinearWidth]),
    Int(&[MaxTexture2DWidth, MaxTexture2DHeight, MaxTexture2DMipmappedWidth, MaxTexture2DMipmappedHeight]),
    Int(&[MaxTexture2DLinearWidth, MaxTexture2DLinearHeight, MaxTexture2DLinearPitch]),
    Int(&[MaxTexture2DGatherWidth, MaxTexture2DGatherHeight, MaxTexture3DWidth, MaxTexture3DHeight, MaxTexture3DDepth]),
    Int(&[MaxTexture3DWidthAlt, MaxTexture3DHeightAlt, MaxTexture3DDepthAlt, MaxTextureCubemapWidth]),
    Int(&[MaxTexture1DLayeredWidth, MaxTexture1DLayeredLayers]),
    Int(&[MaxTexture2DLayeredWidth, MaxTexture2DLayeredHeight, MaxTexture2DLayeredLayers]),
    Int(&[MaxTextureCubemapLayeredWidth, MaxTextureCubemapLayeredLayers]),
    Int(&[MaxSurface1DWidth, MaxSurface2DWidth, MaxSurface2DHeight]),
    Int(&[MaxSurface3DWidth, MaxSurface3DHeight, MaxSurface3DDepth, MaxSurface1DLayeredWidth, MaxSurface1DLayeredLayers]),
    Int(&[MaxSurface2DLayeredWidth, MaxSurface2DLayeredHeight, MaxSurface2DLayeredLayers]),
    Int(&[MaxSurfaceCubemapWidth, MaxSurfaceCubemapLayeredWidth, MaxSurfaceCubemapLayeredLayers]),
    Size(&[SurfaceAlignment]),
    Int(&[ConcurrentKernels, EccEnabled, PciBusId, PciDeviceId, PciDomainId, TccDriver, AsyncEngineCount]),
    Int(&[UnifiedAddressing]),
    Until12(&[MemoryClockRate]),
    Int(&[GlobalMemoryBusWidth, L2CacheSize, MaxPersistingL2CacheSize, MaxThreadsPerMultiProcessor]),
    Int(&[StreamPrioritiesSupported, GlobalL1CacheSupported, LocalL1CacheSupported]),
    Size(&[MaxSharedMemoryPerMultiprocessor]),
    Int(&[MaxRegistersPerMultiprocessor, ManagedMemory, IsMultiGpuBoard, MultiGpuBoardGroupID]),
    Int(&[HostNativeAtomicSupported]),
    Until12(&[SingleToDoublePrecisionPerfRatio]),
    Int(&[PageableMemoryAccess, ConcurrentManagedAccess, ComputePreemptionSupported]),
    Int(&[CanUseHostPointerForRegisteredMem, CooperativeLaunch]),
    Until12(&[CooperativeMultiDeviceLaunch]),
    Size(&[MaxSharedMemoryPerBlockOptin]),
    Int(&[PageableMemoryAccessUsesHostPageTables, DirectManagedMemAccessFromHost, MaxBlocksPerMultiprocessor]),
    Int(&[MaxAccessPolicyWindowSize]),
    Size(&[ReservedSharedMemoryPerBlock]),
    Int(&[HostRegisterSupported, SparseCudaArraySupported, HostRegisterReadOnlySupported]),
    Int(&[TimelineSemaphoreInteropSupported, MemoryPoolsSupported, GPUDirectRDMASupported]),
    Int(&[GPUDirectRDMAFlushWritesOptions, GPUDirectRDMAWritesOrdering, MemoryPoolSupportedHandleTypes]),
    Int(&[DeferredMappingCudaArraySupported, IpcEventSupport, ClusterLaunch, UnifiedFunctionPointers]),
    Since13(&[NumaConfig, NumaId, MpsEnabled, HostNumaId, GpuPciDeviceId, GpuPciSubsystemId]),
    Since13(&[HostNumaMultinodeIpcSupported]),
];

api!(
    fn cudaGetDeviceProperties(properties: Out<[u8; BYTES_13]>, ordinal: c_int) -> Result {
        properties.set(structure(ordinal)?)
    }

    fn cudaGetDeviceProperties_12(properties: Out<[u8; BYTES_12]>, ordinal: c_int) -> Result {
        properties.set(structure(ordinal)?)
    }
);

/// The description's value, but for what tells one device from the next.
pub fn attribute(runtime: &Runtime, physical: u32, attribute: Attribute) -> c_int {
    let value = runtime.platform.description().attribute(attribute);
    if matches!(attribute, PciBusId | MultiGpuBoardGroupID) { value + physical as c_int } else { value }
}

/// The size chooses the layout.
fn structure<const BYTES: usize>(ordinal: c_int) -> Result<[u8; BYTES]> {
    const NAME_BYTES: usize = 256;
    /// `luid` and its mask, which only Windows fills in, and padding.
    const LUID_BYTES: usize = 16;
    let runtime = runtime()?;
    let (physical, description) = (runtime.physical(ordinal)?, runtime.platform.description());
    let mut bytes: Vec<u8> = description.name.bytes().take(NAME_BYTES - 1).collect();
    bytes.resize(NAME_BYTES, 0);
    bytes.extend(visible::uuid(physical));
    bytes.extend([0; LUID_BYTES]);
    bytes.extend(description.memory_bytes.to_le_bytes());
    for members in MEMBERS {
        let (attributes, width) = match *members {
            Size(attributes) => (attributes, 8),
            Int(attributes) => (attributes, 4),
            Until12(attributes) if BYTES == BYTES_12 => (attributes, 4),
            Since13(attributes) if BYTES == BYTES_13 => (attributes, 4),
            Until12(_) | Since13(_) => continue,
        };
        bytes.resize(bytes.len().next_multiple_of(width), 0);
        for &member in attributes {
            bytes.extend(&i64::from(attribute(runtime, physical, member)).to_le_bytes()[..width]);
        }
    }
    Ok(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)))
}
