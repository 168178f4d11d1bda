// cuBLASLt's log has a line for each product:
//
//     [date][cublasLt][thread][Trace][cublasLtMatmul] A=0X.. Adesc=[type=R_16F rows=8 cols=4 ld=8]
//     ..

#include <set>

#include "utils/errors.h"
#include "utils/shapes/blas_call.h"
#include "utils/shapes/formats.h"
#include "utils/shapes/spellings.h"
#include "utils/text.h"

namespace tcbench {
namespace {

/// The value after " name=", which is a word or stands in brackets.
std::string_view value_of(std::string_view text, const std::string& name,
                          const char* fallback = nullptr) {
  const std::string key = name + "=";
  std::size_t at = text.starts_with(key) ? 0 : text.find(" " + key);
  if (at != kNowhere) {
    at = text.find('=', at) + 1;
    if (!text.substr(at).starts_with('[')) return text.substr(at, text.find(' ', at) - at);
    if (const std::size_t end = text.find(']', at); end != kNowhere)
      return text.substr(at + 1, end - at - 1);
  }
  if (fallback != nullptr) return fallback;
  throw InputError("the entry is cut short or has no " + name);
}

/// As column-major: a row-major matrix is its own transpose.
struct Operand {
  std::string type, rows, cols, ld, stride;
  bool is_row_major;

  explicit Operand(std::string_view layout)
      : type(value_of(layout, "type")),
        rows(value_of(layout, "rows")),
        cols(value_of(layout, "cols")),
        ld(value_of(layout, "ld")),
        stride(value_of(layout, "stridedBatchOffset", "0")) {
    const std::string_view order = value_of(layout, "order", "ORDER_COL");
    is_row_major = order == "ORDER_ROW";
    if (!is_row_major && order != "ORDER_COL")
      throw InputError(concat("the order ", in_quotes(order), " is not supported"));
    if (is_row_major) std::swap(rows, cols);
  }
};

/// Of the attributes in `compute`, those that the problem lacks.
void note_attributes(std::string_view compute, BlasCall& call) {
  static const std::set<std::string> kWithoutEffect{
      "computeType",   "scaleType",     "transa",      "transb",       "pointerMode", "epilogue",
      "aScalePointer", "bScalePointer", "biasPointer", "biasDataType", "aScaleMode",  "bScaleMode"};
  for (const std::string& attribute : split(compute, ' ')) {
    const std::string name = attribute.substr(0, attribute.find('='));
    if (name.ends_with("ScaleMode") && !kWithoutEffect.contains(name)) {
      if (!attribute.ends_with("=SCALAR_32F"))
        throw InputError(concat("the scaling ", in_quotes(attribute), " is not supported"));
    } else if (name == "fastAccumulationFlag") {
      if (!attribute.ends_with("=0")) call.notes.emplace_back("taken without fast accumulation");
    } else if (!name.empty() && !kWithoutEffect.contains(name)) {
      call.notes.push_back(concat("taken without the attribute ", in_quotes(name)));
    }
  }
}

/// As OperandTypes names it. With a row-major D, the log's B is the problem's A.
std::string scaling_of(std::string_view compute, bool is_row_major) {
  std::string_view a = value_of(compute, "aScaleMode", "SCALAR_32F"),
                   b = value_of(compute, "bScaleMode", "SCALAR_32F");
  const std::string modes = concat(a, " by ", b);
  if (is_row_major) std::swap(a, b);
  if (a == "SCALAR_32F" && b == a) return "";
  if (a == "OUTER_VEC_32F" && b == a) return "row";
  if (a == "BLK128x128_32F" && b == "VEC128_32F") return "block";
  throw InputError(concat("the scaling ", in_quotes(modes), " is not supported"));
}

void decode_epilogue(std::string_view compute, bool is_row_major, BlasCall& call) {
  const std::string epilogue(value_of(compute, "epilogue", "EPILOGUE_DEFAULT"));
  std::string name = lower_case(epilogue);
  const std::size_t aux = name.find("_aux");
  if (aux != kNowhere) name.erase(aux, 4);
  const std::optional<Fusion> fusion = fusion_of(name);
  // A bias runs along D's rows, which in a row-major D are the problem's columns.
  if (!fusion || (is_row_major && has_bias(*fusion))) {
    call.notes.push_back(concat("taken without the epilogue ", in_quotes(epilogue)));
    return;
  }
  call.epilogue = *fusion;
  if (aux != kNowhere) call.notes.emplace_back("taken without the epilogue's second output");
}

BlasCall decode(std::string_view line) {
  Operand a(value_of(line, "Adesc")), b(value_of(line, "Bdesc"));
  const Operand d(value_of(line, "Ddesc"));
  const std::string_view compute = value_of(line, "computeDesc");
  const auto is_transposed = [&](const char* name, const Operand& operand) {
    return ((value_of(compute, name, "OP_N") != "OP_N") != operand.is_row_major) != d.is_row_major;
  };
  BlasCall call{{a.type, b.type, d.type, std::string(value_of(compute, "computeType"))},
                is_transposed("transa", a),
                is_transposed("transb", b)};
  if (d.is_row_major) {  // D transposed is B transposed times A transposed.
    std::swap(a, b);
    std::swap(call.trans_a, call.trans_b);
  }
  call.sizes = {{"m", d.rows}, {"n", d.cols}, {"k", call.trans_a ? a.rows : a.cols},
                {"lda", a.ld}, {"ldb", b.ld}, {"ldc", d.ld}};
  call.sizes["batch"] = value_of(value_of(line, "Ddesc"), "batchCount", "1");
  if (value_of(value_of(line, "Ddesc"), "batchMode", "").ends_with("POINTER_ARRAY")) {
    call.notes.emplace_back(kPointerArrays);
  } else {
    call.sizes.insert({{"stride_a", a.stride}, {"stride_b", b.stride}, {"stride_c", d.stride}});
  }

  const std::string_view beta = value_of(line, "beta", "0");
  call.sizes["beta"] = beta == "?" ? "1" : beta;
  if (beta == "?") call.notes.emplace_back("taken with beta = 1: the log does not give its value");
  call.types.scaling = scaling_of(compute, d.is_row_major);
  decode_epilogue(compute, d.is_row_major, call);
  note_attributes(compute, call);
  return call;
}

}  // namespace

bool is_cublaslt_entry(const std::string& line) { return line.find("[cublasLt][") != kNowhere; }

void read_cublaslt_log(std::string line, Lines& lines, ShapeList& list) {
  // Other levels repeat a product's operands, and so do the heuristics' entries.
  constexpr std::string_view kTrace = "[Trace][cublasLt";
  list.note(kUnseenByCublas);
  bool traced = false;
  do {
    for (std::size_t at = line.find(kTrace), next = 0; at != kNowhere; at = next) {
      next = line.find(kTrace, at + 1);  // Two threads' entries may share a line.
      const std::string_view entry =
          std::string_view(line).substr(at + kTrace.size(), next - at - kTrace.size());
      if (!entry.substr(0, entry.find(']')).ends_with("Matmul")) continue;
      traced = true;
      add_call([&] { return decode(entry); }, lines.number(), list);
    }
  } while (lines.next(line));
  if (!traced) throw InputError("the log traces no product: record it with CUBLASLT_LOG_LEVEL=2");
}

}  // namespace tcbench
