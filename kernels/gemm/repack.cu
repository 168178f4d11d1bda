#include <algorithm>

#include "kernels/gemm/repack.h"
#include "kernels/launch.cuh"
#include "kernels/ptx/packet.cuh"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kRepackThreads = 256;

int64_t packets_of(Element element, const Repacking& job) {
  return job.ld * size_of(element) / kPacketBytes * job.source.lines() * job.source.items;
}

/// Says where each packet of a copy comes from. That takes more instructions than copying it, so
/// `Index` has 32 bits wherever the packets' numbers fit.
template <class T, class Index>
struct Copy {
  static constexpr int kSize = Packet<T>::kSize;
  const T *begin, *end;
  Packet<T>* target;
  int64_t length, ld, stride;
  Index packets, per_line, lines;
  Divisor by_line, by_item;

  Copy(Element element, const Repacking& job)
      : begin(static_cast<const T*>(job.source.data)),
        end(begin + (job.ld > 0 ? job.source.span() : 0)),
        target(static_cast<Packet<T>*>(job.target)),
        length(job.source.length()),
        ld(job.source.ld),
        stride(job.source.stride),
        packets(packets_of(element, job)),
        per_line(job.ld / kSize),
        lines(job.source.lines()),
        by_line(std::clamp<int64_t>(per_line, 1, INT32_MAX)),
        by_item(std::clamp<int64_t>(lines, 1, INT32_MAX)) {}

  /// The packet's first element, and how many of its elements the line has.
  __device__ const T* source_of(Index packet, int& count) const {
    const Index line = sizeof(Index) == 4 ? by_line.divide(packet) : packet / per_line;
    const Index item = sizeof(Index) == 4 ? by_item.divide(line) : line / lines;
    const int64_t start = int64_t{packet - line * per_line} * kSize;
    count = packet < packets ? min(length - start, int64_t{kSize}) : 0;
    return begin + item * stride + (line - item * lines) * ld + start;
  }
};

/// A thread writes `PerThread` aligned packets.
template <class T, int PerThread, class Index>
__global__ void __launch_bounds__(kRepackThreads)
    repack_kernel(Copy<T, Index> first, Copy<T, Index> second, unsigned first_blocks) {
  const bool is_first = blockIdx.x < first_blocks;
  const Copy<T, Index> copy = is_first ? first : second;
  // Backwards, so that what the product reads first is still in L2.
  const Index block = (is_first ? first_blocks : gridDim.x) - 1 - blockIdx.x;
  const Index packet = block * PerThread * kRepackThreads + threadIdx.x;

  const T* sources[PerThread];
  int counts[PerThread];
#pragma unroll
  for (int i = 0; i < PerThread; ++i)
    sources[i] = copy.source_of(packet + i * kRepackThreads, counts[i]);
  allow_next_kernel();
  wait_for_previous_kernel(sources[PerThread - 1]);

  Straddle<T> loaded[PerThread];
#pragma unroll
  for (int i = 0; i < PerThread; ++i)
    loaded[i] = Straddle<T>::load_within(sources[i], counts[i], copy.begin, copy.end);
#pragma unroll
  for (int i = 0; i < PerThread; ++i) {
    if (packet + i * kRepackThreads < copy.packets) {
      copy.target[packet + i * kRepackThreads] =
          loaded[i].extract(misalignment(sources[i])).first(max(counts[i], 0));
    }
  }
}

template <class T, int PerThread, class Index>
void launch_repack(Element element, const Repacking& first, const Repacking& second, bool dependent,
                   cudaStream_t stream) {
  const auto blocks = [&](const Repacking& job) {
    return static_cast<unsigned>(ceil_div(packets_of(element, job), kRepackThreads * PerThread));
  };
  launch(repack_kernel<T, PerThread, Index>,
         {.grid = dim3(blocks(first) + blocks(second)),
          .block = kRepackThreads,
          .dependent = dependent},
         stream, Copy<T, Index>(element, first), Copy<T, Index>(element, second), blocks(first));
}

}  // namespace

void repack(Element element, const Repacking& first, const Repacking& second, bool dependent,
            cudaStream_t stream) {
  const int64_t packets = packets_of(element, first) + packets_of(element, second);
  const auto for_type = [&]<class T>(T) {
    if (packets < 1 << 18) return launch_repack<T, 1, int>;  // Then latency is all that counts.
    return packets < 1 << 30 ? launch_repack<T, 2, int> : launch_repack<T, 2, int64_t>;
  };
  (element == Element::e4m3 ? for_type(float8{}) : for_type(half{}))(element, first, second,
                                                                     dependent, stream);
}

}  // namespace tcbench::gemm_kernels
