#include "program/sizes.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "model/type_text.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

std::string weight_type_text(const Weight& weight) {
  // Only the scales of a quantized weight come without a shape.
  if (weight.kind == WeightKind::kDelegate && weight.shape.empty())
    return fmt::format("{} scales", weight.dtype);
  return tensor_text(weight.dtype, {weight.shape.begin(), weight.shape.end()});
}

}  // namespace

FileSizes::FileSizes(const DescribedProgram& described, const ModuleDetail& modules)
    : program(*described.program),
      owners(owners_of(program, described.record.get())),
      parts(parts_of(program, owners)),
      modules_(modules) {}

std::string FileSizes::name_of_weight(WeightId id) const {
  const WeightOwner& owner = owners.weights[id];
  const std::string user = owner.method == nullptr             ? "(unused)"
                           : owner.module.value_or("").empty() ? short_op(owner.op)
                                                               : owner.module.value_or("");
  return fmt::format("{} {}", user, weight_type_text(program.weights[id]));
}

std::string FileSizes::key_of(const FilePart& part, SizeBy by) const {
  if (by == SizeBy::kKind) return std::string(name_of(part.kind));
  if (by == SizeBy::kDtype && part.weight != nullptr) return std::string(part.weight->dtype);
  if (by == SizeBy::kWeight && part.weight != nullptr)
    return name_of_weight(static_cast<WeightId>(part.weight - program.weights.data()));
  // A blob's list of nodes belongs to the partition as a whole, and is too small to be worth a module.
  if (by == SizeBy::kModule && part.owner != nullptr && part.kind != PartKind::kDelegateGraphs) {
    if (part.owner->module) return shortened_module(*part.owner->module, modules_);
    return part.owner->method == nullptr ? "(unused)" : "(no module)";
  }
  return fmt::format("({})", name_of(part.kind));
}

std::vector<FileSizes::Bucket> FileSizes::buckets(SizeBy by) const {
  std::vector<Bucket> all;
  std::unordered_map<std::string, std::size_t> positions;
  for (const FilePart& part : parts) {
    std::string key = key_of(part, by);
    if (by == SizeBy::kWeight && part.weight != nullptr) {
      all.push_back({std::move(key), part.bytes, &part});
      continue;
    }
    const auto [entry, is_new] = positions.try_emplace(key, all.size());
    if (is_new) all.push_back({std::move(key)});
    all[entry->second].bytes += part.bytes;
  }
  std::ranges::stable_sort(all, std::greater(), &Bucket::bytes);
  return all;
}

std::vector<std::string> FileSizes::frames_of(const FilePart& part, SizeBy by) const {
  const bool is_owned = part.owner != nullptr && part.owner->method != nullptr;
  std::vector<std::string> frames;
  if (by == SizeBy::kKind || by == SizeBy::kDtype || part.weight == nullptr)
    frames.push_back(key_of(part, by == SizeBy::kModule ? SizeBy::kWeight : by));
  if (is_owned && !part.owner->module) frames.push_back(part.owner->method->name);
  if (is_owned && !part.owner->module.value_or("").empty()) {
    const std::string module = shortened_module(part.owner->module.value_or(""), modules_);
    for (const std::string_view name : split(module, '.')) {
      if (!name.empty()) frames.emplace_back(name);
    }
  }
  if (is_owned && (part.weight == nullptr || part.owner->module.value_or("").empty()))
    frames.push_back(short_op(part.owner->op));
  if (part.weight != nullptr && !is_owned) frames.emplace_back("(unused)");
  if (part.weight != nullptr) frames.push_back(weight_type_text(*part.weight));
  return frames;
}

}  // namespace etinspect
