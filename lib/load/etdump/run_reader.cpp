#include "load/etdump/run_reader.h"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "base/error.h"
#include "base/limits.h"
#include "etdump_generated.h"
#include "load/checked_tables.h"

namespace etinspect {
namespace {

using WireRuns = flatbuffers::Vector<flatbuffers::Offset<wire::Run>>;

std::string_view view_of(const flatbuffers::String* text) {
  return text == nullptr ? std::string_view() : std::string_view(text->c_str(), text->size());
}

const std::uint8_t* start_of(const Dump& dump) {
  return reinterpret_cast<const std::uint8_t*>(dump.bytes.view().data());
}

/// Views a generated table as its private base class, whose fields can be verified without verifying its
/// children.
const flatbuffers::Table& as_table(const void* generated) {
  return *static_cast<const flatbuffers::Table*>(generated);
}

flatbuffers::Verifier make_verifier(const Dump& dump) {
  if (dump.bytes.size() > limits::kDumpBytes) fail("larger than 2 GiB, the limit of the ETDump format");
  return verifier_of(dump.bytes.view());
}

[[noreturn]] void fail_damaged(const Dump& dump, std::string_view part) {
  // The smallest sector of a disk or a card.
  constexpr std::size_t kSector = 512;
  if (const std::size_t at = dump.bytes.view().find(std::string(kSector, '\0'));
      at != std::string_view::npos) {
    fail(
        "damaged: {} cannot be read, and there are only zeros from byte {} on for a sector or more; copy it "
        "again",
        part, at + sizeof(std::uint32_t));
  }
  fail(
      "damaged or truncated: {} points outside the file, or repeats tables beyond the limit of one per {} "
      "bytes",
      part, limits::kBytesPerTable);
}

[[noreturn, gnu::noinline]] void fail_repetitive() {
  fail("repeats its own data beyond the limit of {} reads per byte", limits::kReadsPerByte);
}

/// Inlining the library's many small checks makes the whole walk twice as fast.
[[gnu::flatten]] bool verify_run(const wire::Run& run, flatbuffers::Verifier& verifier) {
  return run.Verify(verifier);
}

const WireRuns* verified_runs(const Dump& dump, flatbuffers::Verifier& verifier) {
  if (dump.bytes.size() < 12 ||
      load_unaligned<std::uint32_t>(dump.bytes.view().data()) >= dump.bytes.size()) {
    fail_damaged(dump, "its header");
  }
  const wire::Dump* root = wire::GetDump(start_of(dump));
  const flatbuffers::Table& table = as_table(root);
  if (!table.VerifyTableStart(verifier) || !table.VerifyOffset(verifier, wire::Dump::VT_RUNS) ||
      !verifier.VerifyVector(root->runs()) || !verifier.EndTable()) {
    fail_damaged(dump, "its list of runs");
  }
  return root->runs();
}

/// Release 0.1 had no bundled input index, so its allocators and events sit one slot earlier.
bool has_first_release_layout(const Dump& dump, const wire::Run& run) {
  flatbuffers::Verifier verifier = make_verifier(dump);
  const flatbuffers::Table& table = as_table(&run);
  if (!table.VerifyTableStart(verifier) || table.CheckField(wire::Run::VT_EVENTS) ||
      !table.CheckField(wire::Run::VT_ALLOCATORS) ||
      !table.VerifyOffset(verifier, wire::Run::VT_ALLOCATORS)) {
    return false;
  }
  const auto* events = table.GetPointer<const flatbuffers::Vector<flatbuffers::Offset<wire::Event>>*>(
      wire::Run::VT_ALLOCATORS);
  return verifier.VerifyVector(events) && events->size() > 0 && events->Get(0)->Verify(verifier) &&
         events->Get(0)->timed() != nullptr;
}

/// Detects a dump that the runtime corrupted by logging a float16 or bfloat16 tensor. The runtime opens the
/// tensor's table, finds that it has no code for the dtype, and returns without closing the table. Each later
/// table then lands one level off: the list of runs holds events, and ends in a null offset.
bool has_unclosed_tensor(const Dump& dump, const WireRuns& runs) {
  const auto offset = [&](flatbuffers::uoffset_t index) {
    return load_unaligned<flatbuffers::uoffset_t>(reinterpret_cast<const char*>(runs.Data()) +
                                                  index * sizeof index);
  };
  if (offset(runs.size() - 1) != 0 || offset(0) == 0) return false;
  flatbuffers::Verifier verifier = make_verifier(dump);
  const auto* event = reinterpret_cast<const wire::Event*>(runs.Get(0));
  return event->Verify(verifier) && (event->timed() != nullptr || event->value() != nullptr);
}

/// Whether a name was overwritten with zeros: it is empty or ends in a NUL. The verifier does not catch a
/// zeroed sector, since zeros make a valid table and a valid string.
bool is_blank(std::string_view name) { return name.empty() || name.back() == '\0'; }

}  // namespace

std::size_t count_runs(const Dump& dump) {
  return within(dump.name, [&]() -> std::size_t {
    flatbuffers::Verifier verifier = make_verifier(dump);
    const WireRuns* runs = verified_runs(dump, verifier);
    if (runs == nullptr || runs->size() == 0) return 0;
    if (has_unclosed_tensor(dump, *runs)) {
      fail(
          "malformed by the runtime, which cannot log a float16 or bfloat16 value; record without a debug "
          "buffer for times, or export the model in float32 for values");
    }
    if (has_first_release_layout(dump, *runs->Get(0))) {
      fail("written by ExecuTorch 0.1, whose ETDump layout differs; record it again with 0.2 or later");
    }
    return runs->size();
  });
}

class RunReader::Walk {
 public:
  explicit Walk(EventTable& events) : events_(events) {}

