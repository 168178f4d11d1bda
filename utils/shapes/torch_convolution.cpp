// A forward convolution of PyTorch's.

#include <algorithm>
#include <map>

#include "utils/problem/problem_parser.h"
#include "utils/shapes/operand_types.h"
#include "utils/shapes/shape_list.h"
#include "utils/shapes/torch_operator.h"
#include "utils/text.h"

namespace tcbench {
namespace {

/// Where an operator has its arguments, after the images and the filters.
struct Places {
  std::size_t stride, padding, dilation, groups;
};

const std::map<std::string, Places> kConvolutions{{"aten::convolution", {3, 4, 5, 8}},
                                                  {"aten::_convolution", {3, 4, 5, 8}},
                                                  {"aten::cudnn_convolution", {3, 2, 4, 5}}};

/// "[2, 3]" gives "2x3". In one dimension, the height gets `neutral`.
std::string pair_of(std::string list, bool is_1d, const char* neutral) {
  std::erase_if(list, [](char c) { return c == '[' || c == ']' || c == ' '; });
  if (list.empty()) throw LeftOut("the trace lacks its stride and padding: use a newer PyTorch");
  std::ranges::replace(list, ',', 'x');
  return is_1d ? concat(neutral, "x", list) : list;
}

bool has_channels_last(const TraceInput& tensor) {
  return tensor.dims.size() == 4 && tensor.strides[1] == 1 && tensor.dims[1] > 1 &&
         tensor.strides[3] >= tensor.dims[1];
}

}  // namespace

bool is_torch_convolution(const std::string& name) { return kConvolutions.contains(name); }

TorchProblem torch_convolution(const TorchCall& call) {
  const Places& places = kConvolutions.at(call.name);
  const bool is_1d = call.input(1).dims.size() == 3, is_cudnn = places.padding == 2;
  if (call.input(1).dims.size() == 5) throw LeftOut("conv3d is not supported");
  const TraceInput &images = call.tensor(0, is_1d ? 3 : 4),
                   &filters = call.tensor(1, is_1d ? 3 : 4);
  const std::string dilation = pair_of(call.input(places.dilation).value, false, "");
  if (dilation != "1" && dilation != "1x1") throw LeftOut("dilation is not supported");
  if (!is_cudnn && call.input(6).value == "True")
    throw LeftOut("a transposed convolution is not supported");
  if (call.input(places.groups).value != "1") throw LeftOut("groups are not supported");

  const auto text = [](int64_t size) { return std::to_string(size); };
  const Fields fields{
      {"op", "conv"},
      {"types", types_name({images.type, filters.type, images.type}, Op::conv)},
      {"layout", has_channels_last(images) || has_channels_last(filters) ? "nhwc" : "nchw"},
      {"n", text(images.dims[0])},
      {"c", text(images.dims[1])},
      {"h", text(is_1d ? 1 : images.dims[2])},
      {"w", text(images.dims.back())},
      {"k", text(filters.dims[0])},
      {"r", text(is_1d ? 1 : filters.dims[2])},
      {"s", text(filters.dims.back())},
      {"pad", pair_of(call.input(places.padding).value, is_1d, "0")},
      {"stride", pair_of(call.input(places.stride).value, is_1d, "1")}};
  TorchProblem result{parse_conv(fields)};
  if (!is_cudnn && !call.input(2).dims.empty()) result.notes.emplace_back("taken without its bias");
  if (call.ran_in_tf32 && fields.at("types") == "f32")
    result.notes.emplace_back("taken as f32, though it ran in TF32, which no convolution here has");
  return result;
}

}  // namespace tcbench
