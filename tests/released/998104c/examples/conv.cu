// ./bench --plugin=examples/conv.cu
// A thread for each output of an fp32 NCHW convolution, with padding and strides.

#include <tcbench/plugin.h>

__global__ void thread_per_output(tcbench::Conv shape, const float* images, const float* filters,
                                  float* outputs) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= shape.pixels() * shape.k) return;
  const int64_t plane = index / (shape.p() * shape.q());
  const int64_t top = index / shape.q() % shape.p() * shape.stride_h - shape.pad_h;
  const int64_t left = index % shape.q() * shape.stride_w - shape.pad_w;
  const float* image = images + plane / shape.k * shape.c * shape.h * shape.w;
  const float* weight = filters + plane % shape.k * shape.depth();
  float sum = 0;
  for (int64_t c = 0; c < shape.c; ++c) {
    for (int64_t y = top; y < top + shape.r; ++y) {
      for (int64_t x = left; x < left + shape.s; ++x, ++weight) {
        if (y >= 0 && y < shape.h && x >= 0 && x < shape.w)
          sum += image[(c * shape.h + y) * shape.w + x] * *weight;
      }
    }
  }
  outputs[index] = sum;
}

const auto kThreadPerOutput = tcbench::wrap_conv<float>(
    {.name = "my_conv", .pads = true, .strided = true}, [](const auto& call) {
      const dim3 grid((call.shape.pixels() * call.shape.k + 255) / 256);
      thread_per_output<<<grid, 256, 0, call.stream>>>(call.shape, call.images, call.filters,
                                                       call.outputs);
    });
