#pragma once

#include "backends/backend.h"

namespace etinspect::vulkan {

/// Why an operator has no node: Vulkan's passes put it in.
Remark remark_on(const VulkanOperator& op);

/// One match per operator.
Alignment align_operators(const VulkanGraph& operators, const Partition& partition);

}  // namespace etinspect::vulkan
