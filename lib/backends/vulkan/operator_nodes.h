#pragma once

#include "backends/backend.h"

namespace etinspect::vulkan {

/// The remark for an operator that Vulkan's passes add, and that therefore has no node; else `Remark::kNone`.
Remark remark_on(const VulkanOperator& op);

/// Finds the graph nodes behind each Vulkan operator. The result has one match per operator.
Alignment align_operators(const VulkanGraph& operators, const Partition& partition);

}  // namespace etinspect::vulkan
