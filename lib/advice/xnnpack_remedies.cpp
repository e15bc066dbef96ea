// From ExecuTorch 1.6's backends/xnnpack/partition, and the microkernels of the XNNPACK that it links.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "advice/remedies.h"
#include "advice/subject.h"
#include "base/text.h"

namespace etinspect::advice {
namespace xnnpack {
namespace {

constexpr std::string_view kOpsWithARule =
    "_clone_dim_order _native_batch_norm_legit_no_training _softmax _to_dim_order_copy abs add addmm "
    "avg_pool2d bmm cat ceil clamp clone constant_pad_nd convolution cos div elu exp floor gelu hardswish "
    "hardtanh leaky_relu linear log max max_pool2d max_pool2d_with_indices maximum mean minimum mm mul neg "
    "permute_copy pow prelu relu rsqrt sigmoid silu sin slice_copy sqrt sub tanh unsqueeze_copy "
    "upsample_bilinear2d view_copy";

bool has_rule(std::string_view op) {
  static const std::vector<std::string_view> kOps = split(kOpsWithARule, ' ');
  return std::ranges::count(kOps, op) > 0;
}

/// What keeps an operator out even though there is a rule for it.
std::optional<Remedy> for_refused_type(const Work& kernel) {
  const TensorType* type = kernel.location().type;
  if (type == nullptr) return std::nullopt;
  constexpr std::size_t kRankOfVolumes = 5;
  if (op_of_kernel(kernel) == "convolution" && type->shape.size() == kRankOfVolumes)
    return Remedy{"XNNPACK's partitioner takes no 3-D convolutions.",
                  "Write it as a sum of 2-D convolutions, one for each plane of the filter, or use a backend "
                  "that takes it."};
  if (type->dtype == DType::kFloat64)
    return Remedy{"XNNPACK's partitioner takes no float64 tensors.",
                  "Export it in float32, with model.float(), and lower that."};
  if (type->dtype == DType::kBfloat16 && is_portable_product(kernel))
    return Remedy{"By default XNNPACK's partitioner takes no bfloat16 tensors.",
                  "Lower it with XnnpackPartitioner(enable_bf16=True), or export it in float32."};
  return std::nullopt;
}

/// True too if there is no record to say.
bool may_average_an_image(const Work& mean) {
  const std::vector<const Node*>& nodes = mean.location().nodes;
  if (nodes.empty()) return true;
  const std::span<const double> axes = nodes.front()->scalar("dim");
  return axes.size() == 2 &&
         std::ranges::all_of(axes, [](double axis) { return axis >= 2 || axis == -1 || axis == -2; });
}

std::optional<Remedy> for_refused(const Work& kernel) {
  const std::string_view op = op_of_kernel(kernel);
  if (std::optional<Remedy> by_type = has_rule(op) ? for_refused_type(kernel) : std::nullopt) return by_type;
  // An operator that it takes whole, such as `hardswish`, is decomposed only once it was refused.
  if (op != original_op_of(kernel) && has_rule(original_op_of(kernel))) return std::nullopt;
  if (op == "expand_copy")
    return Remedy{
        "XNNPACK's partitioner has no rule for expand_copy, which a matmul leaves even where it changes no "
        "shape.",
        "Lower with transform_passes=get_transform_passes(), from executorch.backends.xnnpack.utils.configs, "
        "which removes those."};
  if (!has_rule(op)) return Remedy{fmt::format("XNNPACK's partitioner has no rule for {}.", op)};
  if (contains(kernel.main_row().event->name, ".Scalar"))
    return Remedy{fmt::format("XNNPACK's partitioner takes {} of tensors, not of a scalar.", op)};
  const TensorType* type = kernel.location().type;
  constexpr std::array kRefusedTypes = {DType::kInt64, DType::kInt32, DType::kBool};
  if (type != nullptr && std::ranges::count(kRefusedTypes, type->dtype) > 0)
    return Remedy{fmt::format("XNNPACK's partitioner takes no {} tensors.", info(type->dtype).name)};
  if (op == "mean")
    return Remedy{
        "XNNPACK's partitioner takes a mean only over the last two of four dimensions, with keepdim=True.",
        may_average_an_image(kernel)
            ? "Write it in that form, as x.mean((2, 3), keepdim=True).flatten(1) for an image."
            : ""};
  return std::nullopt;
}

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

std::optional<Remedy> for_slow_layer(const Work& layer) {
  constexpr double kMostTaps = 25;
  const auto filter = depthwise_filter(layer);
  if (!filter || static_cast<double>((*filter)[0]) * static_cast<double>((*filter)[1]) <= kMostTaps ||
      !contains(layer.main_row().event->name, "IGEMM"))
    return std::nullopt;
  return Remedy{
      fmt::format(
          "The filters are depthwise, such as {}×{}. XNNPACK's depthwise kernels go up to 25 taps, so it ran "
          "its general one.",
          (*filter)[0], (*filter)[1]),
      "Write each as a sum of depthwise convolutions of at most 25 taps, such as a 7×7 as bands of 3, 3 and "
      "1 rows. That needs no retraining."};
}

Family family_by_name(std::string_view event) {
  return event.starts_with("Transpose") ? Family::kTranspose
         : event.starts_with("Convert") ? Family::kQuantize
                                        : Family::kUnknown;
}

}  // namespace
}  // namespace xnnpack

extern const Remedies kXnnpackRemedies{
    .backend = "XnnpackBackend",
    .how_to_ask =
        "export after logging.getLogger(\"executorch.backends.xnnpack.partition\").setLevel(logging.DEBUG)",
    .for_refused = xnnpack::for_refused,
    .for_slow_layer = xnnpack::for_slow_layer,
    .family_by_name = xnnpack::family_by_name,
    .for_layout_changes =
        "XNNPACK convolves with the channels last. Export and run with images in that order, "
        "x.to(memory_format=torch.channels_last), and keep permutes and undelegated operators from between "
        "the convolutions.",
};

}  // namespace etinspect::advice
