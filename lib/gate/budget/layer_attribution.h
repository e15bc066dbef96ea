#pragma once

#include "gate/budget/attribution.h"

namespace etinspect {

/// Bounds the subject's time among the layers that one backend timed on its own clock.
Attribution attribute_layers(const Group& group, const Track& track, const Subject& subject);

}  // namespace etinspect
