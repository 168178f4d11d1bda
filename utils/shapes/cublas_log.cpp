// cuBLAS's log has a block of lines for each call:
//
//     I! cuBLAS (v13.1.0) function cublasStatus_t cublasSgemm_v2(cublasHandle_t, ..) called:
//     i!  m: type=int; val=337
//     i!Process=627; ..; MathMode=CUBLAS_DEFAULT_MATH
//
// A launcher or a logger may have put a rank or a time before each line.

#include <map>
#include <regex>
#include <utility>

#include "utils/errors.h"
#include "utils/shapes/blas_call.h"
#include "utils/shapes/formats.h"
#include "utils/text.h"

namespace tcbench {
namespace {

struct Entry {
  std::string function;  ///< Without "cublas", "_v2" and "_64".
  int64_t line = 0;
  Fields arguments{};
  bool allows_tf32 = false;
  bool is_garbled = false;

  /// "CUDA_R_16F(2)" gives "R_16F".
  std::string constant(const char* name) const {
    const std::string& text = required(arguments, name);
    const std::size_t start = text.find('_') + 1;
    return text.substr(start, text.find('(', start) - start);
  }
  std::string argument_or(const char* name, const char* fallback) const {
    return arguments.contains(name) ? arguments.at(name) : fallback;
  }
};

std::string function_of(const std::string& line) {
  const std::size_t end = line.find('(', line.find(" function ")),
                    start = line.rfind(" cublas", end);
  if (start == kNowhere) return "?";
  const std::string name = line.substr(start + 7, end - start - 7);
  return name.substr(0, std::min({name.find("_v2"), name.find("_64"), std::size_t{80}}));
}

void add_line(const std::string& line, Entry& entry) {
  constexpr std::size_t kMostArguments = 64;
  if (line.find("MathMode=CUBLAS_TF32_TENSOR_OP_MATH") != kNowhere) entry.allows_tf32 = true;
  const std::size_t name_end = line.find(": type="), value = line.find("; val=");
  if (name_end == kNowhere || value == kNowhere) return;
  const std::size_t name = line.rfind(' ', name_end) + 1;
  if (entry.arguments.size() == kMostArguments ||
      !entry.arguments.emplace(line.substr(name, name_end - name), trim(line.substr(value + 6)))
           .second) {
    entry.is_garbled = true;
  }
}

/// The rank that torchrun, srun or mpirun has put near the line's start, since their lines mix.
std::string rank_of(const std::string& line) {
  static const std::regex kRank(R"((rank|default) ?\d+|\[\d+,\d+\]|^ *\d+: )", std::regex::icase);
  if (line.starts_with("i!") || line.starts_with("I!")) return "";
  const std::string start =
      line.substr(0, std::min({line.find("i!"), line.find("I!"), std::size_t{80}}));
  std::smatch found;
  return std::regex_search(start, found, kRank) ? found.str() : "";
}

bool computes(const std::string& function) {
  for (const char* chore : {"Create", "Destroy", "Set", "Get", "Logger"}) {
    if (function.starts_with(chore)) return false;
  }
  return !function.empty();
}

/// `strides` are the log's names for those of A, B and C.
void decode_batch(const Entry& entry, const std::array<const char*, 3>& strides, BlasCall& call) {
  if (entry.function.find("Batched") == kNowhere) return;
  call.sizes["batch"] = required(entry.arguments, "batchCount");
  if (entry.function.find("Strided") == kNowhere) {
    call.notes.emplace_back(kPointerArrays);
    return;
  }
  call.sizes["stride_a"] = required(entry.arguments, strides[0]);
  call.sizes["stride_b"] = required(entry.arguments, strides[1]);
  call.sizes["stride_c"] = required(entry.arguments, strides[2]);
}

void decode_gemm(const Entry& entry, BlasCall& call) {
  call.trans_a = entry.constant("transa") != "OP_N";
  call.trans_b = entry.constant("transb") != "OP_N";
  for (const char* name : {"m", "n", "k", "lda", "ldb", "ldc"})
    call.sizes[name] = required(entry.arguments, name);
  decode_batch(entry, {"strideA", "strideB", "strideC"}, call);
  if (entry.function.starts_with("Hgemm")) call.types = {"f16", "f16", "f16", "f16"};
  if (!entry.function.ends_with("Ex")) return;
  call.types = {entry.constant("Atype"), entry.constant("Btype"), entry.constant("Ctype")};
  if (entry.function.starts_with("Gemm")) call.types.sums = entry.constant("computeType");
}

void decode_gemv(const Entry& entry, BlasCall& call) {
  if (required(entry.arguments, "incx") != "1" || required(entry.arguments, "incy") != "1") {
    throw InputError("vectors with a stride are not supported");
  }
  call.trans_a = entry.constant("trans") != "OP_N";
  const std::string &rows = required(entry.arguments, "m"), &cols = required(entry.arguments, "n");
  call.sizes = {{"m", call.trans_a ? cols : rows},
                {"n", "1"},
                {"k", call.trans_a ? rows : cols},
                {"lda", required(entry.arguments, "lda")}};
  decode_batch(entry, {"strideA", "stridex", "stridey"}, call);
}

BlasCall decode(const Entry& entry) {
  if (entry.is_garbled) throw InputError("the entry is mixed up with another thread's");
  if (entry.function.find("Grouped") != kNowhere)
    throw LeftOut("the log does not give a grouped product's sizes");
  BlasCall call{{"f32", "f32", "f32"}};
  if (entry.function.starts_with("Sgemm") || entry.function.starts_with("Hgemm") ||
      entry.function.starts_with("Gemm")) {
    decode_gemm(entry, call);
    std::string& sums = call.types.sums;
    if (entry.allows_tf32 && (sums == "f32" || sums.ends_with("_32F"))) sums = "tf32";
  } else if (entry.function.starts_with("Sgemv")) {
    decode_gemv(entry, call);
  } else {
    throw InputError("cublas" + entry.function + " is not supported");
  }
  for (const char* scalar : {"alpha", "beta"}) {
    const std::string value = entry.argument_or(scalar, "POINTER");
    if (!value.starts_with("POINTER")) call.sizes[scalar] = value;
  }
  if (!call.sizes.contains("beta"))
    call.notes.emplace_back(
        "taken with alpha = 1 and beta = 0: the log does not give their values");
  return call;
}

}  // namespace

bool is_cublas_entry(const std::string& line) {
  return line.find(" cuBLAS (v") != kNowhere && line.find(") function ") != kNowhere;
}

void read_cublas_log(std::string line, Lines& lines, ShapeList& list) {
  constexpr std::size_t kMostRanks = 1 << 14;
  list.note(kUnseenByCublas);
  std::map<std::string, Entry> open_entries;
  const auto finish = [&](const Entry& entry) {
    if (computes(entry.function)) add_call([&] { return decode(entry); }, entry.line, list);
  };
  do {
    const std::string rank = rank_of(line);
    if (is_cublas_entry(line)) {
      finish(std::exchange(open_entries[rank], {function_of(line), lines.number()}));
      if (open_entries.size() > kMostRanks)
        throw InputError(concat("more than the limit of ", kMostRanks, " ranks"));
    } else if (line.find("[Trace][cublasLt") != kNowhere) {
      list.remark("left out: cuBLASLt's entries need a log file of their own", lines.number());
    } else if (const auto open = open_entries.find(rank);
               open != open_entries.end() && computes(open->second.function)) {
      add_line(line, open->second);
    }
  } while (lines.next(line));
  for (const auto& [rank, entry] : open_entries) finish(entry);
}

}  // namespace tcbench
