#include "utils/shapes/shape_list.h"

#include "utils/errors.h"
#include "utils/text.h"

namespace tcbench {

void ShapeList::add(const Problem& problem, int64_t count) {
  const auto [place, is_new] = places_.emplace(describe(problem).name(), problems_.size());
  if (is_new && problems_.size() == kMostProblems) {
    throw InputError(concat("more than the limit of ", kMostProblems, " distinct problems"));
  }
  if (is_new) problems_.push_back({problem});
  int64_t& total = problems_[place->second].count;
  if (count > kLargestCount - total)
    throw InputError("the problem's counts add up to more than 2^53");
  total += count;
  ++additions_;
}

void ShapeList::remark(const std::string& text, int64_t line) {
  constexpr std::size_t kMostRemarks = 200;
  const bool has_room = remarks_.size() < kMostRemarks || remarks_.contains(text);
  Remark& remark = remarks_[has_room ? text : "with other remarks, too many to list"];
  if (remark.calls++ == 0) remark.first_line = line;
}

void ShapeList::finish(const std::string& source) {
  for (const auto& [text, remark] : remarks_) {
    notices_.push_back(concat(source, ":", remark.first_line, ": ", remark.calls,
                              remark.calls == 1 ? " call " : " calls ", printable(text)));
  }
  remarks_.clear();
}

}  // namespace tcbench
