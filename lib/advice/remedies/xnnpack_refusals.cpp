// Why XNNPACK's partitioner leaves a node out, from ExecuTorch 1.6's backends/xnnpack/partition. Each check
// looks at one cause, and says nothing unless the files show that cause.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "advice/remedies/backend_advice.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

using Refusal = std::optional<Diagnosis>;

bool has_rule(std::string_view op) {
  static const std::vector<std::string_view> kOps = split(
      "_clone_dim_order _native_batch_norm_legit_no_training _softmax _to_dim_order_copy abs add addmm "
      "avg_pool2d bmm cat ceil clamp clone constant_pad_nd convolution cos div elu exp floor gelu hardswish "
      "hardtanh leaky_relu linear log max max_pool2d max_pool2d_with_indices maximum mean minimum mm mul neg "
      "permute_copy pow prelu relu rsqrt sigmoid sin slice_copy sqrt sub tanh unsqueeze_copy "
      "upsample_bilinear2d view_copy",
      ' ');
  return std::ranges::count(kOps, op) > 0;
}

Diagnosis takes(std::string_view what, RemedyId remedy) {
  return {fmt::format("XNNPACK's partitioner takes {}.", what), remedy};
}

Diagnosis lacks_rule(const Piece& kernel, RemedyId remedy) {
  return {fmt::format("XNNPACK's partitioner has no rule for {}.", kernel.op), remedy};
}

DType result_dtype(const Piece& kernel) {
  return kernel.location->type != nullptr ? kernel.location->type->dtype : DType::kUnknown;
}

bool lacks_bf16(const Piece& kernel) {
  return kernel.family == Family::kConvolution || kernel.family == Family::kPooling ||
         kernel.family == Family::kMean || kernel.family == Family::kResize || kernel.op == "_softmax";
}

Refusal refusal_of_bf16(const Subject& subject, const Piece& kernel) {
  if (lacks_bf16(kernel))
    return Diagnosis{
        fmt::format("XNNPACK has no bfloat16 {}, whatever the partitioner's options.", kernel.op),
        RemedyId::kFloat32};
  if (subject.bf16.is_delegated) return std::nullopt;
  // enable_bf16 would leave those behind, and float32 serves them all.
  return takes("no bfloat16 tensors by default",
               subject.bf16.has_convolution ? RemedyId::kFloat32 : RemedyId::kEnableBf16);
}

Refusal refusal_of_dtype(const Subject& subject, const Piece& kernel) {
  const DType dtype = result_dtype(kernel);
  if (!has_rule(kernel.op)) return std::nullopt;
  if (dtype == DType::kFloat64) return takes("no float64 tensors", RemedyId::kFloat32);
  if (dtype == DType::kBfloat16) return refusal_of_bf16(subject, kernel);
  if (dtype == DType::kFloat16 && kernel.op == "gelu") return takes("no float16 gelu", RemedyId::kTryFloat32);
  if (dtype == DType::kInt64 || dtype == DType::kInt32 || dtype == DType::kBool)
    return takes(fmt::format("no {} tensors", info(dtype).name), RemedyId::kTryOtherOperators);
  if (kernel.op == "_to_dim_order_copy" && kernel.step != nullptr &&
      subject.flow->input(*kernel.step).dtype != dtype)
    return takes("no conversions between types", RemedyId::kTryOtherOperators);
  return std::nullopt;
}

Refusal refusal_of_release(const Subject& subject, const Piece& kernel) {
  constexpr auto kFirstRules =
      std::to_array<std::pair<Release, std::string_view>>({{{0, 6}, "rsqrt"},
                                                           {{0, 7}, "exp gelu log tanh"},
                                                           {{1, 1}, "sin cos _clone_dim_order"},
                                                           {{1, 3}, "view_copy unsqueeze_copy"},
                                                           {{1, 6}, "elu"}});
  const std::optional<Release>& release = subject.asked.release;
  for (const auto& [since, ops] : kFirstRules) {
    if (release && *release < since && lists(ops, kernel.op))
      return Diagnosis{
          fmt::format("The recording ran on ExecuTorch {}, and XNNPACK's partitioner has a rule for "
                      "{} in {}.",
                      release->text(), kernel.op, since.text()),
          RemedyId::kTryUpgrade};
  }
  return std::nullopt;
}

