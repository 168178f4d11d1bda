// Rung 7's ping-pong, for fp16 and bf16: see pipeline/ping_pong.cuh. Its tiles are transposed,
// where a thread needs only two elements of a bias.

#include "kernels/gemm/on_pipeline.cuh"

namespace tcbench::gemm_kernels {
namespace {

template <class T>
struct InTurns : AnyRows<kLeastPingPongRows, kMostPingPongRows, 2 * kConsumerCols> {
  static constexpr int kDepth = kStepDepth, kRegisters = kMostRows;
  static constexpr StageUse kStageUse = StageUse::in_turns;
  bool a_along_k, b_along_k;

  InTurns(const PipelinePlan& plan, const Product& product)
      : AnyRows(plan, product), a_along_k(product.a.along_k), b_along_k(product.b.along_k) {}

  __device__ __forceinline__ void sum(Consumer& consumer, const Stretch& work,
                                      float (&left)[kMostRows / 2],
                                      float (&right)[kMostRows / 2]) const {
    pin_registers(right);
    add_with_rows<kLeastPingPongRows, kMostRows, kTileRowsStep>(
        rows, left, [&]<int Count>(float(&own)[Count]) TCBENCH_INLINE {
          with_layout<T, Count>(a_along_k, b_along_k, [&](auto multiply) TCBENCH_INLINE {
            sum_turn(consumer, work.steps, multiply, own, reinterpret_cast<float(&)[Count]>(right));
          });
        });
    pin_registers(right);
  }
};

}  // namespace

Multiply multiply_in_turns(const PipelinePlan& plan) {
  return with_16_bit_type(plan.problem.input(), [&]<class T>(T) {
    return plan.multiply<InTurns<T>, MatrixEpilogue<T, true, StoreWay::lean>>();
  });
}

}  // namespace tcbench::gemm_kernels
