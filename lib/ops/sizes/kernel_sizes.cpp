#include "ops/sizes/kernel_sizes.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// A kernel's arguments, by their positions in its signature. Each reader gives null for what is not known.
class KernelArguments {
 public:
  KernelArguments(const Plan& plan, const Instruction& kernel, const Sizes& result_bounds,
                  const KnownDistances& distances)
      : bounds(result_bounds), plan_(plan), kernel_(kernel), distances_(distances) {}

  [[nodiscard]] std::optional<std::int64_t> distance(std::size_t from, std::size_t to) const {
    if (std::max(from, to) >= kernel_.arguments.size()) return std::nullopt;
    const auto found = distances_.find({kernel_.arguments[from], kernel_.arguments[to]});
    return found == distances_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] KnownSizes tensor(std::size_t position) const {
    return sizes_in(std::get_if<TensorSlot>(slot(position)));
  }

  [[nodiscard]] std::optional<std::int64_t> integer(std::size_t position) const {
    return integer_in(slot(position));
  }

  /// For an optional argument, which is `otherwise` if it is None.
  [[nodiscard]] std::optional<std::int64_t> integer_or(std::size_t position, std::int64_t otherwise) const {
    return std::get_if<std::monostate>(slot(position)) != nullptr ? otherwise : integer(position);
  }

  [[nodiscard]] bool flag(std::size_t position) const {
    const bool* value = std::get_if<bool>(slot(position));
    return value != nullptr && *value;
  }

  /// One integer counts as a list of one.
  [[nodiscard]] KnownSizes integers(std::size_t position) const {
    if (const auto one = integer(position)) return Sizes{*one};
    return each_in_list<std::int64_t>(position, integer_in);
  }

  [[nodiscard]] std::optional<std::vector<Sizes>> tensors(std::size_t position) const {
    return each_in_list<Sizes>(position,
                               [](const Slot* item) { return sizes_in(std::get_if<TensorSlot>(item)); });
  }

  /// The shape of all the kernel's input tensors, broadcast together.
  [[nodiscard]] KnownSizes broadcast() const {
    KnownSizes result = Sizes();
    for (const SlotId id : plan_.tensors_of_kernel(kernel_).read) {
      const KnownSizes sizes = sizes_in(plan_.tensor(id));
      result = result && sizes ? broadcast_sizes(*result, *sizes) : std::nullopt;
    }
    return result;
  }

  [[nodiscard]] std::string_view op() const { return kernel_.op; }

  /// The upper bounds of the result whose shape is being computed.
  const Sizes& bounds;

 private:
  [[nodiscard]] const Slot* slot(std::size_t position) const {
    return position < kernel_.arguments.size() ? &plan_.values[kernel_.arguments[position]] : nullptr;
  }

  static KnownSizes sizes_in(const TensorSlot* tensor) {
    if (tensor == nullptr || tensor->is_dynamic) return std::nullopt;
    return tensor->type.fixed_sizes();
  }

  /// An integer argument, clamped so that arithmetic on it cannot overflow. A slice's end is often INT64_MAX,
  /// and `kLargestSize` means the same there.
  static std::optional<std::int64_t> integer_in(const Slot* value) {
    const auto* integer = std::get_if<std::int64_t>(value);
    return integer != nullptr ? std::optional(std::clamp(*integer, -kLargestSize, kLargestSize))
                              : std::nullopt;
  }

  template <typename Item, typename Read>
  [[nodiscard]] std::optional<std::vector<Item>> each_in_list(std::size_t position, Read read) const {
    const auto* list = std::get_if<std::vector<SlotId>>(slot(position));
    if (list == nullptr) return std::nullopt;
    std::vector<Item> items;
    for (const SlotId id : *list) {
      std::optional<Item> item = read(&plan_.values[id]);
      if (!item) return std::nullopt;
      items.push_back(std::move(*item));
    }
    return items;
  }

  const Plan& plan_;
  const Instruction& kernel_;
  const KnownDistances& distances_;
};

