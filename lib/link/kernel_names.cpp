#include "link/kernel_names.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/graph.h"

namespace etinspect {
namespace {

/// Without the marks of a private, in-place, copying or layout-aware variant.
std::string_view stem(std::string_view op) {
  while (op.starts_with('_')) op.remove_prefix(1);
  while (op.ends_with('_')) op.remove_suffix(1);
  for (const std::string_view suffix : {"_copy", "_dim_order"}) {
    if (op.ends_with(suffix)) op.remove_suffix(suffix.size());
  }
  return op;
}

/// Operators that kernel libraries rewrite into each other, by a word in their names.
int kinship(std::string_view op) {
  constexpr auto kWords = std::to_array<std::pair<std::string_view, int>>({{"conv", 1},
                                                                           {"linear", 1},
                                                                           {"mm", 1},
                                                                           {"matmul", 1},
                                                                           {"fully_connected", 1},
                                                                           {"permute", 2},
                                                                           {"transpose", 2},
                                                                           {"pool", 3},
                                                                           {"mean", 3},
                                                                           {"view", 4},
                                                                           {"squeeze", 4},
                                                                           {"select", 4},
                                                                           {"slice", 4},
                                                                           {"full", 5},
                                                                           {"scalar_tensor", 5}});
  const auto* found =
      std::ranges::find_if(kWords, [&](const auto& word) { return contains(op, word.first); });
  return found == kWords.end() ? 0 : found->second;
}

}  // namespace

std::string_view kernel_op(std::string_view kernel_name) {
  consume(kernel_name, "native_call_");
  return before(after_last(kernel_name, "::"), ".");
}

bool runs_op(std::string_view kernel_name, std::string_view op) {
  return stem(kernel_op(kernel_name)) == stem(base_op(op));
}

bool may_replace_op(std::string_view kernel_name, std::string_view op) {
  const std::string kernel = "_" + std::string(stem(kernel_op(kernel_name))) + "_";
  const std::string node = "_" + std::string(stem(base_op(op))) + "_";
  return contains(kernel, node) || contains(node, kernel) ||
         (kinship(kernel) != 0 && kinship(kernel) == kinship(node));
}

bool may_be_inserted(std::string_view kernel_name) {
  constexpr std::array<std::string_view, 7> kPlumbing = {"copy",  "to",    "clone",        "view",
                                                         "alias", "empty", "scalar_tensor"};
  const std::string_view op = stem(kernel_op(kernel_name));
  return !kernel_name.starts_with("native_call_") || contains(kernel_name, "::") ||
         contains(op, "quantize") || std::ranges::count(kPlumbing, op) > 0;
}

}  // namespace etinspect
