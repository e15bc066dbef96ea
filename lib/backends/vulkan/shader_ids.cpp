// A shader's id changed twice:
//
//   0.3 to 0.5   <shader>_<operator's position>
//   0.6 to 1.0   <shader>_<dispatch position>, with work group sizes as metadata
//   1.1 on       JSON with the operator and its arguments; after 1.4 also its position, `delegate_node_id`
//
// The JSON is not always valid, so it is searched and not parsed.
#include "backends/vulkan/shader_ids.h"

#include <fmt/format.h>
#include <map>

#include "base/text.h"

namespace etinspect::vulkan {
namespace {

/// The text of the first value after `"key":`, without its quotes or brackets.
std::string_view field(std::string_view json, std::string_view key) {
  const std::string mark = fmt::format("\"{}\":", key);
  const std::size_t at = json.find(mark);
  if (at == std::string_view::npos) return {};
  std::string_view value = trim(json.substr(at + mark.size()));
  if (consume(value, "\"")) return before(value, "\"");
  if (consume(value, "[")) return before(value, "]");
  return trim(value.substr(0, value.find_first_of(",}")));
}

/// The text of each argument, up to the start of the next. The last is the result.
std::vector<std::string_view> arguments_of(std::string_view id) {
  constexpr std::string_view kStart = "{\"type\":";
  std::vector<std::string_view> arguments;
  for (std::size_t at = id.find(kStart); at != std::string_view::npos;) {
    const std::size_t next = id.find(kStart, at + 1);
    arguments.push_back(id.substr(at, next - at));
    at = next;
  }
  return arguments;
}

std::optional<TensorType> tensor_of(std::string_view argument) {
  if (!field(argument, "type").starts_with("TENSOR")) return std::nullopt;
  TensorType type;
  for (const std::string_view size : split(field(argument, "sizes"), ',')) {
    if (const auto number = parse_number<std::int64_t>(trim(size))) type.shape.emplace_back(*number);
  }
  return type;
}

/// The type of each tensor that the ids mention, by its `value_ref`.
using Tensors = std::map<std::string_view, TensorType>;

VulkanOperator operator_in(std::string_view id, const Tensors& tensors) {
  VulkanOperator op{std::string(field(id, "name"))};
  const std::vector<std::string_view> arguments = arguments_of(id);
  for (const std::string_view& argument : arguments) {
    std::optional<TensorType> tensor = tensor_of(argument);
    if (&argument != &arguments.back()) {
      if (tensor) op.inputs.push_back(std::move(*tensor));
      continue;
    }
    op.result = std::move(tensor);
    // A list of results has only their numbers. Their sizes are in the ids of the shaders that read them.
    const auto first = tensors.find(trim(before(field(argument, "values"), ",")));
    if (field(argument, "type") == "VALUELIST" && first != tensors.end()) op.result = first->second;
  }
  return op;
}

std::string op_of_kernel(std::string_view kernel) {
  const std::string_view word = before(kernel, "_");
  if (lists("conv conv1d conv2d", word)) return "aten.convolution.default";
  const bool is_matrix = lists("addmm linear matmul", word) || (word == "q" && contains(kernel, "_linear"));
  return is_matrix ? "aten.linear.default" : "";
}

}  // namespace

bool is_phase(std::string_view id) { return id.starts_with("ETVK_"); }
bool is_json_id(std::string_view id) { return id.starts_with('{') && contains(id, "\"dispatch_id\""); }

std::string_view kernel_of(std::string_view id) {
  if (!is_json_id(id)) return all_digits(after_last(id, "_")) ? id.substr(0, id.rfind('_')) : id;
  const std::string_view kernel = field(id, "kernel_name");
  return kernel.empty() ? trim(before(id.substr(1), ",")) : kernel;
}

bool is_transfer(std::string_view id) {
  const std::string_view kernel = kernel_of(id);
  return contains(kernel, "nchw_to_") || contains(kernel, "_to_nchw") || kernel.starts_with("Blit_");
}

ShaderOperators operators_of(BackendEvents events) {
  Tensors tensors;
  for (const BackendEvent& event : events) {
    for (const std::string_view argument : arguments_of(event.name)) {
      if (auto tensor = tensor_of(argument))
        tensors.emplace(field(argument, "value_ref"), std::move(*tensor));
    }
  }
  ShaderOperators found;
  std::string_view last_number;
  for (const BackendEvent& event : events) {
    std::optional<std::size_t>& op = found.operator_of.emplace_back();
    if (is_phase(event.name) || is_transfer(event.name)) continue;
    const bool is_json = is_json_id(event.name);
    const std::string_view number = is_json ? field(event.name, "operator_id") : after_last(event.name, "_");
    if (number.empty() || number != std::exchange(last_number, number)) {
      found.operators.push_back(is_json ? operator_in(event.name, tensors)
                                        : VulkanOperator{op_of_kernel(event.name)});
      found.positions.push_back(parse_number<std::size_t>(is_json ? field(event.name, "delegate_node_id")
                                                          : event.metadata.empty() ? number
                                                                                   : ""));
    }
    op = found.operators.size() - 1;
    if (!is_json && found.operators.back().name.empty())
      found.operators.back().name = op_of_kernel(event.name);
  }
  return found;
}

}  // namespace etinspect::vulkan
