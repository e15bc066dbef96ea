#pragma once

#include <optional>
#include <string>
#include <vector>

#include "time/groups.h"

namespace etinspect {

/// The layers that one backend timed on one clock of its own. As a `TimeSum` it is all of them together.
struct OwnClock : TimeSum {
  std::optional<std::string> backend;
  std::optional<Device> device;
  /// In execution order. They point into the group.
  std::vector<const Work*> layers;

  /// "GPU", or the backend's name if it does not say what ran them.
  [[nodiscard]] std::string title() const;
  /// "on the GPU's clock".
  [[nodiscard]] std::string description() const;
};

/// In order of first appearance.
std::vector<OwnClock> own_clocks(const Group& group);

/// The delegate call that a backend's event is in; the outermost event around it if there is none.
const Row& call_around(const Part& part);

}  // namespace etinspect
