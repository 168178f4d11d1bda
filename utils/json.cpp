#include "utils/json.h"

#include <cctype>
#include <charconv>

#include "utils/errors.h"
#include "utils/text.h"

namespace tcbench {
namespace {

constexpr std::string_view kEscapes = "\"\\/bfnrt", kEscaped = "\"\\/\b\f\n\r\t";

/// Checks the grammar as it steps over values.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  /// `parts` receives an array's items, or an object's keys and values in turn.
  std::string_view value(int depth, std::vector<std::string_view>* parts = nullptr) {
    constexpr int kDeepest = 64;
    if (depth > kDeepest) fail("fewer nested values");
    skip_space();
    const std::size_t start = at_;
    if (take("{")) {
      container("}", depth, parts);
    } else if (take("[")) {
      container("]", depth, parts);
    } else if (take("\"")) {
      rest_of_string();
    } else if (!take("true") && !take("false") && !take("null")) {
      number();
    }
    return text_.substr(start, at_ - start);
  }

  void end() {
    skip_space();
    if (at_ < text_.size()) fail("the end");
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    throw InputError(at_ < text_.size() ? concat("expected ", wanted, " at byte ", at_)
                                        : "it ends too soon");
  }
  unsigned char next() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  bool take(std::string_view token) {
    const bool found = text_.substr(at_).starts_with(token);
    if (found) at_ += token.size();
    return found;
  }
  void skip_space() {
    while (take(" ") || take("\n") || take("\r") || take("\t")) continue;
  }
  bool take_after_space(std::string_view token) {
    skip_space();
    return take(token);
  }

  void container(std::string_view closing, int depth, std::vector<std::string_view>* parts) {
    const auto part = [&] {
      const std::string_view text = value(depth + 1);
      if (parts != nullptr) parts->push_back(text);
      return text;
    };
    if (take_after_space(closing)) return;
    do {
      if (closing == "}" && (part().front() != '"' || !take_after_space(":")))
        fail("a key and ':'");
      part();
    } while (take_after_space(","));
    if (!take(closing)) fail(concat("',' or '", closing, "'"));
  }

  void rest_of_string() {
    while (!take("\"")) {
      if (take("\\u")) {
        for (int digit = 0; digit < 4; ++digit, ++at_) {
          if (std::isxdigit(next()) == 0) fail("a hexadecimal digit");
        }
        continue;
      }
      if (take("\\") && kEscapes.find(static_cast<char>(next())) == std::string::npos)
        fail("an escape");
      if (next() < ' ') fail("a printable character");
      ++at_;
    }
  }

  void digits() {
    if (std::isdigit(next()) == 0) fail("a value");
    while (std::isdigit(next()) != 0) ++at_;
  }
  void number() {
    take("-");
    if (!take("0")) digits();
    if (take(".")) digits();
    if (take("e") || take("E")) {
      if (!take("+")) take("-");
      digits();
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

[[noreturn]] void wrong_type(std::string_view text, const char* type) {
  throw InputError(concat(in_quotes(text.substr(0, 40)), " is not ", type));
}

}  // namespace

Json Json::parse(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Scanner scanner(text);
  const Json whole(scanner.value(0));
  scanner.end();
  return whole;
}

std::vector<Json> Json::parts(char opening, const char* type) const {
  if (text_.front() != opening) wrong_type(text_, type);
  std::vector<std::string_view> texts;
  Scanner(text_).value(0, &texts);
  std::vector<Json> values;
  values.reserve(texts.size());
  for (const std::string_view text : texts) values.push_back(Json(text));
  return values;
}

Json::Members Json::members() const {
  const std::vector<Json> pairs = parts('{', "an object");
  Members members;
  for (std::size_t i = 0; i < pairs.size(); i += 2)
    members.insert_or_assign(pairs[i].string(), pairs[i + 1]);
  return members;
}

std::vector<Json> Json::items() const { return parts('[', "a list"); }

std::string Json::string() const {
  if (!is_string()) wrong_type(text_, "a string");
  std::string result;
  for (std::size_t i = 1; i + 1 < text_.size(); ++i) {
    if (text_[i] != '\\') {
      result += text_[i];
    } else if (text_[++i] != 'u') {
      result += kEscaped[kEscapes.find(text_[i])];
    } else {
      const int code = std::stoi(std::string(text_.substr(i + 1, 4)), nullptr, 16);
      result += code < 128 ? static_cast<char>(code) : '?';
      i += 4;
    }
  }
  return result;
}

double Json::number() const {
  double value = 0;
  if (std::from_chars(text_.data(), text_.data() + text_.size(), value).ec != std::errc{})
    wrong_type(text_, "a number");
  return value;
}

}  // namespace tcbench
