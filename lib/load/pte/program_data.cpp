#include "load/pte/program_data.h"

#include <algorithm>

#include "base/text.h"
#include "load/pte/blobs.h"
#include "load/pte/target_chip.h"

namespace etinspect {

ProgramData::ProgramData(Program& program, const wire::pte::Program& root, std::string_view segment_area,
                         CopyAllowance& allowance)
    : program_(program), root_(root), allowance_(allowance), weights_(program) {
  std::uint64_t end = 0;
  for (const wire::pte::Segment* saved : items_of(root.segments())) {
    if (saved->offset() > limits::kPlannedBytes || saved->bytes() > limits::kPlannedBytes)
      fail("damaged: a segment ends past 16 TiB, the limit");
    if (saved->bytes() > 0) end = std::max(end, saved->offset() + saved->bytes());
  }
  if (end > segment_area.size())
    fail("truncated: at least {} missing", counted(end - segment_area.size(), "byte"));
  for (const wire::pte::Segment* saved : items_of(root.segments())) {
    segments_.push_back(saved->bytes() == 0 ? std::string_view()
                                            : segment_area.substr(saved->offset(), saved->bytes()));
  }
  for (const wire::pte::NamedData* named : items_of(root.named_data()))
    weights_.add_named_data(allowance.text(named->key()), segment(named->segment()));
}

std::optional<WeightId> ProgramData::weight_of(const wire::pte::Tensor& tensor, const TensorSlot& slot,
                                               const Sizes& shape) {
  const wire::pte::TensorExtra* extra = tensor.extra();
  const bool is_external = extra != nullptr && extra->is_external() != 0;
  if (!is_external && tensor.data() == 0) return std::nullopt;
  Weight weight{.kind = slot.place ? WeightKind::kState : WeightKind::kConstant,
                .bytes = slot.bytes,
                .key = slot.name,
                .dtype = info(slot.type.dtype).name,
                .shape = shape};
  if (is_external) return weights_.external(std::move(weight));
  std::string_view data;
  if (slot.place) {
    data = datum(*item_at(root_.state_tables(), extra != nullptr ? extra->state_table() : 0, "state table"),
                 tensor.data());
  } else if (root_.constants() != nullptr && items_of(root_.constants()->offsets()).size() > 0) {
    data = datum(*root_.constants(), tensor.data());
  } else {
    data = bytes_of(items_of(item_at(root_.inline_constants(), tensor.data(), "constant")->bytes()));
  }
  // The file stores no byte count, and the element size of an unknown dtype is unknown too. So the weight is
  // taken to reach up to the next one.
  if (slot.type.dtype == DType::kUnknown) weight.bytes = data.size();
  return weights_.stored(std::move(weight), data);
}

std::shared_ptr<const Delegate> ProgramData::delegate_of(const wire::pte::Delegate& saved) {
  const wire::pte::BlobReference& reference = required(saved.blob(), "a delegate's blob");
  const FileRange range = weights_.range_of(
      reference.where() == 0
          ? bytes_of(items_of(item_at(root_.inline_blobs(), reference.index(), "inline blob")->bytes()))
          : segment(reference.index()));
  for (const wire::pte::CompileSpec* spec : allowance_.list(saved.specs())) {
    if (auto chip = target_chip(allowance_.text(spec->key()), bytes_of(allowance_.list(spec->value()))))
      program_.targets.insert(std::move(*chip));
  }
  const std::string_view backend = allowance_.text(saved.backend());
  std::shared_ptr<const Delegate>& known = delegates_[{backend, range.offset, range.bytes}];
  if (known) return known;
  // Bounds the time spent reading blobs. Each is read once, so their sizes add up to more than the file only
  // if they overlap.
  blob_bytes_ += range.bytes;
  if (blob_bytes_ / limits::kUnsharedRatio > program_.file.size()) fail("damaged: its blobs overlap");
  Delegate delegate{.backend = std::string(backend),
                    .blob = program_.file.slice(range.offset, range.bytes),
                    .offset = range.offset};
  read_blob(delegate, weights_);
  known = std::make_shared<const Delegate>(std::move(delegate));
  program_.delegates.push_back(known);
  return known;
}

std::string_view ProgramData::segment(std::uint32_t index) const {
  return segments_[checked_index(index, segments_.size(), "segment")];
}

std::string_view ProgramData::datum(const wire::pte::Offsets& table, std::uint32_t index) const {
  const std::uint64_t offset = item_at(table.offsets(), index, "constant");
  const std::string_view rest = part_of(segment(table.segment()), offset, std::nullopt, "a weight");
  const std::uint64_t next = index + 1 < table.offsets()->size() ? table.offsets()->Get(index + 1) : 0;
  return next > offset ? rest.substr(0, next - offset) : rest;
}

}  // namespace etinspect
