// Finds how much of a run's time belongs to a module, an op or a backend. Fusion and opaque delegates can
// hide that, so the answer is a lower and an upper bound.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "time/rollup.h"

namespace etinspect {

/// What a rule is about: a module with its submodules, an op or a backend.
struct Subject {
  By by = By::kModule;
  /// In a module, `*` stands for any number. An op may leave out its overload.
  std::string name;

  /// Whether the module, op or backend `key` is the subject, or a submodule of it.
  [[nodiscard]] bool covers(std::string_view key) const;
  [[nodiscard]] bool covers(const Node& node) const;
  /// Whether all of `work` is known to be the subject's.
  [[nodiscard]] bool owns(const Work& work) const;
};

/// Fusion and opaque delegates can mix a subject's time with other layers'. Its true time then lies between
/// these two sums.
struct Attribution {
  /// The lower bound: the time that is known to be the subject's.
  TimeSum least;
  /// The upper bound: `least`, plus every kernel or layer that may hold some of the subject's time.
  TimeSum most;
  /// Why the two differ; empty if they do not.
  std::string why_uncertain;

  void add_own(const Work& work);
  void add_possible(const Work& work, const std::string& why);
};

/// Bounds the subject's time on the runtime's clock, ignoring the delegate calls in `left_out`.
Attribution attribute(const Profile& profile, const Group& group, const Subject& subject,
                      const std::set<const Row*>& left_out = {});

/// Nodes that cost nothing of their own inside a delegate.
bool costs_nothing(const Node& node, const Graph* graph);

}  // namespace etinspect
