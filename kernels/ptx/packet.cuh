#pragma once

// 16-byte global loads and stores, the widest that a thread can issue.

#include <type_traits>

#include "utils/problem/element.h"

namespace tcbench {

inline constexpr int kPacketBytes = 16;

template <class T>
struct alignas(kPacketBytes) Packet {
  static constexpr int kSize = kPacketBytes / sizeof(T);
  uint32_t words[4];

  /// `index` must be a constant after unrolling, or the words move to local memory.
  __device__ float operator[](int index) const {
    if constexpr (std::is_same_v<T, float>) {
      return __uint_as_float(words[index]);
    } else if constexpr (std::is_same_v<T, half>) {
      return __half2float(__ushort_as_half(words[index / 2] >> (index % 2 * 16)));
    } else {
      static_assert(std::is_same_v<T, bfloat16>);
      return __uint_as_float(index % 2 ? words[index / 2] & 0xFFFF0000 : words[index / 2] << 16);
    }
  }

  /// The first `count` elements, and zeros after them.
  __device__ Packet first(int count) const {
    Packet kept;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int dropped_bits = max(32 * (i + 1) - count * 8 * int{sizeof(T)}, 0);
      kept.words[i] = words[i] & __funnelshift_rc(~0U, 0, dropped_bits);
    }
    return kept;
  }

  /// Lets a kernel treat an aligned packet as it treats a Straddle.
  __device__ const Packet& extract(int /*bytes*/) const { return *this; }
};

/// A packet's 16-bit pair number `index`. e4m3 is widened to fp16.
template <class T>
__device__ uint32_t pair_of(const Packet<T>& packet, int index) {
  if constexpr (sizeof(T) == 2) {
    return packet.words[index];
  } else {
    const auto bytes =
        static_cast<__nv_fp8x2_storage_t>(packet.words[index / 2] >> (index % 2 * 16));
#if __CUDA_ARCH__ >= 890
    return __builtin_bit_cast(uint32_t, __nv_cvt_fp8x2_to_halfraw2(bytes, __NV_E4M3));
#else
    return __builtin_bit_cast(uint32_t, widened_by_shifts(bytes));
#endif
  }
}

/// Rounds two values to a 16-bit type.
template <class T>
__device__ uint32_t pack_pair(float first, float second) {
  if constexpr (std::is_same_v<T, half>) {
    return __builtin_bit_cast(uint32_t, static_cast<__half2_raw>(__floats2half2_rn(first, second)));
  } else {
    return __builtin_bit_cast(
        uint32_t, static_cast<__nv_bfloat162_raw>(__floats2bfloat162_rn(first, second)));
  }
}

/// For data that neighbouring threads read too. `source` is aligned.
template <class T>
__device__ Packet<T> load_cached(const T* source) {
  const uint4 words = *reinterpret_cast<const uint4*>(source);
  return {{words.x, words.y, words.z, words.w}};
}

/// `target` is aligned. nvcc 13.0 may cut a plain assignment into four stores, which is far slower.
template <class T>
__device__ void store_whole(T* target, const Packet<T>& packet) {
  asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(target), "r"(packet.words[0]),
               "r"(packet.words[1]), "r"(packet.words[2]), "r"(packet.words[3]));
}

__device__ inline void store_whole_floats(float* target, const float4& values) {
  store_whole(target, {{__float_as_uint(values.x), __float_as_uint(values.y),
                        __float_as_uint(values.z), __float_as_uint(values.w)}});
}

/// For data that is read once: it leaves L1 to the operand that is reused. `source` is aligned.
///
/// On its own, no_allocate also makes the data first to leave L2. The outputs of a whole burst
/// would then stay there unwritten, which flatters the kernel, so the policy asks for normal
/// priority.
template <class T>
__device__ Packet<T> load_streaming(const T* source) {
#if __CUDA_ARCH__ >= 800
  uint64_t policy;
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
  Packet<T> packet;
  asm volatile(
      "ld.global.L1::no_allocate.L2::cache_hint.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
      : "=r"(packet.words[0]), "=r"(packet.words[1]), "=r"(packet.words[2]), "=r"(packet.words[3])
      : "l"(source), "l"(policy));
  return packet;
#else
  return load_cached(source);
#endif
}

