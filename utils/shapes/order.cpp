#include "utils/shapes/order.h"

#include "utils/errors.h"
#include "utils/shapes/spellings.h"
#include "utils/text.h"

namespace tcbench {

Order parse_order(const std::string& what, const std::string& text) {
  if (text == "linear") return Order::linear;
  if (const std::optional<bool> is_row = row_major_of(text))
    return *is_row ? Order::row : Order::column;
  throw InputError(concat(what, " is ", in_quotes(text), ", but must be column, row or linear"));
}

}  // namespace tcbench