// A rule computes a result's shape from `first`, the shape of the kernel's first argument. The comment on a
// rule lists the kernel's arguments in order, as far as the rule reads them.
using SizeRule = KnownSizes (*)(const Sizes& first, const KernelArguments& call);

std::optional<std::size_t> axis_at(const KernelArguments& call, std::size_t position, std::size_t rank) {
  const std::optional<std::int64_t> axis = call.integer(position);
  return axis ? axis_in(*axis, rank) : std::nullopt;
}

/// The stride, padding or other window setting for one axis. A list of one value applies to every axis, and
/// an empty list gives `otherwise`.
std::int64_t setting_for(const Sizes& settings, std::size_t axis, std::int64_t otherwise) {
  return settings.empty() ? otherwise : settings[std::min(axis, settings.size() - 1)];
}

KnownSizes same_as_first(const Sizes& first, const KernelArguments& /*call*/) { return first; }

/// A normalization's mean and variance, and a token's scale, have 1 for the axes that they summarize.
KnownSizes first_or_its_summary(const Sizes& first, const KernelArguments& call) {
  return reduced_sizes(first, call.bounds);
}

KnownSizes linear_result(const Sizes& first, const KernelArguments& call) {
  return with_last_size_of(first, call.bounds);
}

/// (self, axes)
KnownSizes reduction_result(const Sizes& first, const KernelArguments& call) {
  if (first.size() == call.bounds.size()) return reduced_sizes(first, call.bounds);
  const KnownSizes axes = call.integers(1);
  if (!axes) return std::nullopt;
  Sizes result;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (std::ranges::none_of(*axes, [&](std::int64_t axis) { return axis_in(axis, first.size()) == i; }))
      result.push_back(first[i]);
  }
  return result;
}

/// (self, axes). An axis that is longer than 1 stays.
KnownSizes squeeze_result(const Sizes& first, const KernelArguments& call) {
  if (first.size() == call.bounds.size()) return first;
  return reduction_result(first, call);
}

/// (self, axis)
KnownSizes unsqueeze_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  const auto axis = axis_at(call, 1, shape.size() + 1);
  if (!axis) return std::nullopt;
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(*axis), 1);
  return shape;
}

/// (self, sizes)
KnownSizes view_result(const Sizes& first, const KernelArguments& call) {
  const KnownSizes wanted = call.integers(1);
  return wanted ? reshaped_sizes(first, *wanted, -1) : std::nullopt;
}

/// (self, sizes) for `expand`, where -1 keeps a size, and (self, factors) for `repeat`.
KnownSizes expand_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  KnownSizes result = call.integers(1);
  if (!result || result->size() < shape.size()) return std::nullopt;
  shape.insert(shape.begin(), result->size() - shape.size(), 1);
  const bool repeats = base_op(call.op()) == "repeat";
  for (std::size_t i = 0; i < shape.size(); ++i) {
    std::int64_t& size = (*result)[i];
    size = repeats ? size * shape[i] : size == -1 ? shape[i] : size;
  }
  return result;
}

/// (self, order)
KnownSizes permute_result(const Sizes& first, const KernelArguments& call) {
  const KnownSizes order = call.integers(1);
  return order ? permuted_sizes(first, *order) : std::nullopt;
}

/// (self, axis, axis)
KnownSizes transpose_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  const auto one = axis_at(call, 1, shape.size());
  const auto other = axis_at(call, 2, shape.size());
  if (!one || !other) return std::nullopt;
  std::swap(shape[*one], shape[*other]);
  return shape;
}

/// (self, axis, start, end, step)
KnownSizes slice_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  const auto axis = axis_at(call, 1, shape.size());
  const auto start = call.integer_or(2, 0);
  const auto end = call.integer_or(3, kLargestSize);
  const auto step = call.integer(4);
  const auto length = call.distance(2, 3);
  if (!axis || !step || *step < 1 || !((start && end) || length)) return std::nullopt;
  std::int64_t& size = shape[*axis];
  const auto place = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size);
  };
  const std::int64_t span = start && end ? place(*end) - place(*start) : *length;
  size = (std::max<std::int64_t>(span, 0) + *step - 1) / *step;
  return shape;
}

