#pragma once

// Just enough to read a result file back: the project must build with no network, where no JSON
// library can be counted on. Nothing is copied, so a value can be written out again as it was.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tcbench {

/// A view of one value's text. Its methods throw an InputError for a value of another type.
class Json {
 public:
  using Members = std::map<std::string, Json, std::less<>>;

  /// Throws an InputError unless `text` is one whole value. The text must outlive the view.
  static Json parse(std::string_view text);

  std::string_view text() const { return text_; }
  Members members() const;
  std::vector<Json> items() const;
  /// Escapes beyond ASCII become '?'.
  std::string string() const;
  double number() const;
  bool is_string() const { return text_.front() == '"'; }

 private:
  explicit Json(std::string_view text) : text_(text) {}
  std::vector<Json> parts(char opening, const char* type) const;

  std::string_view text_;
};

}  // namespace tcbench