Refusal refusal_of_product(const Dataflow& flow, const Step& step) {
  constexpr std::size_t kRankOfVolumes = 5;
  if (step.op == "convolution" && flow.output(step).shape.size() == kRankOfVolumes)
    return takes("no 3-D convolutions", std::ranges::count(flow.numbers(step, "transposed", 6), 1) > 0
                                            ? RemedyId::kTryOtherOperators
                                            : RemedyId::kConv3dAsPlanes);
  if (flow.has_computed_weight(step))
    return takes("a layer only if its weight is stored, and this one is computed from constants",
                 RemedyId::kFoldConstants);
  const Dataflow::Tensor& weight = flow.source_of(flow.weight_of(step));
  const Step* maker = flow.producer(weight);
  if (step.op == "bmm" || weight.is_constant || (maker != nullptr && is_conversion(maker->family)))
    return std::nullopt;
  if (step.op == "convolution")
    return takes("a convolution only with a stored weight", RemedyId::kTryOtherOperators);
  return takes(fmt::format("{} only with a stored weight, and here both operands vary", step.op),
               RemedyId::kTryBatchedProduct);
}

/// Whether the result of `step` reaches a batched product through nothing but copies, views and scaling.
bool feeds_product(const Dataflow& flow, const Step& step) {
  constexpr int kMostSteps = 8;
  const Step* at = &step;
  for (int i = 0; i < kMostSteps && !flow.output(*at).users.empty(); ++i) {
    at = &flow.steps[flow.output(*at).users.back()];
    if (at->op == "bmm" || at->family == Family::kAttention) return true;
    if (!rearranges(*at) && at->family != Family::kCopy && at->op != "mul") break;
  }
  return false;
}

Refusal refusal_of_expand(const Dataflow& flow, const Step& step) {
  const Sizes& from = flow.input(step).shape;
  const Sizes& to = flow.output(step).shape;
  if (from == to)
    return Diagnosis{
        "These expands change no shape. A batched matmul leaves them, and XNNPACK's partitioner has "
        "no rule for them.",
        RemedyId::kRemoveIdleExpands};
  // Keys of [batch, key heads, 1, length, size] or [batch, 1, length, size] grow along the heads.
  const std::size_t rank = to.size();
  const bool repeats_heads = rank >= 4 && from.size() == rank && from[rank - 3] != to[rank - 3];
  if (repeats_heads && feeds_product(flow, step))
    return Diagnosis{
        fmt::format("These expands copy each head of the keys and values {} times, once for each "
                    "query head that shares it.",
                    to[rank - 3]),
        RemedyId::kGroupQueries};
  return Diagnosis{"XNNPACK's partitioner has no rule for expand_copy.",
                   feeds_product(flow, step) ? RemedyId::kTryOtherOperators : RemedyId::kTryBroadcasting};
}

/// The axes in an argument, from 0 and in order.
std::vector<double> axes_in(const Dataflow& flow, const Step& step) {
  std::vector<double> axes = flow.numbers(step, "dim", 1);
  for (double& axis : axes) axis += axis < 0 ? static_cast<double>(flow.input(step).shape.size()) : 0;
  std::ranges::sort(axes);
  return axes;
}

bool is_over_last_axis(const Dataflow& flow, const Step& step) {
  return axes_in(flow, step) == std::vector{static_cast<double>(flow.input(step).shape.size()) - 1};
}

Refusal refusal_of_mean(const Dataflow& flow, const Step& step) {
  const bool is_of_image = flow.input(step).shape.size() == 4 && axes_in(flow, step) == std::vector{2.0, 3.0};
  if (is_of_image && flow.output(step).shape.size() == 4) return std::nullopt;
  return takes("a mean only over the last two of four dimensions, with keepdim=True",
               is_of_image                     ? RemedyId::kMeanKeepdim
               : is_over_last_axis(flow, step) ? RemedyId::kMeanOfLastAxis
                                               : RemedyId::kTryOtherOperators);
}

Refusal refusal_of_pooling(const Dataflow& flow, const Step& step) {
  const auto has = [&](std::string_view name, std::size_t position, double value) {
    return std::ranges::count(flow.numbers(step, name, position), value) > 0;
  };
  if (step.op == "_adaptive_avg_pool2d") {
    const Sizes& from = flow.input(step).shape;
    const Sizes& to = flow.output(step).shape;
    const bool divides =
        !flow.input(step).is_dynamic &&
        std::ranges::equal(from, to, [](auto whole, auto part) { return part > 0 && whole % part == 0; });
    return takes("adaptive pooling only to 1×1",
                 divides ? RemedyId::kFixedPooling : RemedyId::kTryOtherOperators);
  }
  if (step.op != "avg_pool2d") {
    const std::vector<double> size = flow.numbers(step, "kernel_size", 1);
    const std::vector<double> stride = flow.numbers(step, "stride", 2);
    if (size.empty() || stride.empty() || (stride.front() <= size.front() && stride.back() <= size.back()))
      return std::nullopt;
    return takes("no pooling whose stride exceeds its window", RemedyId::kTryOtherOperators);
  }
  if (has("ceil_mode", 4, 1)) return takes("no average pooling with ceil_mode", RemedyId::kTryOtherOperators);
  if (sum_of(flow.numbers(step, "padding", 3)) > 0 && !has("count_include_pad", 5, 0))
    return takes("no padding that counts in an average", RemedyId::kPadBeforePooling);
  return std::nullopt;
}

