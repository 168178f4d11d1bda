// Calls each of the library's functions on its own stream and buffers. All inputs are 1, so every
// output must be its number of products.

#include <tcbench/tcbench.h>

#include <algorithm>
#include <iostream>
#include <vector>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw tcbench::CudaError(cudaGetErrorString(status));
}

float* device_copy(const std::vector<float>& values) {
  void* data = nullptr;
  check(cudaMalloc(&data, values.size() * sizeof(float)));
  check(cudaMemcpy(data, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
  return static_cast<float*>(data);
}

bool all_equal(const char* name, const float* data, int64_t count, float expected,
               cudaStream_t stream) {
  std::vector<float> values(count);
  check(cudaStreamSynchronize(stream));
  check(cudaMemcpy(values.data(), data, count * sizeof(float), cudaMemcpyDeviceToHost));
  const bool right = std::ranges::count(values, expected) == count;
  std::cout << name << (right ? " is right\n" : " is WRONG\n");
  return right;
}

bool run() {
  using tcbench::Types;
  const float* const ones = device_copy(std::vector<float>(1 << 20, 1));
  float* const out = device_copy(std::vector<float>(1 << 20));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));

  tcbench::gemv(tcbench::gemv_problem(Types::f32, 't', 1000, 300), ones, ones, out, stream);
  bool right = all_equal("gemv", out, 1000, 300, stream);

  tcbench::Matmul product = tcbench::gemm_problem(Types::f32, "nn", 512, 1024, 1000);
  product.alpha = 2;
  tcbench::gemm(product, ones, ones, out, stream);
  right &= all_equal("gemm", out, product.m * product.n, 2000, stream);

  const tcbench::Conv layer{.n = 8, .c = 4, .h = 40, .w = 40, .k = 16, .r = 7, .s = 7};
  tcbench::conv2d(layer, ones, ones, out, stream);
  return all_equal("conv2d", out, layer.outputs().count(), 4 * 7 * 7, stream) && right;
}

}  // namespace

int main() {
  try {
    return run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "call_library: " << error.what() << "\n";
    return 3;
  }
}
