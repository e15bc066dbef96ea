// Roll-ups: a track's time summed by operator, module, source line or another key, as --by asks.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/module_path.h"
#include "time/groups.h"

namespace etinspect {

enum class By { kOp, kModule, kClass, kSource, kBackend, kKind, kName, kShape, kWork, kOriginal, kDevice };

inline constexpr std::array<std::string_view, 11> kByNames = {
    "op", "module", "class", "source", "backend", "kind", "name", "shape", "work", "original", "device"};

inline std::string_view name_of(By by) { return kByNames.at(static_cast<std::size_t>(by)); }
inline bool needs_symbols(By by) {
  return by != By::kBackend && by != By::kKind && by != By::kName && by != By::kWork && by != By::kDevice;
}

inline constexpr std::string_view kNotDelegatedKey = "(not delegated)";

struct RollUp {
  By by = By::kOp;
  ModuleDetail modules;
};

struct Key {
  std::string text;
  /// False for a placeholder, which holds the time that has no such key. Its text is in parentheses, as in
  /// "(no module)".
  bool is_symbol = true;
};

Key key_of(const Work& work, const RollUp& rollup);

/// The flame graph frames of a kernel or layer: the modules around it, outermost first, then its operator.
std::vector<std::string> frames_of(const Work& work, const RollUp& modules);

/// All the time under one key.
struct Bucket : TimeSum {
  Key key;
  /// Empty for a module that only holds others.
  std::vector<const Work*> work;
  /// The mean with submodules, in a roll-up by module.
  double total = 0;
  /// `typical` and `typical_total` are `mean` and `total` computed with `Group::typical`. `typical_share` is
  /// this bucket's share of the sum of `typical` over the track's buckets.
  double typical = 0;
  double typical_total = 0;
  double typical_share = 0;
};

/// Sums one of the group's tracks by key, largest mean first. Each tick is under exactly one key. In a
/// roll-up by module, every ancestor module has a bucket too.
std::vector<Bucket> roll_up(const Group& group, const Track& track, const RollUp& rollup);
/// The operators that ran as kernels outside any delegate, costliest first.
std::vector<Bucket> undelegated_ops(const Group& group);

}  // namespace etinspect
