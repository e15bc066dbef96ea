#include "advice/subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "base/lists.h"
#include "base/text.h"
#include "link/runs/workload.h"

namespace etinspect::advice {
namespace {

bool is_timed(const Piece* piece) { return piece->work != nullptr; }

/// A stand-in for a step's time where there is no dump, in bytes moved.
double effort_of(const Dataflow& flow, const Step& step) {
  // A CPU does about this many MACs in the time that it takes to move a byte.
  constexpr double kMacsPerByte = 4;
  // ExecuTorch's own kernels take many times as long as XNNPACK's for the same work.
  constexpr double kKernelSlowness = 8;
  const Instruction& instruction = *step.instruction;
  const Cost cost = step.blob_node              ? cost_of(*instruction.delegate, *step.blob_node, false)
                    : instruction.is_delegate() ? Cost()
                                                : cost_of(flow.plan(), instruction);
  const double effort =
      static_cast<double>(cost.bytes.value_or(0)) + static_cast<double>(cost.macs.value_or(0)) / kMacsPerByte;
  return step.blob_node ? effort : kKernelSlowness * effort;
}

std::string costliest_names(const Pieces& pieces, std::string_view (*name_of)(const Piece&)) {
  constexpr std::size_t kListed = 4;
  std::map<std::string_view, double> sizes;
  for (const Piece* piece : pieces) sizes[name_of(*piece)] += piece->size;
  std::vector<std::pair<std::string_view, double>> ranked(sizes.begin(), sizes.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> names;
  for (const auto& [name, size] : std::span(ranked).first(std::min(ranked.size(), kListed)))
    names.emplace_back(name);
  if (ranked.size() > kListed) names.push_back(fmt::format("{} more", ranked.size() - kListed));
  if (names.size() < 2) return join(names, "");
  const std::string last = std::move(names.back());
  names.pop_back();
  return join(names, ", ") + " and " + last;
}

}  // namespace

Subject::Subject(const Consultation& consultation, const Group& of, const Dataflow* dataflow)
    : asked(consultation),
      group(&of),
      flow(dataflow),
      method_(of.method),
      least_latency_(std::ranges::min(of.latency().ticks)) {
  for (const Work& work : of.runtime().work) add_work(work);
  for (const Track& track : of.backend_tracks()) {
    for (const Work& work : track.work) add_work(work);
  }
  sort_pieces();
}

Subject::Subject(const Consultation& consultation, const ProgramMethod& of, const Dataflow& dataflow,
                 Symbols& symbols)
    : asked(consultation), flow(&dataflow), method_(of.name) {
  for (const Step& step : dataflow.steps) {
    const Location& whole = symbols.of_instruction(of.name, step.instruction_id);
    if (step.instruction->is_delegate() && step.blob_node.value_or(0) == 0)
      pieces_.push_back({.location = &whole, .backend = *step.instruction->backend, .is_call = true});
    if (step.blob_node)
      add_untimed(step, symbols.of_blob_node(of.name, step.instruction_id, *step.blob_node));
    if (!step.instruction->is_delegate() && !is_primitive(step.instruction->kernel)) add_untimed(step, whole);
  }
  sort_pieces();
}

void Subject::add_work(const Work& work) {
  const Row& row = work.main_row();
  const bool is_call = row.kind == Kind::kDelegate;
  if (!is_call && row.kind != Kind::kKernel && row.kind != Kind::kBackend) return;
  const std::string_view op = work.op ? base_op(*work.op) : kernel_op(row.event->name);
  pieces_.push_back({.work = &work,
                     .step = flow != nullptr && !is_call ? flow->step_of(row) : nullptr,
                     .location = &work.location(),
                     .op = op,
                     .family = family_of(op),
                     .name = row.event->name,
                     .backend = work.backend() ? std::string_view(*work.backend()) : "",
                     .is_kernel = row.kind == Kind::kKernel,
                     .is_call = is_call,
                     .size = work.mean});
  if (flow == nullptr || !row.is_opaque() || !row.event->instruction) return;
  for (const Step* step : flow->steps_of(*row.event->instruction)) {
    if (step->blob_node) add_untimed(*step, work.location());
  }
}

void Subject::add_untimed(const Step& step, const Location& location) {
  const Instruction& instruction = *step.instruction;
  pieces_.push_back({.step = &step,
                     .location = &location,
                     .op = step.op,
                     .family = step.family,
                     .name = instruction.kernel,
                     .backend = instruction.backend ? std::string_view(*instruction.backend) : "",
                     .is_kernel = !instruction.is_delegate(),
                     .size = effort_of(*flow, step)});
}

void Subject::sort_pieces() {
  const double effort = sum_of(pieces_, [](const Piece& piece) { return is_timed(&piece) ? 0 : piece.size; });
  for (Piece& piece : pieces_) {
    if (!is_timed(&piece) && effort > 0) piece.size /= effort;
    const TrackMeasure measure = is_timed(&piece) ? piece.work->measure() : TrackMeasure();
    if (const TensorType* type = piece.location->type; type != nullptr && type->dtype == DType::kBfloat16) {
      bf16.is_delegated |= !piece.is_kernel;
      bf16.has_convolution |= piece.family == Family::kConvolution;
    }
    if (piece.is_call) calls.push_back(&piece);
    if (piece.is_kernel) kernels.push_back(&piece);
    if (!piece.is_call && measure.is_runtime()) layers.push_back(&piece);
    if (piece.is_call || piece.is_kernel || !is_timed(&piece)) continue;
    auto found = std::ranges::find_if(backends, [&](const Layers& each) {
      return each.measure == measure && each.backend == piece.backend;
    });
    if (found == backends.end()) found = backends.insert(found, {piece.backend, measure});
    found->pieces.push_back(&piece);
  }
}

double Subject::amount_of(const Pieces& pieces) const {
  if (group == nullptr) return sum_of(pieces, &Piece::size);
  return sum_of(pieces,
                [&](const Piece* piece) { return is_timed(piece) ? group->typical(*piece->work) : 0; });
}

bool Subject::may_matter(const Pieces& pieces) const {
  const auto timed = std::ranges::find_if(pieces, is_timed);
  if (timed == pieces.end()) return !pieces.empty();
  const double mean_ticks =
      sum_of(pieces, [](const Piece* piece) { return is_timed(piece) ? piece->size : 0; });
  // No time is negative, so a median is at most twice the mean.
  return mean_ticks > 0 &&
         (!(*timed)->work->measure().is_runtime() || 2 * mean_ticks >= asked.least_share * least_latency_);
}

bool Subject::matter(const Pieces& pieces) const {
  const double estimate =
      sum_of(pieces, [](const Piece* piece) { return is_timed(piece) ? 0 : piece->size; });
  if (estimate > 0 && estimate >= asked.least_share) return true;
  const std::optional<Stake> stake = may_matter(pieces) ? stake_of(pieces) : std::nullopt;
  return stake && stake->weight >= asked.least_share;
}

std::optional<Stake> Subject::stake_of(const Pieces& pieces) const {
  const auto timed = std::ranges::find_if(pieces, is_timed);
  const double ticks = timed == pieces.end() ? 0 : amount_of(pieces);
  if (ticks <= 0) return std::nullopt;
  const auto typical = [&](const Work& work) { return group->typical(work); };
  const TrackMeasure measure = (*timed)->work->measure();
  const double share = ticks / sum_of(group->find_track(measure)->work, typical);
  if (measure.is_runtime()) return Stake{ticks, share, measure, share};
  const double latency = sum_of(group->runtime().work, typical);
  const double in_backend = sum_of(group->runtime().work, [&](const Work& work) {
    return work.backend() == measure.backend ? typical(work) : 0;
  });
  return Stake{ticks, share, measure, share * (latency > 0 ? in_backend / latency : 1)};
}

Finding Subject::remark(std::string_view code, RemedyId remedy, const Pieces& pieces) const {
  Finding finding{code, remedy, method_, group != nullptr ? group->phase : std::nullopt};
  locate(finding, pieces);
  return finding;
}

Finding Subject::claim(std::string_view code, RemedyId remedy, const Pieces& pieces) const {
  Finding finding = remark(code, remedy, pieces);
  finding.stake = stake_of(pieces);
  for (Piece* piece : pieces) piece->is_claimed = true;
  return finding;
}

std::string Subject::size_caveat() const {
  if (flow == nullptr) return "";
  InputShapes bounds;
  for (const Dataflow::Tensor& tensor : flow->tensors) {
    if (tensor.origin == Dataflow::Tensor::Origin::kInput && tensor.is_dynamic)
      bounds.emplace_back(tensor.shape);
  }
  if (bounds.empty()) return "";
  if (group == nullptr) return fmt::format("This holds for the largest inputs, {}.", shapes_text(bounds));
  const std::vector<InputShapes> recorded = distinct_shapes(group->runs);
  if (recorded.empty()) return "This holds for the input sizes that were run, which the dump does not state.";
  return fmt::format("This holds for inputs of {}{}.", shapes_text(recorded.front()),
                     recorded.size() > 1 ? " and " + counted(recorded.size() - 1, "other size") : "");
}

const Piece& costliest_of(const Pieces& pieces) {
  return **std::ranges::max_element(pieces, {}, &Piece::size);
}

void locate(Finding& finding, Pieces pieces) {
  std::ranges::stable_sort(pieces, std::greater(), &Piece::size);
  finding.places = mapped(pieces, &Piece::location);
}

void locate_beside(Finding& finding, const Pieces& inserted, const Pieces& all) {
  const std::set<const Piece*> is_inserted(inserted.begin(), inserted.end());
  const auto call_of = [](const Piece* piece) { return piece->work->main_row().event->instruction; };
  std::multimap<double, const Piece*, std::greater<>> beside;
  const Piece* last_linked = nullptr;
  Pieces waiting;
  const auto settle = [&](const Piece* next) {
    for (const Piece* piece : std::exchange(waiting, {})) {
      const bool is_in_next_call = next != nullptr && call_of(next) == call_of(piece);
      const Piece* neighbour = is_in_next_call || last_linked == nullptr ? next : last_linked;
      if (neighbour != nullptr) beside.emplace(piece->size, neighbour);
    }
    last_linked = next;
  };
  for (Piece* piece : filtered(all, is_timed)) {
    if (is_inserted.contains(piece)) {
      waiting.push_back(piece);
    } else if (piece->location->module) {
      settle(piece);
    }
  }
  settle(nullptr);
  finding.places = mapped(beside, [](const auto& entry) { return entry.second->location; });
}

bool is_portable_product(const Piece& kernel) {
  const std::string_view op = kernel_op(kernel.name);
  return op == "convolution" || op == "bmm" || (common_name(op) == "linear" && !op.starts_with("quantized_"));
}

std::string costliest_ops(const Pieces& pieces) {
  return costliest_names(pieces, [](const Piece& piece) { return piece.op; });
}

std::string costliest_original_ops(const Pieces& pieces) {
  return costliest_names(pieces, [](const Piece& piece) { return piece.original_op(); });
}

std::string whole_percent(double fraction) {
  return fraction < 0.005 ? "under 1%" : fmt::format("{:.0f}%", 100 * fraction);
}

}  // namespace etinspect::advice
