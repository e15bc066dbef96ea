#pragma once

#include "gate/budget/attribution.h"

namespace etinspect {

/// The subject's part of one backend's track.
Attribution attribute_layers(const Group& group, const Track& track, const Subject& subject);

}  // namespace etinspect
