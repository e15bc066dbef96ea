// What is slow inside XNNPACK, from the microkernels and passes of ExecuTorch 1.6's backend.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "advice/remedies/backend_advice.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

/// The height and width of a filter that reads one channel; null for any other layer.
std::optional<std::array<std::int64_t, 2>> depthwise_filter(const Work& layer) {
  const Row& row = layer.main_row();
  if (!row.blob_nodes.empty()) {
    const XnnGraph& blob = *row.planned->delegate->xnnpack;
    const XnnNode& node = blob.nodes[row.blob_nodes.front()];
    if (node.type != "DepthwiseConv2d" || node.inputs.size() < 2) return std::nullopt;
    const Sizes& filter = blob.values[node.inputs[1]].shape;
    return filter.size() == 4 ? std::optional(std::array{filter[1], filter[2]}) : std::nullopt;
  }
  if (row.location.graph == nullptr || row.location.nodes.empty()) return std::nullopt;
  const Node& node = *row.location.nodes.front();
  const std::span<const double> groups = node.scalar("groups");
  if (family_of(node.op) != Family::kConvolution || node.inputs.size() < 2 || groups.empty() || groups[0] < 2)
    return std::nullopt;
  const Sizes filter = row.location.graph->values[node.inputs[1]].type.value_or(TensorType()).fixed_sizes();
  if (filter.size() < 3 || filter[1] != 1) return std::nullopt;
  return std::array{filter[2], filter.size() > 3 ? filter[3] : 1};
}

std::optional<Diagnosis> for_slow_xnnpack_layer(const Piece& layer) {
  constexpr std::int64_t kMostTaps = 25;
  const auto filter = depthwise_filter(*layer.work);
  if (!filter || !contains(layer.name, "IGEMM")) return std::nullopt;
  const auto [height, width] = *filter;
  if (static_cast<double>(height) * static_cast<double>(width) <= kMostTaps) return std::nullopt;
  // The remedy's lines cut a filter into whole rows.
  return Diagnosis{
      fmt::format("The filters are depthwise, such as {}×{}. XNNPACK's depthwise kernels go up to 25 "
                  "taps, so it ran its general one.",
                  height, width),
      width > 1 && width <= kMostTaps ? RemedyId::kDepthwiseBands : RemedyId::kTryUsualShapes};
}

/// XNNPACK runs a 1-D convolution as a 2-D one, on a view of its input.
bool is_one_dimensional(const Dataflow& flow, const Step& convolution) {
  const Dataflow::Tensor* image = &flow.input(convolution);
  // In a blob the view, a transpose and a conversion come between.
  for (int i = 0; i < 3 && convolution.blob_node && image->shape.size() == 4 && image->producer; ++i) {
    const Step& last = *flow.producer(*image);
    if (!rearranges(last) && last.family != Family::kQuantize) break;
    image = &flow.input(last);
  }
  const Sizes& sizes = flow.input(convolution).shape;
  return image->shape.size() == 3 && (sizes.size() != 4 || sizes[1] == 1 || sizes[2] == 1);
}

/// Whether it reorders an image that the application passed in or gets back.
bool is_at_an_end(const Dataflow& flow, const Step& transpose) {
  const Dataflow::Tensor* from = &flow.input(transpose);
  if (const Step* last = flow.producer(*from); last != nullptr && last->family == Family::kQuantize)
    from = &flow.input(*last);
  return from->origin == Dataflow::Tensor::Origin::kInput || flow.output(transpose).is_result;
}

Diagnosis for_xnnpack_transposes(const Subject& subject, const Pieces& changes) {
  const Dataflow* flow = subject.flow;
  if (flow == nullptr) return {"", RemedyId::kTryOneLayout};
  const Pieces convolutions = filtered(subject.layers, [](const Piece* layer) {
    return !layer->is_kernel && layer->step != nullptr && layer->step->family == Family::kConvolution;
  });
  const auto is_flat = [&](const Piece* layer) { return is_one_dimensional(*flow, *layer->step); };
  if (!convolutions.empty() && std::ranges::all_of(convolutions, is_flat))
    return {"It transposes around each 1-D convolution, since three dimensions cannot be channels-last.",
            RemedyId::kConv1dAsConv2d};
  if (subject.are_mostly(changes, [&](const Step& change) { return is_at_an_end(*flow, change); }))
    return {"It convolves with the channels last, and the method's images have them first.",
            RemedyId::kChannelsLast};
  return {"It convolves with the channels last, and goes back at each reshape and at each partition's end.",
          RemedyId::kTryOneLayout};
}

Family xnnpack_family_by_name(std::string_view event) {
  return event.starts_with("Transpose") ? Family::kTranspose
         : event.starts_with("Convert") ? Family::kQuantize
                                        : Family::kUnknown;
}

}  // namespace

extern const BackendAdvice kXnnpackAdvice{
    .backend = kXnnpackId,
    .how_to_ask = RemedyId::kTryXnnpackLog,
    .for_refused = why_xnnpack_refuses,
    .for_slow_layer = for_slow_xnnpack_layer,
    .for_layout_changes = for_xnnpack_transposes,
    .family_by_name = xnnpack_family_by_name,
};

}  // namespace etinspect::advice