/// (self, lengths, axis). Along `axis`, a piece is as long as its upper bound if that bound is one of
/// `lengths`. Otherwise its length varies, and the shape stays unknown.
KnownSizes split_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  const KnownSizes lengths = call.integers(1);
  const auto axis = axis_at(call, 2, shape.size());
  if (!lengths || !axis || shape.size() != call.bounds.size()) return std::nullopt;
  const std::int64_t bound = call.bounds[*axis];
  const bool are_whole = lengths->size() > 1 || (bound > 0 && shape[*axis] % bound == 0);
  if (!are_whole || std::ranges::count(*lengths, bound) == 0) return std::nullopt;
  shape[*axis] = bound;
  return shape;
}

/// (self, axis, indices)
KnownSizes index_select_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  const auto axis = axis_at(call, 1, shape.size());
  const KnownSizes indices = call.tensor(2);
  if (!axis || !indices || indices->size() > 1) return std::nullopt;
  shape[*axis] = indices->empty() ? 1 : indices->front();
  return shape;
}

/// (self, paddings), two for each axis from the last.
KnownSizes pad_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  const KnownSizes paddings = call.integers(1);
  if (!paddings || paddings->size() > 2 * shape.size()) return std::nullopt;
  for (std::size_t i = 0; i < paddings->size(); ++i) shape[shape.size() - 1 - i / 2] += (*paddings)[i];
  return shape;
}

/// (input, weight, bias, stride, padding, dilation, transposed, extra padding)
KnownSizes convolution_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  const KnownSizes weight = call.tensor(1);
  const KnownSizes strides = call.integers(3);
  const KnownSizes paddings = call.integers(4);
  const KnownSizes dilations = call.integers(5);
  const KnownSizes extra = call.integers(7);
  if (!weight || !strides || !paddings || !dilations || !extra || shape.size() < 3 ||
      weight->size() != shape.size() || call.bounds.size() != shape.size())
    return std::nullopt;
  shape[1] = call.bounds[1];
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) {
    const Window window{(*weight)[axis + 2], setting_for(*strides, axis, 1), setting_for(*dilations, axis, 1),
                        2 * setting_for(*paddings, axis, 0)};
    std::int64_t& size = shape[axis + 2];
    size = call.flag(6) ? window.spread_over(size) + setting_for(*extra, axis, 0) : window.places_in(size);
  }
  return shape;
}

/// (self, window, stride, padding, dilation, rounds up). Average pooling has no dilation.
KnownSizes pooling_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  const bool is_average = base_op(call.op()) == "avg_pool2d";
  const KnownSizes sizes = call.integers(1);
  const KnownSizes strides = call.integers(2);
  const KnownSizes paddings = call.integers(3);
  const KnownSizes dilations = is_average ? Sizes() : call.integers(4);
  if (!sizes || !strides || !paddings || !dilations || shape.size() < 2) return std::nullopt;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::int64_t width = setting_for(*sizes, axis, 1);
    const std::int64_t padding = setting_for(*paddings, axis, 0);
    const Window window{width, setting_for(*strides, axis, width), setting_for(*dilations, axis, 1),
                        2 * padding};
    std::int64_t& size = shape[shape.size() - 2 + axis];
    const bool rounds_up = call.flag(is_average ? 4 : 5);
    std::int64_t places = window.places_in(size + (rounds_up ? window.stride - 1 : 0));
    // The last window must start inside the image or its leading padding.
    if (rounds_up && places > 0 && (places - 1) * window.stride >= size + padding) --places;
    size = places;
  }
  return shape;
}

