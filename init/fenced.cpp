#include "init/fenced.h"

#include <sys/mman.h>
#include <unistd.h>

#include "utils/driver.h"
#include "utils/text.h"

namespace tcbench {
namespace {

/// As far as a 32-bit index of floats that has wrapped can reach.
constexpr int64_t kFenceBytes = int64_t{8} << 30;

TooLarge no_room(const Device& device, int64_t bytes) {
  return TooLarge{
      concat("too large: cannot allocate ", bytes, " bytes of ", device.free_bytes(), " free")};
}

Mapping map_on_cpu(const Device& device, int64_t wanted) {
  const int64_t bytes = round_up(wanted, sysconf(_SC_PAGESIZE)), reach = bytes + 2 * kFenceBytes;
  void* const start = mmap(nullptr, reach, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return {device.allocate(wanted), wanted};  // As under `ulimit -v`.
  const std::shared_ptr<std::byte> data(static_cast<std::byte*>(start) + kFenceBytes,
                                        [=](std::byte*) { munmap(start, reach); });
  if (mprotect(data.get(), bytes, PROT_READ | PROT_WRITE) != 0) throw no_room(device, bytes);
  return {data, bytes};
}

Mapping map_on_gpu(const Device& device, int64_t wanted) {
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  check(cudaGetDevice(&kind.location.id), "finding the current GPU");
  std::size_t page = 0;
  const CUresult known =
      TCBENCH_DRIVER(cuMemGetAllocationGranularity)(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  if (known == CUDA_ERROR_NOT_SUPPORTED) return {device.allocate(wanted), wanted};  // Some vGPUs.
  check(known, "reading the page size");

  const int64_t bytes = round_up(wanted, static_cast<int64_t>(page)),
                reach = bytes + 2 * kFenceBytes;
  CUdeviceptr start = 0;
  check(TCBENCH_DRIVER(cuMemAddressReserve)(&start, reach, 0, 0, 0), "reserving addresses");
  const CUdeviceptr first = start + kFenceBytes;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const std::shared_ptr<std::byte> data(reinterpret_cast<std::byte*>(first), [=](std::byte*) {
    cudaDeviceSynchronize();  // Unlike cudaFree, unmapping does not wait.
    TCBENCH_DRIVER(cuMemUnmap)(first, bytes);
    TCBENCH_DRIVER(cuMemAddressFree)(start, reach);
  });

  CUmemGenericAllocationHandle memory = 0;
  const CUresult created = TCBENCH_DRIVER(cuMemCreate)(&memory, bytes, &kind, 0);
  if (created == CUDA_ERROR_OUT_OF_MEMORY) throw no_room(device, bytes);
  check(created, "allocating memory");
  const CUresult mapped = TCBENCH_DRIVER(cuMemMap)(first, bytes, 0, memory, 0);
  TCBENCH_DRIVER(cuMemRelease)(memory);  // The mapping keeps it.
  check(mapped, "mapping memory");
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(TCBENCH_DRIVER(cuMemSetAccess)(first, bytes, &access, 1), "opening memory");
  return {data, bytes};
}

}  // namespace

Mapping map_fenced(const Device& device, int64_t bytes) {
  return device.is_gpu() ? map_on_gpu(device, bytes) : map_on_cpu(device, bytes);
}

}  // namespace tcbench
