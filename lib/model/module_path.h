#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace etinspect {

/// How much of a module's path a report shows.
struct ModuleDetail {
  /// The deepest level that is kept.
  std::optional<std::size_t> depth;
  /// Whether numbered siblings merge into `layers.*`.
  bool fold = false;
};

/// "layers.3.mlp.up" at depth 3, folded, is "layers.*.mlp".
std::string shortened_module(std::string_view module, const ModuleDetail& detail);

}  // namespace etinspect