  const RunLog& read(const Dump& dump, std::size_t index) {
    if (&dump != dump_) open(dump);
    const wire::Run* run = runs_->Get(static_cast<flatbuffers::uoffset_t>(index));
    release_runs_before(*run);
    if (!verify_run(*run, *verifier_)) fail_damaged(dump, fmt::format("run {}", index));
    log_.name = view_of(run->name());
    spend(log_.name.size());
    log_.bundled_input = run->bundled_input() < 0 ? std::nullopt : std::optional(run->bundled_input());
    log_.occurrences.clear();
    log_.allocations.clear();
    value_count_ = 0;
    log_.clock_stepped_back = false;
    log_.has_steps = false;
    log_.is_damaged = is_blank(log_.name);
    ticks_in_calls_ = 0;
    for (const wire::Event* event : items_of(run->events())) {
      if (const wire::TimedEvent* timed = event->timed()) {
        add_occurrence(*timed);
      } else if (const wire::ValueEvent* value = event->value()) {
        add_values(*value);
      } else if (const wire::AllocationEvent* allocation = event->allocation()) {
        add_allocation(*run, *allocation);
      } else {
        log_.is_damaged = true;
      }
    }
    log_.values.resize(value_count_);
    return log_;
  }

 private:
  /// An event's identity in the form that the dump has it, so that it can be recognised again without
  /// formatting or hashing.
  struct LoggedEvent {
    std::string_view text;
    std::int32_t number = -1;
    InstructionId instruction = -1;
    Naming naming = Naming::kName;
    Framework framework = Framework::kNone;
    bool is_blank = false;
    EventId id = 0;
  };

  void open(const Dump& dump) {
    // NOLINTNEXTLINE(modernize-make-unique): some versions' verifier cannot be moved.
    verifier_ = std::unique_ptr<flatbuffers::Verifier>(new flatbuffers::Verifier(make_verifier(dump)));
    runs_ = verified_runs(dump, *verifier_);
    allowance_ = dump.bytes.size() * limits::kReadsPerByte;
    dump_ = &dump;
    previous_run_ = released_to_ = kUnread;
  }

  /// Gives back the pages of the runs that have been read. Runs lie in order in the file, so those pages are
  /// not needed again.
  void release_runs_before(const wire::Run& run) {
    constexpr std::size_t kStep = 4 << 20;
    if (released_to_ == kUnread) released_to_ = previous_run_;
    const auto [low, high] = std::minmax(released_to_, previous_run_);
    if (high - low >= kStep) {
      dump_->bytes.slice(low, high - low).release_pages();
      released_to_ = previous_run_;
    }
    previous_run_ = static_cast<std::size_t>(reinterpret_cast<const std::uint8_t*>(&run) - start_of(*dump_));
  }

