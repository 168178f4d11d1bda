#include "utils/problem_parser.h"

#include <algorithm>
#include <vector>

#include "utils/errors.h"
#include "utils/numbers.h"
#include "utils/text.h"

namespace tcbench {
namespace {

// Far beyond any card, and small enough that no byte count overflows 64 bits.
constexpr int64_t kMostElements = int64_t{1} << 56;

const std::string& required(const Fields& fields, std::string_view name) {
  const auto found = fields.find(name);
  if (found == fields.end()) throw InputError(concat("no value for ", name));
  return found->second;
}

Op parse_op(const std::string& text) {
  if (text == "gemv") return Op::gemv;
  if (text == "gemm") return Op::gemm;
  throw InputError(concat("unknown operation ", in_quotes(text), " (known: gemv, gemm)"));
}

Types parse_types(const std::string& text) {
  std::vector<std::string> known;
  for (const TypesInfo& candidate : kAllTypes) {
    if (candidate.name == text) return candidate.types;
    known.emplace_back(candidate.name);
  }
  throw InputError(concat("unknown type ", in_quotes(text), " (known: ", join(known, ", "), ")"));
}

int64_t parse_size(const Fields& fields, std::string_view name) {
  return parse_integer(name, required(fields, name), 1, kMostElements);
}

Matmul parse_gemv(const Fields& fields, Types types) {
  const std::string& layout = required(fields, "layout");
  if (layout != "n" && layout != "t") {
    throw InputError(concat("unknown gemv layout ", in_quotes(layout), " (known: n, t)"));
  }
  if (fields.contains("n") && parse_size(fields, "n") != 1) {
    throw InputError(concat("n is ", in_quotes(fields.at("n")), ", but must be 1 for gemv"));
  }
  const int64_t m = parse_size(fields, "m");
  return gemv_problem(types, layout[0], m, parse_size(fields, "k"));
}

Matmul parse_gemm(const Fields& fields, Types types) {
  const std::string& layout = required(fields, "layout");
  if (layout.size() != 2 || layout.find_first_not_of("nt") != std::string::npos) {
    throw InputError(concat("unknown gemm layout ", in_quotes(layout), " (known: nn, nt, tn, tt)"));
  }
  const int64_t m = parse_size(fields, "m");
  const int64_t n = parse_size(fields, "n");
  return gemm_problem(types, layout, m, n, parse_size(fields, "k"));
}

void parse_parameters(const Fields& fields, Matmul& problem) {
  for (auto [name, ld] : {std::pair{"lda", &problem.lda}, std::pair{"ldb", &problem.ldb},
                          std::pair{"ldc", &problem.ldc}}) {
    if (fields.contains(name)) *ld = parse_integer(name, fields.at(name), *ld, kMostElements);
  }
  if (problem.op == Op::gemv) {  // A vector has no second column for its stride to reach.
    problem.ldb = problem.k;
    problem.ldc = problem.m;
  }
  if (fields.contains("alpha")) problem.alpha = parse_real("alpha", fields.at("alpha"));
  if (fields.contains("beta")) problem.beta = parse_real("beta", fields.at("beta"));
  if (fields.contains("offset")) {
    problem.offset = parse_integer("offset", fields.at("offset"), 0, 255);
  }
}

}  // namespace

Problem parse_problem(const Fields& fields) {
  const Op op = parse_op(required(fields, "op"));
  const Types types = parse_types(required(fields, "types"));
  Matmul problem = op == Op::gemv ? parse_gemv(fields, types) : parse_gemm(fields, types);
  parse_parameters(fields, problem);
  for (const MatrixShape& operand : {problem.a(), problem.b(), problem.c()}) {
    if (operand.cols > kMostElements / operand.ld) {
      throw InputError(concat("an operand of ", operand.ld, " x ", operand.cols,
                              " elements overflows the limit of 2^56"));
    }
  }
  return problem;
}

Problem parse_shape(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() < 4) {
    throw InputError("expected op/types/layout/sizes, such as gemv/f16/t/4096x4096");
  }
  Fields fields{{"op", parts[0]}, {"types", parts[1]}, {"layout", parts[2]}};

  const bool is_gemm = parse_op(parts[0]) == Op::gemm;
  const std::vector<std::string> size_names = split(is_gemm ? "m n k" : "m k", ' ');
  const std::vector<std::string> sizes = split(parts[3], 'x');
  if (sizes.size() != size_names.size()) {
    throw InputError(concat("the sizes are ", in_quotes(parts[3]), ", but ", parts[0], " takes ",
                            join(size_names, " x ")));
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) fields[size_names[i]] = sizes[i];

  const std::vector<std::string> known =
      split(is_gemm ? "lda ldb ldc alpha beta offset" : "lda alpha beta offset", ' ');
  for (std::size_t i = 4; i < parts.size(); ++i) {
    const std::vector<std::string> pair = split(parts[i], ':');
    if (pair.size() != 2 || std::find(known.begin(), known.end(), pair[0]) == known.end()) {
      throw InputError(concat("unknown parameter ", in_quotes(parts[i]),
                              " (known, as name:value: ", join(known, ", "), ")"));
    }
    if (!fields.emplace(pair[0], pair[1]).second) {
      throw InputError(concat(pair[0], " is given twice"));
    }
  }
  return parse_problem(fields);
}

}  // namespace tcbench
