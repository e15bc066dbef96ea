#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/buckets.h"

namespace etinspect {

enum class By { kOp, kModule, kClass, kSource, kBackend, kKind, kName, kShape };
inline constexpr std::array<std::string_view, 8> kByNames = {"op",      "module", "class", "source",
                                                             "backend", "kind",   "name",  "shape"};
inline std::string_view name_of(By by) { return kByNames.at(static_cast<std::size_t>(by)); }

inline bool needs_symbols(By by) { return by != By::kBackend && by != By::kKind && by != By::kName; }

inline constexpr std::string_view kRuntimeKey = "(runtime)";
inline constexpr std::string_view kNotDelegatedKey = "(not delegated)";
inline constexpr std::string_view kUnknownBackendKey = "(unknown backend)";

struct RollUp {
  By by = By::kOp;
  /// For modules: the deepest level kept, and whether numbered siblings merge into `layers.*`.
  std::optional<std::size_t> depth;
  bool fold = false;
};

struct Key {
  std::string text;
  bool is_symbol = true;
};
Key key_of(const Part& part, const RollUp& rollup);

/// Every tick of the group's inferences under exactly one key, largest first. By module, every ancestor
/// has a bucket too.
std::vector<Bucket> roll_up(const Group& group, const RollUp& rollup);

/// The same for the kernels that backends timed on their own clocks, apart for each backend and unit.
std::vector<Bucket> roll_up_own_clocks(const Group& group, const RollUp& rollup);

/// The operators that ran as kernels outside any delegate, costliest first.
std::vector<Bucket> undelegated_ops(const Group& group);

/// "[1, s77, 64]"
std::string shape_text(const std::vector<Dimension>& shape);

}  // namespace etinspect