  /// Counts `bytes` against a limit on how much is read. Many events can point at one long string, so a small
  /// dump could otherwise take any amount of time.
  void spend(std::size_t bytes) {
    if (bytes > allowance_) fail_repetitive();
    allowance_ -= bytes;
  }

  /// A run nearly always has the same events as the run before, so the event at the same position in that run
  /// is tried first.
  const LoggedEvent& identify(const wire::TimedEvent& timed) {
    LoggedEvent seen{.instruction = timed.chain() < 0 ? -1 : std::max(timed.instruction(), -1)};
    if (const flatbuffers::String* name = timed.name()) {
      seen.text = view_of(name);
    } else if (const flatbuffers::String* text = timed.delegate_text()) {
      seen.text = view_of(text);
      seen.naming = Naming::kDelegateText;
    } else {
      seen.number = timed.delegate_number();
      seen.naming = Naming::kDelegateNumber;
    }
    spend(seen.text.size());
    const std::size_t position = log_.occurrences.size();
    if (position < previous_.size()) {
      const LoggedEvent& guess = previous_[position];
      if (guess.instruction == seen.instruction && guess.naming == seen.naming &&
          guess.number == seen.number && guess.text == seen.text) {
        return guess;
      }
    }
    return learn(seen, position);
  }

  [[gnu::noinline]] const LoggedEvent& learn(LoggedEvent seen, std::size_t position) {
    if (position == previous_.size()) previous_.emplace_back();
    const std::string number = seen.naming == Naming::kDelegateNumber ? std::to_string(seen.number) : "";
    seen.id = events_.intern(number.empty() ? seen.text : number, seen.naming,
                             seen.instruction < 0 ? std::nullopt : std::optional(seen.instruction));
    seen.framework = events_[seen.id].framework;
    seen.is_blank = seen.naming == Naming::kDelegateNumber
                        ? seen.number == -1
                        : seen.naming == Naming::kName && is_blank(seen.text);
    // The name is copied, because the dump's pages will be released and the copy stays in the CPU's cache.
    seen.text = *names_.emplace(seen.text).first;
    return previous_[position] = seen;
  }

  [[gnu::flatten]] void add_occurrence(const wire::TimedEvent& timed) {
    const LoggedEvent& known = identify(timed);
    const Ticks start = timed.start();
    const Ticks end = timed.end();
    // A blank name means that the event was overwritten with zeros. A backend may log an empty id on purpose,
    // so its event counts as damaged only if the end time is 0 too.
    log_.is_damaged |= known.is_blank && (known.naming == Naming::kName || end == 0);
    const std::optional<Ticks> measured = ticks_between(start, end);
    log_.clock_stepped_back |= !measured;
    Ticks ticks = measured.value_or(0);
    if (known.framework == Framework::kOperatorCall || known.framework == Framework::kDelegateCall) {
      ticks_in_calls_ += std::min(ticks, kCounterPeriod);
    } else if (known.framework == Framework::kStep) {
      log_.has_steps = true;
    } else if (known.framework == Framework::kExecute && std::max(start, end) < kCounterPeriod) {
      // An inference can last longer than a 32-bit counter's period, and its timestamps then lose whole
      // periods. The sum of its calls shows how many.
      if (ticks_in_calls_ > ticks)
        ticks += (ticks_in_calls_ - ticks + kCounterPeriod / 2) / kCounterPeriod * kCounterPeriod;
    }
    std::string_view metadata;
    if (const auto* bytes = timed.metadata()) {
      metadata = {reinterpret_cast<const char*>(bytes->data()), bytes->size()};
      spend(metadata.size());
    }
    log_.occurrences.push_back({known.id, start, end, ticks, metadata});
  }

