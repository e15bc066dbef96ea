#pragma once

#include <optional>
#include <string>

#include "profile/rollup.h"

namespace etinspect {

/// The time of a module (with its submodules), an op or a backend, in mean ticks per inference.
struct Attribution {
  /// What is known to be its own.
  double ticks = 0;
  /// What ran in a branch or loop around the module, and so may be its own too.
  double doubtful_ticks = 0;
  /// Why it may have taken more still; empty if that is all.
  std::string hidden_by;
};

Attribution attribute(const Profile& profile, const Group& group, By by, const std::string& subject);

/// Whether `node` is in the module, or is of the op, `subject`.
bool belongs_to(const Node& node, By by, const std::string& subject);

}  // namespace etinspect
