#include "ops/vulkan_operators.h"

#include <fmt/format.h>
#include <algorithm>
#include <vector>

#include "base/text.h"
#include "ops/operators.h"

namespace etinspect {

std::string node_op_of_vulkan(std::string_view name) {
  const bool has_namespace = std::ranges::count(name, '.') >= 2;
  std::string_view base = has_namespace ? base_op(name) : before(name, ".");
  // Each release adds variants with their precisions in the name, such as `linear_dq8ca_q4gsw`, so only one
  // word is matched.
  const std::vector<std::string_view> words = split(base, '_');
  const auto has_any = [&](std::string_view wanted) {
    return std::ranges::any_of(words, [&](std::string_view word) { return lists(wanted, word); });
  };
  if (has_any("convolution conv conv1d conv2d")) return "aten.convolution.default";
  if (has_any("linear int8pack int4pack")) return "aten.linear.default";
  if (has_any("embedding")) return "aten.embedding.default";
  if (consume(base, "q8ta_")) return fmt::format("aten.{}.default", base);
  return has_namespace ? std::string(name) : fmt::format("et_vk.{}.default", base);
}

}  // namespace etinspect
