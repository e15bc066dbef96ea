#include <array>
#include <set>
#include <vector>

#include "base/text.h"
#include "load/checked_tables.h"
#include "load/pte/blobs.h"
#include "vulkan_generated.h"

namespace etinspect {
namespace {

namespace vk = wire::vk;

DType dtype_of_vulkan(std::int8_t number) {
  constexpr std::array kTypes = {DType::kBool,    DType::kUint8,   DType::kInt8,    DType::kInt32,
                                 DType::kFloat16, DType::kFloat32, DType::kFloat64, DType::kInt64};
  const auto index = static_cast<std::uint8_t>(number);
  return index < kTypes.size() ? kTypes.at(index) : DType::kUnknown;
}

class VulkanGraphReader {
 public:
  VulkanGraphReader(const BlobParts& parts, WeightTable& weights)
      : root_(verified_root<vk::Graph>(parts.tables, "its graph")),
        constants_(parts.constants),
        weights_(weights),
        allowance_(parts.tables.size()) {}

  void read_into(Delegate& delegate) {
    std::set<WeightId> used;
    for (const vk::Value* value : items_of(root_.values())) {
      const vk::Tensor* tensor = value->content_as_Tensor();
      weight_of_.push_back(tensor != nullptr && tensor->constant() >= 0 ? std::optional(constant(*tensor))
                                                                        : std::nullopt);
      if (const auto weight = weight_of_.back()) used.insert(*weight);
    }
    VulkanGraph graph;
    for (const vk::Operator* saved : items_of(root_.operators())) graph.push_back(read_operator(*saved));
    delegate.weights.emplace(used.begin(), used.end());
    delegate.vulkan = std::move(graph);
  }

 private:
  [[nodiscard]] const vk::Value& value(std::int32_t id) const {
    return *item_at(root_.values(), id, "value");
  }

  Sizes sizes_of(const vk::Tensor& tensor) {
    const auto& sizes = allowance_.list(tensor.sizes());
    return {sizes.begin(), sizes.end()};
  }

  WeightId constant(const vk::Tensor& tensor) {
    const vk::Constant& saved = *item_at(root_.constants(), tensor.constant(), "constant");
    Weight weight{.kind = WeightKind::kDelegate,
                  .bytes = saved.bytes(),
                  .key = std::string(allowance_.text(saved.key())),
                  .dtype = info(dtype_of_vulkan(tensor.datatype())).name,
                  .shape = sizes_of(tensor)};
    if (weight.shape.empty()) weight.shape = {1};
    if (!weight.key.empty()) return weights_.named(std::move(weight));
    return weights_.stored(std::move(weight), part_of(constants_, saved.offset(), saved.bytes(), "a weight"));
  }

  /// The ids of the tensors in a value: the value itself if it is a tensor, or the tensors among a list's
  /// members.
  std::vector<std::int32_t> tensors_in(std::int32_t id) {
    std::vector<std::int32_t> ids = {id};
    if (const vk::List* list = value(id).content_as_List()) {
      const auto& members = allowance_.list(list->values());
      ids.assign(members.begin(), members.end());
    }
    std::erase_if(ids, [&](std::int32_t each) { return value(each).content_as_Tensor() == nullptr; });
    return ids;
  }

  TensorType type_of(std::int32_t id) {
    const vk::Tensor& tensor = *value(id).content_as_Tensor();
    const Sizes sizes = sizes_of(tensor);
    return {dtype_of_vulkan(tensor.datatype()), {sizes.begin(), sizes.end()}};
  }

  VulkanOperator read_operator(const vk::Operator& saved) {
    VulkanOperator op{std::string(allowance_.text(saved.name()))};
    const auto& arguments = allowance_.list(saved.arguments());
    if (arguments.size() == 0) fail("damaged: an operator has no result");
    for (flatbuffers::uoffset_t i = 0; i + 1 < arguments.size(); ++i) {
      for (const std::int32_t id : tensors_in(arguments[i])) {
        op.inputs.push_back(type_of(id));
        if (const auto weight = weight_of_[static_cast<std::size_t>(id)]) op.weights.push_back(*weight);
      }
      constexpr flatbuffers::uoffset_t kTransposedArgument = 6;
      if (const vk::Flag* flag = value(arguments[i]).content_as_Flag(); flag != nullptr)
        op.is_transposed |= i == kTransposedArgument && flag->is_set();
    }
    const std::vector<std::int32_t> results = tensors_in(arguments[arguments.size() - 1]);
    if (results.empty()) return op;
    op.result = type_of(results.front());
    // A prepack node only uploads a weight, so the weight is given to the operator that reads the node's
    // result.
    if (op.name == "et_vk.prepack.default" && !op.weights.empty())
      weight_of_[static_cast<std::size_t>(results.front())] = std::exchange(op.weights, {}).front();
    return op;
  }

  const vk::Graph& root_;
  std::string_view constants_;
  WeightTable& weights_;
  CopyAllowance allowance_;
  /// The weight of each of the graph's values, by its id.
  std::vector<std::optional<WeightId>> weight_of_;
};

}  // namespace

void read_vulkan_blob(Delegate& delegate, WeightTable& weights) {
  const BlobParts parts = split_blob(delegate.blob.view(), "VH00");
  if (identifier_of(parts.tables) == "VK00") VulkanGraphReader(parts, weights).read_into(delegate);
}

}  // namespace etinspect