Refusal refusal_of_arguments(const Subject& subject, const Piece& kernel) {
  if (kernel.step == nullptr) return std::nullopt;
  const Dataflow& flow = *subject.flow;
  const Step& step = *kernel.step;
  const std::string_view op = kernel.op;
  if (is_portable_product(kernel)) return refusal_of_product(flow, step);
  if (op == "expand_copy") return refusal_of_expand(flow, step);
  if (op == "mean") return refusal_of_mean(flow, step);
  if (kernel.family == Family::kPooling && contains(op, "2d")) return refusal_of_pooling(flow, step);
  if (op == "_softmax" && !is_over_last_axis(flow, step))
    return takes("a softmax only over the last axis", RemedyId::kSoftmaxOfLastAxis);
  if (op == "pow") {
    const std::vector<double> exponent = flow.numbers(step, "exponent", 1);
    const bool is_small = exponent.size() == 1 && (exponent[0] == 2 || exponent[0] == 3 || exponent[0] == 4);
    return takes("a power only if its exponent is the integer 2",
                 is_small ? RemedyId::kPowerAsProducts : RemedyId::kTryOtherOperators);
  }
  if (op == "slice_copy" && sum_of(flow.numbers(step, "step", 4)) > 1)
    return takes("no slice with a step", RemedyId::kTryOtherOperators);
  if (op == "slice_copy" && (flow.input(step).is_dynamic || flow.output(step).is_dynamic))
    return takes("no slice of a dynamic size", RemedyId::kTrySlices);
  if (op == "constant_pad_nd" &&
      std::ranges::any_of(flow.numbers(step, "pad", 1), [](double pad) { return pad < 0; }))
    return takes("no negative padding", RemedyId::kTrySlices);
  const std::vector<double> alpha =
      op == "add" || op == "sub" ? flow.numbers(step, "alpha", 2) : std::vector{1.0};
  if (!alpha.empty() && alpha.front() != 1)
    return takes("no sum with an alpha", RemedyId::kTryOtherOperators);
  return std::nullopt;
}

Refusal refusal_of_operator(const Subject& /*subject*/, const Piece& kernel) {
  const std::string_view op = kernel.op;
  const std::string_view original = kernel.original_op();
  if (lists("mish softplus", original))
    return Diagnosis{"XNNPACK's partitioner has no rule for some of its parts.", RemedyId::kSoftplusFromExp};
  if (contains(kernel.name, ".Scalar") && has_rule(op))
    return takes(fmt::format("{} of tensors, not of a scalar", op),
                 op == "mul" ? RemedyId::kScalarsAsTensors : RemedyId::kTryOtherOperators);
  if (op == "unsqueeze_copy") return takes("unsqueeze only at the last axis", RemedyId::kTryViews);
  // An operator that it takes whole, such as `hardswish`, is decomposed only once it was refused.
  if (has_rule(op) || has_rule(original)) return std::nullopt;
  // In a model that is not training, only instance norm uses the batch's own statistics.
  if (op == "_native_batch_norm_legit" && kernel.location->type != nullptr &&
      kernel.location->type->shape.size() == 4 && !original.starts_with("batch_norm"))
    return lacks_rule(kernel, RemedyId::kInstanceNormFromMeans);
  if (op == "squeeze_copy") return lacks_rule(kernel, RemedyId::kTryViews);
  if (lists("split_copy split_with_sizes_copy select_copy", op))
    return lacks_rule(kernel, RemedyId::kTrySlices);
  if (op == "upsample_nearest2d") return lacks_rule(kernel, RemedyId::kTryBilinear);
  if (original == "pad" || op.starts_with("reflection_pad") || op.starts_with("replication_pad"))
    return lacks_rule(kernel, RemedyId::kTryZeroPadding);
  if (op == "expand_copy")
    return Diagnosis{
        "XNNPACK's partitioner has no rule for expand_copy. The remedy depends on its shapes, which "
        "the .pte has."};
  // Those of ExecuTorch 1.6's kernels/optimized that XNNPACK does not take.
  const bool is_optimized =
      lists("_fft_c2r _fft_r2c _log_softmax grid_sampler_2d le native_layer_norm sum where", op);
  return lacks_rule(kernel, is_optimized ? RemedyId::kTryOptimizedKernels : RemedyId::kTryOtherOperators);
}

}  // namespace

std::optional<Diagnosis> why_xnnpack_refuses(const Subject& subject, const Piece& kernel) {
  for (const auto check : {refusal_of_dtype, refusal_of_release, refusal_of_arguments, refusal_of_operator}) {
    if (Refusal refusal = check(subject, kernel)) return refusal;
  }
  return std::nullopt;
}

}  // namespace etinspect::advice