  void add_allocation(const wire::Run& run, const wire::AllocationEvent& allocation) {
    const auto index = static_cast<flatbuffers::uoffset_t>(allocation.allocator()) - 1;
    const bool listed = run.allocators() != nullptr && index < run.allocators()->size();
    const std::string_view name = listed ? view_of(run.allocators()->Get(index)->name()) : "(unknown)";
    spend(name.size());
    log_.allocations.push_back({name, allocation.bytes()});
  }

  void add_values(const wire::ValueEvent& event) {
    const wire::Value* value = event.value();
    if (value == nullptr) return;
    switch (value->kind()) {
      case wire::ValueKind::Tensor: return add_tensor(event, value->tensor());
      case wire::ValueKind::TensorList:
        if (value->tensor_list() == nullptr) return;
        for (const wire::Tensor* tensor : items_of(value->tensor_list()->tensors()))
          add_tensor(event, tensor);
        return;
      case wire::ValueKind::Int: return add_scalar(event, DType::kInt64, value->as_int());
      case wire::ValueKind::Bool: return add_scalar(event, DType::kBool, value->as_bool());
      case wire::ValueKind::Float: return add_scalar(event, DType::kFloat32, value->as_float());
      case wire::ValueKind::Double: return add_scalar(event, DType::kFloat64, value->as_double());
      default: return;
    }
  }

  /// Reuses an entry from the previous run, to avoid allocating its shape again.
  LoggedValue& next_value(const wire::ValueEvent& event) {
    if (value_count_ == log_.values.size()) log_.values.emplace_back();
    LoggedValue& logged = log_.values[value_count_++];
    const wire::BoxedBool* mark = event.value()->is_result();
    const bool is_result =
        event.chain() == std::numeric_limits<std::uint64_t>::max() || (mark != nullptr && mark->value());
    logged.instruction =
        is_result || event.instruction() < 0 ? std::nullopt : std::optional(event.instruction());
    logged.delegate_id.reset();
    if (event.delegate_number() != -1) logged.delegate_id = std::to_string(event.delegate_number());
    if (event.delegate_text() != nullptr) logged.delegate_id = view_of(event.delegate_text());
    spend(logged.delegate_id ? logged.delegate_id->size() : 0);
    logged.position = log_.occurrences.size();
    return logged;
  }

  template <typename Box>
  void add_scalar(const wire::ValueEvent& event, DType dtype, const Box* box) {
    LoggedValue& logged = next_value(event);
    logged.layout = {dtype};
    logged.offset = 0;
    logged.scalar = Tensor::scalar(dtype, box == nullptr ? decltype(box->value()){} : box->value());
  }

  void add_tensor(const wire::ValueEvent& event, const wire::Tensor* tensor) {
    if (tensor == nullptr) return;
    const auto& sizes = items_of(tensor->sizes());
    const auto& strides = items_of(tensor->strides());
    spend((sizes.size() + strides.size()) * sizeof(std::int64_t));
    LoggedValue& logged = next_value(event);
    logged.layout.dtype = dtype_from_dump(tensor->dtype());
    logged.layout.sizes.assign(sizes.begin(), sizes.end());
    logged.layout.strides.assign(strides.begin(), strides.end());
    logged.offset = tensor->offset();
    logged.scalar.reset();
  }

  EventTable& events_;
  const Dump* dump_ = nullptr;
  std::unique_ptr<flatbuffers::Verifier> verifier_;
  const WireRuns* runs_ = nullptr;
  std::size_t allowance_ = 0;
  /// `previous_run_` and `released_to_` are offsets into the dump, or this before the first run.
  static constexpr std::size_t kUnread = SIZE_MAX;
  std::size_t previous_run_ = kUnread;
  std::size_t released_to_ = kUnread;
  std::vector<LoggedEvent> previous_;
  std::unordered_set<std::string> names_;
  Ticks ticks_in_calls_ = 0;
  std::size_t value_count_ = 0;
  RunLog log_;
};

RunReader::RunReader(EventTable& events) : walk_(std::make_unique<Walk>(events)) {}
RunReader::~RunReader() = default;

const RunLog& RunReader::read(const Dump& dump, std::size_t index) {
  return within(dump.name, [&]() -> const RunLog& { return walk_->read(dump, index); });
}

}  // namespace etinspect
