#pragma once

#include <string>
#include <string_view>

namespace etinspect {

/// A Vulkan operator's name, spelled as that of the node which it stands for: "aten.convolution.default" for
/// "et_vk.conv_with_clamp.default". One that stands for several nodes stays in the namespace `et_vk`.
std::string node_op_of_vulkan(std::string_view name);

}  // namespace etinspect
