#include "ops/operators.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"

namespace etinspect {
namespace {

using namespace std::string_view_literals;

enum class Trait {
  kNone,
  /// The row's other names are forms of its first, as `addmm` is of `linear`.
  kSynonyms,
  /// Lowering may remove the operator, so that its node has no kernel.
  kMayVanish,
  /// A pass may add the operator after the ETRecord's graph is saved, so that its kernel has no node.
  kMayBeInserted,
  kMayVanishOrBeInserted,
};

struct Operators {
  Family family;
  /// Space-separated names, without leading or trailing underscores, `_copy` or `_dim_order`.
  std::string_view names;
  Trait trait = Trait::kNone;
};

constexpr auto kOperators = std::to_array<Operators>({
    {Family::kConvolution,
     "convolution conv conv1d conv2d conv3d conv_transpose1d conv_transpose2d depthwise_conv2d "
     "transpose_conv2d"},
    {Family::kMatrix, "linear addmm mm", Trait::kSynonyms},
    {Family::kMatrix, "bmm baddbmm matmul batch_matmul fully_connected mixed_linear mixed_mm"},
    {Family::kMatrix, "einsum int_mm scaled_mm"},
    {Family::kAttention, "scaled_dot_product_attention custom_sdpa custom_quantized_sdpa sdpa_with_kv_cache"},
    {Family::kBatchNorm,
     "batch_norm native_batch_norm native_batch_norm_legit native_batch_norm_legit_no_training"},
    {Family::kNormalization, "layer_norm native_layer_norm", Trait::kSynonyms},
    {Family::kNormalization, "native_group_norm rms_norm softmax log_softmax"},
    {Family::kPooling, "max_pool2d max_pool2d_with_indices", Trait::kSynonyms},
    {Family::kPooling, "max_pool1d max_pool3d avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool2d"},
    {Family::kMean, "mean"},
    {Family::kReduction, "sum prod var max min amax amin argmax argmin any all cumsum topk"},
    {Family::kResize, "upsample_bilinear2d upsample_nearest2d"},
    {Family::kElementwise,
     "abs add atan2 ceil clamp cos div elu eq exp floor ge gelu gt hardswish hardtanh le leaky_relu log "
     "logical_not lt masked_fill maximum minimum mul ne neg pow prelu relu rsqrt sigmoid sin sqrt sub tanh "
     "where"},
    // Cortex-M's and Vulkan's own.
    {Family::kElementwise,
     "activation apply_rotary_emb apply_rotary_emb_hf apply_rotary_emb_interleaved swiglu"},
    {Family::kBookkeeping, "prepack select_as_symint floordiv"},
    {Family::kTranspose, "permute transpose t"},
    {Family::kReshape, "view", Trait::kMayVanishOrBeInserted},
    {Family::kReshape, "squeeze unsqueeze"},
    {Family::kSlice, "select slice"},
    {Family::kCopy, "alias clone", Trait::kMayVanishOrBeInserted},
    {Family::kCopy, "detach lift_fresh", Trait::kMayVanish},
    {Family::kCopy, "copy to", Trait::kMayBeInserted},
    // Between the host and a GPU.
    {Family::kCopy, "h2d d2h", Trait::kMayBeInserted},
    {Family::kCopy, "cat stack expand repeat constant_pad_nd"},
    {Family::kGather, "embedding embedding_byte embedding_2bit embedding_4bit", Trait::kSynonyms},
    {Family::kGather, "index index_select gather"},
    {Family::kScatter, "index_put scatter slice_scatter select_scatter update_cache"},
    {Family::kFill, "empty scalar_tensor", Trait::kMayBeInserted},
    {Family::kFill, "full full_like"},
    // Each library has its own forms of these three, such as `quantize_per_tensor`. `table_entry` matches
    // them by prefix.
    {Family::kQuantize, "quantize", Trait::kMayBeInserted},
    {Family::kDequantize, "dequantize", Trait::kMayBeInserted},
    {Family::kChooseScale, "choose_qparams"},
    {Family::kBookkeeping, "sym_size assert_scalar assert_tensor_metadata", Trait::kMayVanish},
});

/// The operator's name without the marks of a private, in-place, copying or layout-aware variant: "view" for
/// `view_copy`, and "softmax" for `_softmax`.
std::string_view stem(std::string_view op) {
  op = base_op(op);
  while (op.starts_with('_')) op.remove_prefix(1);
  while (op.ends_with('_')) op.remove_suffix(1);
  for (const std::string_view suffix : {"_copy"sv, "_dim_order"sv}) {
    if (op.ends_with(suffix)) op.remove_suffix(suffix.size());
  }
  return op;
}

const Operators& table_entry(std::string_view op) {
  static constexpr Operators kUnlisted{Family::kUnknown, ""};
  static const auto rows = [] {
    constexpr std::size_t kAboutAsMany = 512;
    std::unordered_map<std::string_view, const Operators*> by_name(kAboutAsMany);
    for (const Operators& row : kOperators) {
      for (const std::string_view name : split(row.names, ' ')) by_name.emplace(name, &row);
    }
    return by_name;
  }();
  std::string_view name = stem(op);
  for (const std::string_view words : {"quantize_"sv, "dequantize_"sv, "choose_qparams_"sv}) {
    if (name.starts_with(words)) name = words.substr(0, words.size() - 1);
  }
  consume(name, "quantized_");
  const auto found = rows.find(name);
  return found == rows.end() ? kUnlisted : *found->second;
}

/// Whether `part` is a run of the words of `name`: "add" of "fused_add_relu", but not "mm" of "cummax".
bool has_words(std::string_view name, std::string_view part) {
  return contains("_" + std::string(name) + "_", "_" + std::string(part) + "_");
}

/// Kernel libraries rewrite some operators into others, such as `mean` into `avg_pool2d`. Families that can
/// be rewritten into each other form a class, which is named by one of them: kMean and kPooling both give
/// kPooling. A family that is never rewritten gives kUnknown.
Family rewrite_class_of(Family family) {
  switch (family) {
    case Family::kConvolution: return Family::kMatrix;
    case Family::kMean: return Family::kPooling;
    case Family::kSlice: return Family::kReshape;
    case Family::kMatrix:
    case Family::kPooling:
    case Family::kReshape:
    case Family::kTranspose:
    case Family::kBatchNorm:
    case Family::kFill: return family;
    default: return Family::kUnknown;
  }
}

/// The rewrite class of an operator. One that the table lacks is classed by a listed name among its words:
/// `quantized_conv_nchw` counts as `conv`.
Family rewrite_class_of(std::string_view op) {
  if (family_of(op) != Family::kUnknown) return rewrite_class_of(family_of(op));
  const auto is_in_op = [&](std::string_view name) { return has_words(op, name); };
  for (const Operators& row : kOperators) {
    if (rewrite_class_of(row.family) != Family::kUnknown &&
        std::ranges::any_of(split(row.names, ' '), is_in_op))
      return rewrite_class_of(row.family);
  }
  return Family::kUnknown;
}

}  // namespace

std::string_view base_op(std::string_view op) {
  const std::size_t dot = op.find('.');
  return dot == std::string_view::npos ? op : before(op.substr(dot + 1), ".");
}

std::string_view kernel_op(std::string_view kernel_name) {
  consume(kernel_name, "native_call_");
  return before(after_last(kernel_name, "::"), ".");
}

Family family_of(std::string_view op) { return table_entry(op).family; }

std::string_view common_name(std::string_view op) {
  const Operators& row = table_entry(op);
  return row.trait == Trait::kSynonyms ? before(row.names, " ") : base_op(op);
}

bool runs_op(std::string_view kernel_name, std::string_view op) {
  return stem(kernel_op(kernel_name)) == stem(op);
}

bool may_replace_op(std::string_view kernel_name, std::string_view op) {
  const std::string_view kernel = stem(kernel_op(kernel_name));
  const std::string_view node = stem(op);
  // A shared word is evidence only within a family, or for a name that the table lacks: `max` is no form of
  // `max_pool2d`.
  const bool words_count = family_of(kernel) == family_of(node) || family_of(kernel) == Family::kUnknown ||
                           family_of(node) == Family::kUnknown;
  if (words_count && (has_words(kernel, node) || has_words(node, kernel))) return true;
  const Family kernel_class = rewrite_class_of(kernel);
  return kernel_class != Family::kUnknown && kernel_class == rewrite_class_of(node);
}

bool is_inserted_op(std::string_view op) {
  const Trait trait = table_entry(op).trait;
  return trait == Trait::kMayBeInserted || trait == Trait::kMayVanishOrBeInserted;
}

bool makes_alias(std::string_view op) { return base_op(op) == "et_view"; }

bool may_be_inserted(std::string_view kernel_name) {
  const std::string_view op = kernel_op(kernel_name);
  return !kernel_name.starts_with("native_call_") || contains(kernel_name, "::") ||
         has_words(op, "quantized") || is_inserted_op(op);
}

bool is_primitive(std::string_view kernel_name) {
  return kernel_name.starts_with("executorch_prim::") || kernel_name.starts_with("aten::sym_");
}

bool may_slice_for_loop(std::string_view kernel_name) { return kernel_op(kernel_name) == "select_copy"; }

bool is_quantization(const Node& node) {
  const Family family = family_of(node.op);
  return family == Family::kQuantize || family == Family::kDequantize || family == Family::kChooseScale;
}

bool may_vanish(const Node& node) {
  const Trait trait = table_entry(node.op).trait;
  return trait == Trait::kMayVanish || trait == Trait::kMayVanishOrBeInserted ||
         node.op.starts_with("_operator.");
}

bool is_view(const Node& node) { return base_op(node.op) == "view_copy"; }

ValueId before_quantization(const Graph& graph, ValueId value) {
  while (const auto producer = graph.values[value].producer) {
    const Node& node = graph.nodes[*producer];
    if (!is_quantization(node) || node.inputs.empty() || node.outputs.size() != 1) break;
    value = node.inputs.front();
  }
  return value;
}

std::string short_op(std::string_view op) {
  for (const std::string_view prefix : {"aten.", "dim_order_ops.", "quantized_decomposed."})
    consume(op, prefix);
  if (op.ends_with(".default")) op.remove_suffix(std::string_view(".default").size());
  return std::string(op);
}

}  // namespace etinspect