/// (self, height and width)
KnownSizes resize_result(const Sizes& operand, const KernelArguments& call) {
  Sizes shape = operand;
  const KnownSizes wanted = call.integers(1);
  if (!wanted || wanted->size() != 2 || shape.size() < 2) return std::nullopt;
  std::ranges::copy(*wanted, shape.end() - 2);
  return shape;
}

const std::map<std::string_view, SizeRule>& rules_by_name() {
  static const std::map<std::string_view, SizeRule> rules = [] {
    const std::vector<std::pair<std::string_view, SizeRule>> listed = {
        {"alias clone detach lift_fresh to to_dim_order clone_dim_order copy prelu cumsum flip roll tril "
         "triu full_like "
         "zeros_like ones_like empty_like fill index_put scatter scatter_add slice_scatter select_scatter "
         "softmax "
         "log_softmax rms_norm custom_sdpa custom_quantized_sdpa sdpa_with_kv_cache",
         same_as_first},
        {"linear mixed_linear", linear_result},
        {"select", reduction_result},
        {"squeeze", squeeze_result},
        {"unsqueeze", unsqueeze_result},
        {"view et_view unsafe_view reshape", view_result},
        {"expand repeat", expand_result},
        {"permute", permute_result},
        {"transpose", transpose_result},
        {"slice", slice_result},
        {"split split_with_sizes", split_result},
        {"index_select", index_select_result},
        {"constant_pad_nd reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d", pad_result},
        {"convolution", convolution_result},
        {"avg_pool2d max_pool2d max_pool2d_with_indices", pooling_result},
        {"adaptive_avg_pool2d upsample_bilinear2d upsample_nearest2d", resize_result}};
    std::map<std::string_view, SizeRule> by_name;
    for (const auto& [names, rule] : listed) {
      for (const std::string_view name : split(names, ' ')) by_name.emplace(name, rule);
    }
    return by_name;
  }();
  return rules;
}

/// "slice" for "aten.slice_copy.Tensor_out".
std::string_view plain_kernel_name(std::string_view op) {
  std::string_view name = base_op(op);
  while (name.starts_with('_')) name.remove_prefix(1);
  while (name.ends_with('_')) name.remove_suffix(1);
  return name.ends_with("_copy") ? name.substr(0, name.size() - std::string_view("_copy").size()) : name;
}

bool works_by_element(std::string_view op, std::string_view name) {
  return family_of(op) == Family::kElementwise ||
         lists(
             "acos asin atan bitwise_and bitwise_not bitwise_or bitwise_xor cosh erf expm1 floor_divide fmod "
             "isinf isnan "
             "log10 log1p log2 logical_and logical_or logical_xor logit reciprocal remainder round rsub sign "
             "silu sinh "
             "tan trunc",
             name);
}

/// (start, end, step) or (end)
KnownSizes arange_result(const KernelArguments& call) {
  if (!contains(call.op(), "start")) return call.integers(0);
  const auto start = call.integer(0);
  const auto end = call.integer(1);
  const auto step = call.integer(2);
  if (!start || !end || !step || *step < 1) return std::nullopt;
  return Sizes{(*end - *start + *step - 1) / *step};
}

/// (tensors, axis)
KnownSizes joined_result(const KernelArguments& call, bool adds_axis) {
  std::optional<std::vector<Sizes>> parts = call.tensors(0);
  const auto axis = axis_at(call, 1, call.bounds.size());
  if (!parts || !axis) return std::nullopt;
  for (Sizes& part : *parts) {
    if (adds_axis && *axis <= part.size()) part.insert(part.begin() + static_cast<std::ptrdiff_t>(*axis), 1);
  }
  return concatenated_sizes(*parts, static_cast<std::int64_t>(*axis));
}

