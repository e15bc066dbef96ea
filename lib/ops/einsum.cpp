#include "ops/einsum.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/numbers.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// An operand's sizes by subscript. The axes under "..." count down from -1, starting with the last.
using SubscriptSizes = std::map<int, double>;

std::optional<SubscriptSizes> sizes_by_subscript(std::string_view term, const std::vector<double>& shape) {
  const std::size_t dots = term.find("...");
  const std::size_t letters = term.size() - (dots == std::string_view::npos ? 0 : 3);
  if (dots == std::string_view::npos ? letters != shape.size() : letters > shape.size()) return std::nullopt;
  const std::size_t hidden = shape.size() - letters;
  SubscriptSizes sizes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // An axis of one is broadcast, as if the operand lacked it.
    if (shape[axis] == 1) continue;
    const int subscript = axis < dots            ? term[axis]
                          : axis < dots + hidden ? -static_cast<int>(dots + hidden - axis)
                                                 : term[axis - hidden + 3];
    sizes[subscript] = shape[axis];
  }
  return sizes;
}

}  // namespace

double einsum_macs(std::string_view equation, const std::vector<std::vector<double>>& shapes) {
  std::string text(equation);
  std::erase(text, ' ');
  const std::string_view inputs = before(text, "->");
  const std::vector<std::string_view> terms = split(inputs, ',');
  if (text.empty() || terms.size() != shapes.size()) return kNan;
  std::vector<SubscriptSizes> operands;
  std::map<int, std::size_t> last_operand;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    std::optional<SubscriptSizes> sizes = sizes_by_subscript(terms[i], shapes[i]);
    if (!sizes) return kNan;
    for (const auto& [subscript, size] : *sizes) last_operand[subscript] = i;
    operands.push_back(std::move(*sizes));
  }
  // Without an arrow, the result has the letters that appear once.
  const bool has_arrow = inputs.size() < text.size();
  const std::string_view result = after_last(text, "->");
  const auto is_in_result = [&](int subscript) {
    if (subscript < 0) return !has_arrow || contains(result, "...");
    const auto count = std::ranges::count(result, static_cast<char>(subscript));
    return has_arrow ? count > 0 : count == 1;
  };

  double macs = 0;
  SubscriptSizes left = operands.front();
  for (std::size_t i = 1; i < operands.size(); ++i) {
    SubscriptSizes both = left;
    both.insert(operands[i].begin(), operands[i].end());
    SubscriptSizes kept;
    double product = 1;
    bool accumulates = false;
    for (const auto& [subscript, size] : both) {
      const bool is_kept = is_in_result(subscript) || last_operand[subscript] > i;
      const bool is_shared = left.contains(subscript) && operands[i].contains(subscript);
      // An axis that only one side has, and that nothing needs later, is summed before the product.
      if (is_kept || is_shared) product *= size;
      if (is_kept) kept[subscript] = size;
      accumulates |= is_shared && !is_kept;
    }
    if (accumulates) macs += product;
    left = std::move(kept);
  }
  return macs;
}

}  // namespace etinspect
