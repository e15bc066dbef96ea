#pragma once

#include "gate/budget/attribution.h"

namespace etinspect {

/// The subject's part of the layers on one backend's own clock.
Attribution attribute_layers(const OwnClock& clock, const Subject& subject);

}  // namespace etinspect
