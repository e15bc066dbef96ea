#pragma once

#include <string>
#include <string_view>

namespace etinspect {

/// The graph operator that a Vulkan operator stands for: "aten.convolution.default" for
/// "et_vk.conv_with_clamp.default". One that fuses several nodes stays in the namespace `et_vk`.
std::string node_op_of_vulkan(std::string_view name);

}  // namespace etinspect
