#include "report/program/constant_methods.h"

#include <cmath>
#include <span>

#include "report/fields.h"

namespace etinspect {
namespace {

/// A tensor's dtype and shape, and its elements too if it is small, as a list of token ids is.
Json constant_tensor_json(const Program& program, const TensorSlot& tensor) {
  constexpr std::uint64_t kMostBytes = 1024;
  const DType dtype = tensor.type.dtype;
  Json described = {{"dtype", info(dtype).name}, {"shape", Shape{&tensor.type}.json()}};
  const Weight* weight = tensor.weight ? &program.weights[*tensor.weight] : nullptr;
  // List the elements only up to rank 1. At a higher rank, their order would depend on the layout.
  if (weight == nullptr || !weight->offset || tensor.bytes > kMostBytes || tensor.type.shape.size() > 1 ||
      dtype == DType::kUnknown)
    return described;
  const Sizes sizes = {static_cast<std::int64_t>(tensor.bytes / info(dtype).bytes)};
  const Tensor elements({dtype, sizes, {1}}, program.file.slice(*weight->offset, weight->bytes));
  Json& values = described["values"] = Json::array();
  ElementReader reader(elements);
  for (std::span<double> piece = reader.next(); !piece.empty(); piece = reader.next()) {
    for (const double value : piece)
      values.push_back(!is_floating(dtype) && std::abs(value) < 0x1p53
                           ? Json(static_cast<std::int64_t>(value))
                           : json_number(value));
  }
  return described;
}

Json constant_json(const Program& program, const Slot& slot) {
  if (const auto* tensor = std::get_if<TensorSlot>(&slot)) return constant_tensor_json(program, *tensor);
  if (const auto* flag = std::get_if<bool>(&slot)) return *flag;
  if (const auto* integer = std::get_if<std::int64_t>(&slot)) return *integer;
  if (const auto* real = std::get_if<double>(&slot)) return json_number(*real);
  const auto* text = std::get_if<std::string>(&slot);
  return text != nullptr ? Json(*text) : Json();
}

}  // namespace

Json Metadata::json() const {
  Json::object_t methods;
  methods.reserve(program->methods.size());
  for (const ProgramMethod& method : program->methods) {
    if (!method.is_constant()) continue;
    Json results = Json::array();
    for (const SlotId id : method.outputs) results.push_back(constant_json(*program, method.plan.values[id]));
    // Append without the linear search for the key, since method names are unique.
    methods.emplace_back(method.name, results.size() == 1 ? std::move(results.front()) : std::move(results));
  }
  return methods;
}

}  // namespace etinspect
