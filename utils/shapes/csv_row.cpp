#include "utils/shapes/csv_row.h"

#include <set>

#include "utils/errors.h"
#include "utils/problem_parser.h"
#include "utils/text.h"

namespace tcbench {
namespace {

const std::set<std::string> kWholeColumns{
    "m",        "n",        "k",   "c",      "h",   "w",   "r",   "s",      "pad_h", "pad_w",
    "stride_h", "stride_w", "pad", "stride", "lda", "ldb", "ldc", "offset", "count"};
const std::set<std::string> kOtherColumns{"op",     "types", "layout", "transa",
                                          "transb", "alpha", "beta"};

std::string respelled(const std::string& text, const Fields& spellings) {
  const auto found = spellings.find(text);
  return found == spellings.end() ? text : found->second;
}

/// "fp16", "torch.half", and pairs such as "float16_float32".
std::string types_name(const std::string& text) {
  static const Fields kSpellings{{"fp16", "f16"},      {"half", "f16"},   {"float16", "f16"},
                                 {"bfloat16", "bf16"}, {"fp32", "f32"},   {"float", "f32"},
                                 {"float32", "f32"},   {"single", "f32"}, {"tfloat32", "tf32"}};
  std::vector<std::string> parts = split(text.starts_with("torch.") ? text.substr(6) : text, '_');
  for (std::string& part : parts) part = respelled(part, kSpellings);
  return join(parts, "_");
}

/// Whether a separator is followed by three digits, and so may as well group thousands.
bool may_be_grouped(const std::string& text, std::size_t separator) {
  return separator >= 1 && separator <= 3 && text.size() - separator == 4 && text[0] != '0' &&
         text.find_first_not_of("0123456789.,") == std::string::npos;
}

std::string plain_number(const std::string& name, std::string text, bool is_whole) {
  if (text.starts_with('+')) text.erase(0, 1);
  const std::size_t separator = text.find_first_of(".,");
  if (separator == std::string::npos || (!is_whole && text[separator] == '.')) return text;
  if (may_be_grouped(text, separator)) {
    throw InputError(concat(name, " is ", in_quotes(text),
                            ", which is ambiguous: write it with no thousands separator",
                            is_whole ? " and no decimals" : " and a decimal point"));
  }
  if (!is_whole) return text.replace(separator, 1, ".");
  const bool only_zeros = text.find_first_not_of('0', separator + 1) == std::string::npos;
  return only_zeros ? text.substr(0, separator) : text;
}

std::string layout_of_transposes(const Fields& row) {
  static const Fields kSpellings{{"0", "n"}, {"false", "n"}, {"1", "t"}, {"true", "t"}};
  const auto letter = [&](const char* name) {
    if (!row.contains(name)) return std::string("n");
    std::string text = respelled(row.at(name), kSpellings);
    if (text == "n" || text == "t") return text;
    throw InputError(concat(name, " is ", in_quotes(text), ", but must be n or t"));
  };
  const std::string first = letter("transa");
  return row.at("op") == "gemv" ? first : first + letter("transb");
}

/// Only a column that the file lacks has a default: an empty cell may mean "as above".
void add_defaults(Fields& row) {
  const auto cell = [&](const char* name) { return row.contains(name) ? row.at(name) : ""; };
  const bool is_conv = cell("m").empty() && !cell("c").empty();
  const bool is_gemv = !row.contains("n") || cell("layout").size() == 1;
  row.emplace("op", is_conv ? "conv" : is_gemv ? "gemv" : "gemm");
  row.emplace("types", "f16");
  if (row.at("op") == "conv") {
    row.emplace("layout", "nchw");
  } else if (!row.contains("layout")) {
    row["layout"] = layout_of_transposes(row);
  } else if (!(cell("transa") + cell("transb")).empty() &&
             layout_of_transposes(row) != cell("layout")) {
    throw InputError(
        concat("layout is ", in_quotes(cell("layout")), ", but transa and transb disagree"));
  }
}

}  // namespace

std::string column_name(const std::string& heading) {
  static const Fields kSpellings{
      {"operation", "op"},    {"type", "types"},     {"dtype", "types"},    {"data_type", "types"},
      {"precision", "types"}, {"trans_a", "transa"}, {"trans_b", "transb"}, {"padding", "pad"}};
  return respelled(join(split(join(split(heading, ' '), "_"), '-'), "_"), kSpellings);
}

bool is_known_column(const std::string& name) {
  return kWholeColumns.contains(name) || kOtherColumns.contains(name);
}

CountedProblem parse_csv_row(Fields row) {
  add_defaults(row);
  row["types"] = types_name(row["types"]);
  row["op"] = respelled(row["op"], {{"conv2d", "conv"}, {"matmul", "gemm"}});
  std::erase_if(row, [](const auto& cell) { return cell.second.empty(); });
  for (auto& [name, text] : row) {
    const bool is_whole = kWholeColumns.contains(name);
    if (is_whole || name == "alpha" || name == "beta") text = plain_number(name, text, is_whole);
  }
  const Problem problem = parse_problem(row);
  return {problem, row.contains("count") ? parse_size(row, "count", ShapeList::kLargestCount) : 1};
}

}  // namespace tcbench
