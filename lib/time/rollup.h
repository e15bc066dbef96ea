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
  /// False for time that has no such key; its text is then in parentheses.
  bool is_symbol = true;
};

Key key_of(const Work& work, const RollUp& rollup);

/// The modules around a piece of work, outermost first, then its operator.
std::vector<std::string> frames_of(const Work& work, const RollUp& modules);

/// All the time under one key.
struct Bucket : TimeSum {
  Key key;
  /// Empty for a module that only holds others.
  std::vector<const Work*> work;
  /// The mean with submodules, in a roll-up by module.
  double total = 0;
  /// The same two by `Group::typical`, and the share that the first is of all the track's buckets.
  double typical = 0;
  double typical_total = 0;
  double typical_share = 0;
};

/// All of one of the group's tracks, with each tick under exactly one key, largest mean first. By module,
/// every ancestor has a bucket too.
std::vector<Bucket> roll_up(const Group& group, const Track& track, const RollUp& rollup);
/// The operators that ran as kernels outside any delegate, costliest first.
std::vector<Bucket> undelegated_ops(const Group& group);

}  // namespace etinspect