#define TCBENCH_LOAD_IF(QUALIFIERS)                                                   \
  Packet<T> packet{};                                                                 \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global" QUALIFIERS        \
               ".v4.u32 {%0, %1, %2, %3}, [%4]; }"                                    \
               : "+r"(packet.words[0]), "+r"(packet.words[1]), "+r"(packet.words[2]), \
                 "+r"(packet.words[3])                                                \
               : "l"(source), "r"(int{wanted}));                                      \
  return packet

/// Zeros unless `wanted`, with no branch.
template <class T>
__device__ Packet<T> load_cached_if(bool wanted, const T* source) {
  TCBENCH_LOAD_IF("");
}

/// The same for data that is read once: it skips L1 and is first to leave L2.
template <class T>
__device__ Packet<T> load_streaming_if(bool wanted, const T* source) {
  TCBENCH_LOAD_IF(".L1::no_allocate.L2::128B");
}

#undef TCBENCH_LOAD_IF

/// Stops the compiler from holding back the loads above until earlier ones have been used.
__device__ inline void keep_loads_together() { __syncwarp(__activemask()); }

/// The elements [first, count) at any address, and zeros around them.
template <class T>
__device__ Packet<T> load_elementwise(const T* source, int64_t count, int first = 0) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t,
                                  std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>;
  constexpr int kPerWord = 4 / sizeof(T);
  Packet<T> packet{};
#pragma unroll
  for (int i = 0; i < Packet<T>::kSize; ++i) {
    const uint32_t bits = i >= first && i < count ? reinterpret_cast<const Bits*>(source)[i] : 0;
    packet.words[i / kPerWord] |= bits << (i % kPerWord * 8 * sizeof(T));
  }
  return packet;
}

/// How many bytes `pointer` lies past a packet boundary.
__device__ inline int misalignment(const void* pointer) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(pointer) % kPacketBytes);
}

/// As `load_elementwise`, but in one load where the packet is whole and aligned.
template <class T>
__device__ Packet<T> load_guarded(const T* source, int64_t count) {
  if (count >= Packet<T>::kSize && misalignment(source) == 0) return load_cached(source);
  return load_elementwise(source, count);
}

/// The two aligned packets around an unaligned one. Up to a packet on either side of it must be
/// readable; what lies there is discarded.
template <class T>
struct Straddle {
  Packet<T> low, high;

  __device__ static Straddle load(const T* source) {
    const T* aligned = source - misalignment(source) / sizeof(T);
    return {load_cached(aligned), load_cached(aligned + Packet<T>::kSize)};
  }

  /// For the first `count` elements at `source`, in a buffer that spans [begin, end). It reads
  /// nothing outside the buffer, and nothing at all if `count` is not positive.
  __device__ static Straddle load_within(const T* source, int count, const T* begin, const T* end) {
    constexpr int kSize = Packet<T>::kSize;
    const int skipped = misalignment(source) / sizeof(T);
    const T* aligned = source - skipped;
    Straddle straddle{};
    if (count > 0 && (aligned < begin || aligned + 2 * kSize > end)) [[unlikely]] {
      straddle.low = load_elementwise(aligned, skipped + count, skipped);
      straddle.high = load_elementwise(aligned + kSize, skipped + count - kSize);
    } else {
      if (count > 0) straddle.low = load_cached(aligned);
      if (count > 0 && skipped + count > kSize) straddle.high = load_cached(aligned + kSize);
    }
    return straddle;
  }

  /// The packet that starts `bytes` into `low`. Selects, not indexes, keep it in registers.
  __device__ Packet<T> extract(int bytes) const {
    uint32_t words[8];
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = low.words[i], words[i + 4] = high.words[i];
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = bytes & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = bytes & 4 ? words[i + 1] : words[i];
    Packet<T> packet;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      packet.words[i] =
          sizeof(T) == 4 ? words[i]
                         : __funnelshift_r(words[i], words[i + 1], (bytes & (4 - sizeof(T))) * 8);
    }
    return packet;
  }
};

}  // namespace tcbench
