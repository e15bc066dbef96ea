#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "backends/backend.h"

namespace etinspect::vulkan {

inline constexpr std::size_t kWorkGroupBytes = 24;

bool is_phase(std::string_view id);
bool is_json_id(std::string_view id);
/// The shader's name, such as "conv2d_pw_tiled_float".
std::string_view kernel_of(std::string_view id);
/// True for a copy to or from the GPU. Its id names an unrelated operator: the one that was built last.
bool is_transfer(std::string_view id);

/// What the ids of one call say about the operators that ran.
struct ShaderOperators {
  /// Before release 1.1 an id names only the shader. That shows a convolution or a matrix product; any other
  /// operator has an empty `name`.
  VulkanGraph operators;
  /// Per operator, its position in the blob, if the id has it.
  std::vector<std::optional<std::size_t>> positions;
  /// Per event. An operator can have several shaders.
  std::vector<std::optional<std::size_t>> operator_of;
};

ShaderOperators operators_of(BackendEvents events);

}  // namespace etinspect::vulkan