KnownSizes one_result_sizes(const KernelArguments& call) {
  const std::string_view name = plain_kernel_name(call.op());
  const Family family = family_of(call.op());
  if (const auto rule = rules_by_name().find(name); rule != rules_by_name().end()) {
    const KnownSizes first = call.tensor(0);
    return first ? rule->second(*first, call) : std::nullopt;
  }
  if (works_by_element(call.op(), name)) return call.broadcast();
  if (name == "arange") return arange_result(call);
  if (name == "cat" || name == "stack") return joined_result(call, name == "stack");
  if (name == "gather") return call.tensor(2);
  if (lists("full zeros ones empty empty_dim_order", name)) return call.integers(0);
  if (name.starts_with("embedding") && !call.bounds.empty()) {
    // The quantized forms take their indices after the scales, zero points and range.
    KnownSizes indices = call.tensor(name == "embedding" ? 1 : 5);
    if (indices) indices->push_back(call.bounds.back());
    return indices;
  }
  if (lists("mm bmm addmm baddbmm", name)) {
    const std::size_t after_bias = name == "addmm" || name == "baddbmm" ? 1 : 0;
    const KnownSizes a = call.tensor(after_bias);
    const KnownSizes b = call.tensor(after_bias + 1);
    return a && b ? matrix_product_sizes(*a, *b) : std::nullopt;
  }
  KnownSizes first = call.tensor(0);
  if (!first) return std::nullopt;
  switch (family) {
    case Family::kQuantize:
    case Family::kDequantize: return first;
    case Family::kBatchNorm:
    case Family::kNormalization:
    case Family::kChooseScale: return first_or_its_summary(*first, call);
    case Family::kMean:
    case Family::kReduction: return name == "topk" ? std::nullopt : reduction_result(*first, call);
    default: return std::nullopt;
  }
}

}  // namespace

void note_distance(const Plan& plan, const Instruction& kernel, KnownDistances& distances) {
  if (!kernel.op.starts_with("executorch_prim.add") || kernel.arguments.size() < 3) return;
  for (std::size_t known = 0; known < 2; ++known) {
    if (const auto* added = std::get_if<std::int64_t>(&plan.values[kernel.arguments[known]]))
      distances[{kernel.arguments[1 - known], kernel.arguments.back()}] =
          std::clamp(*added, -kLargestSize, kLargestSize);
  }
}

std::vector<KnownSizes> kernel_result_sizes(const Plan& plan, const Instruction& kernel,
                                            const KnownDistances& distances) {
  return mapped(plan.tensors_of_kernel(kernel).written, [&](SlotId id) -> KnownSizes {
    const Sizes bounds = plan.tensor(id)->type.fixed_sizes();
    if (!plan.tensor(id)->is_dynamic) return bounds;
    KnownSizes sizes = one_result_sizes({plan, kernel, bounds, distances});
    return sizes && is_within_bounds(*sizes, bounds) ? sizes : std::nullopt;
  });
}

std::optional<std::int64_t> kernel_result_integer(const Plan& plan, const Instruction& kernel) {
  const Sizes no_bounds;
  const KnownDistances no_distances;
  const KernelArguments call(plan, kernel, no_bounds, no_distances);
  const std::string_view name = base_op(kernel.op);
  if (name == "sym_size") {
    const KnownSizes sizes = call.tensor(0);
    const auto axis = sizes ? axis_at(call, 1, sizes->size()) : std::nullopt;
    return axis ? std::optional((*sizes)[*axis]) : std::nullopt;
  }
  const auto a = call.integer(0);
  if (!a || !kernel.op.starts_with("executorch_prim.")) return std::nullopt;
  if (name == "neg") return -*a;
  const auto b = call.integer(1);
  if (!b) return std::nullopt;
  if (name == "add") return *a + *b;
  if (name == "sub") return *a - *b;
  if (name == "mul") return *a * *b;
  if (name == "sym_max") return std::max(*a, *b);
  if (name == "sym_min") return std::min(*a, *b);
  if (*b == 0) return std::nullopt;
  if (name == "floordiv")
    return static_cast<std::int64_t>(std::floor(static_cast<double>(*a) / static_cast<double>(*b)));
  return name == "mod" ? std::optional(*a % *b) : std::nullopt;
}

}  // namespace etinspect
