#include "ops/sizes/xnnpack_sizes.h"

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

constexpr std::array<std::int64_t, 4> kToChannelsLast = {0, 2, 3, 1};
constexpr std::array<std::int64_t, 4> kToChannelsFirst = {0, 3, 1, 2};

/// A convolution's or a pooling's result, from an NHWC image.
KnownSizes windowed_sizes(const XnnNode& node, const Sizes& image, const Sizes& bounds) {
  // The settings start with the padding at the top, right, bottom and left. Then come a height and a width
  // for each of the window, the stride and the dilation, and at 13 a transposed convolution's extra padding.
  const Sizes& settings = node.settings;
  const bool is_transposed = node.type == "ConvTranspose2d";
  if (image.size() != 4 || bounds.size() != 4 || settings.size() < (is_transposed ? 15U : 10U))
    return std::nullopt;
  Sizes result = {image[0], 0, 0, node.type.ends_with("Pooling2d") ? image[3] : bounds[3]};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    // Average pooling has no dilation, and stores 0.
    const Window window{settings[4 + axis], settings[6 + axis], std::max<std::int64_t>(settings[8 + axis], 1),
                        settings[axis] + settings[2 + axis]};
    result[1 + axis] = is_transposed ? window.spread_over(image[1 + axis]) + settings[13 + axis]
                                     : window.places_in(image[1 + axis]);
  }
  return result;
}

KnownSizes padded_sizes(Sizes sizes, const Sizes& input_bounds, const Sizes& bounds) {
  if (sizes.size() != bounds.size()) return std::nullopt;
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] += bounds[i] - input_bounds[i];
  return sizes;
}

/// `inputs` has the real sizes of the node's inputs, and `graph` still has the bounds.
KnownSizes node_result_sizes(const XnnGraph& graph, const XnnNode& node, const std::vector<Sizes>& inputs) {
  const std::string_view type = node.type;
  const Sizes& bounds = graph.values[node.outputs.front()].shape;
  const Sizes& input_bounds = graph.values[node.inputs.front()].shape;
  const Sizes& first = inputs.front();
  const auto is_at_bounds = [&](std::uint32_t id, const Sizes& sizes) {
    return graph.values[id].shape == sizes;
  };
  if (std::ranges::equal(node.inputs, inputs, is_at_bounds)) return bounds;
  if (lists("Conv2d DepthwiseConv2d ConvTranspose2d AvgPooling2d MaxPooling2d", type))
    return windowed_sizes(node, first, bounds);
  if (type == "FullyConnected" || type == "ScaledDotProductAttention")
    return with_last_size_of(first, bounds);
  if (type == "StaticTranspose") return permuted_sizes(first, node.settings);
  if (type == "StaticReshape") return reshaped_sizes(first, node.settings, 0);
  if (type == "StaticConstantPad") return padded_sizes(first, input_bounds, bounds);
  if (type == "GlobalAvgPooling2d") return reduced_sizes(first, bounds);
  if (type == "StaticResizeBilinear2D" && first.size() == 4 && bounds.size() == 4)
    return Sizes{first[0], bounds[1], bounds[2], first[3]};
  if (type.starts_with("Concatenate") && !node.settings.empty())
    return concatenated_sizes(inputs, node.settings.front());
  if (type == "BatchMatrixMultiply" && inputs.size() == 2) return matrix_product_sizes(first, inputs[1]);
  if (type.starts_with("Static") || type == "ArgMaxPooling2d") return std::nullopt;
  // The rest work element by element.
  return inputs.size() == 2 && type != "PReLU" ? broadcast_sizes(first, inputs[1]) : first;
}

/// Whether the argument is a channels-last image. The blob then gives its shape as NHWC, and the plan as
/// NCHW.
bool is_channels_last(const XnnValue& value, const SizedArgument& argument) {
  return value.shape != argument.bounds && permuted_sizes(argument.bounds, kToChannelsLast) == value.shape;
}

KnownSizes sizes_of_input(const XnnValue& value, const SizedArgument& argument) {
  if (argument.sizes == argument.bounds) return value.shape;
  if (!argument.sizes || value.shape == argument.bounds) return argument.sizes;
  return is_channels_last(value, argument) ? permuted_sizes(*argument.sizes, kToChannelsLast) : std::nullopt;
}

}  // namespace

std::optional<XnnGraph> resized_graph(const XnnGraph& graph, std::vector<SizedArgument>& arguments) {
  std::vector<KnownSizes> sizes(graph.values.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const XnnValue& value = graph.values[i];
    if (value.argument >= arguments.size()) return std::nullopt;
    if (value.is_constant()) sizes[i] = value.shape;
    if (value.is_input && value.argument) sizes[i] = sizes_of_input(value, arguments[*value.argument]);
    if (sizes[i] && !is_within_bounds(*sizes[i], value.shape)) return std::nullopt;
  }
  for (const XnnNode& node : graph.nodes) {
    if (node.type.empty() || std::ranges::any_of(node.inputs, [&](std::uint32_t id) { return !sizes[id]; }))
      return std::nullopt;
    const KnownSizes result =
        node_result_sizes(graph, node, mapped(node.inputs, [&](std::uint32_t id) { return *sizes[id]; }));
    for (const std::uint32_t id : node.outputs) {
      if (!result || !is_within_bounds(*result, graph.values[id].shape)) return std::nullopt;
      sizes[id] = result;
    }
  }
  XnnGraph resized = graph;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (!sizes[i]) continue;
    XnnValue& value = resized.values[i];
    if (value.is_output && value.argument) {
      SizedArgument& output = arguments[*value.argument];
      if (!output.sizes)
        output.sizes =
            is_channels_last(value, output) ? permuted_sizes(*sizes[i], kToChannelsFirst) : sizes[i];
    }
    if (*sizes[i] == value.shape) continue;
    // Only packed weights have elements smaller than a byte, and weights are never resized, so this division
    // is exact.
    if (const std::uint64_t most = element_count(value.shape); most > 0)
      value.bytes = value.bytes / most * element_count(*sizes[i]);
    value.shape = *sizes[i];
  }
  return resized;
}

}  // namespace etinspect
