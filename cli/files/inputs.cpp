#include "cli/files/inputs.h"

#include <filesystem>
#include <set>

#include "base/diagnostic_kinds.h"
#include "base/lists.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/files/recording_folder.h"
#include "cli/files/weight_files.h"
#include "link/fit/failures.h"
#include "load/container/dump_file.h"
#include "load/container/file_kind.h"
#include "load/container/file_role.h"
#include "load/etdump/timings_loader.h"
#include "load/etrecord/record_loader.h"
#include "load/log/runner_stats.h"
#include "load/pte/program_loader.h"
#include "load/recording/recording_file.h"
#include "program/program_totals.h"

namespace etinspect {
namespace {

/// Gives each dump an equal part of a log's generations, in order and in place of its own, if they can be
/// divided so.
void deal_out(const std::vector<Generation>& generations, std::vector<Dump>& dumps) {
  if (generations.size() % dumps.size() != 0) return;
  for (Dump& dump : dumps) dump.generations.clear();
  for (std::size_t i = 0; i < generations.size(); ++i)
    dumps[i / (generations.size() / dumps.size())].generations.push_back(generations[i]);
}

/// A prompt that is longer than the program takes in one call ran as several.
void cut_into_calls(PhaseOptions& phases, const Program& program, const Timings& timings) {
  std::vector<std::size_t>& chunks = phases.prompt_chunks;
  const std::optional<std::size_t> most = chunks.size() == 1 ? most_tokens_in_a_call(program) : std::nullopt;
  phases.program_sets_chunks = most.has_value();
  if (!most || chunks.front() <= *most) return;
  const std::size_t tokens = chunks.front();
  if (tokens / *most > timings.runs.size())
    fail("--tokens {}: {} takes {} in a call, and {} has too few runs for so many", tokens, program.name,
         *most, timings.dumps.front().name);
  chunks.assign(tokens / *most, *most);
  if (tokens % *most > 0) chunks.push_back(tokens % *most);
}

std::vector<std::string> cold_parts_of(const std::vector<std::string>& operands) {
  std::vector<std::string> parts;
  for (const std::string& operand : operands) {
    if (const std::optional<std::string> part = cold_part_of(operand)) parts.push_back(*part);
  }
  return parts;
}

/// A selection is about the timed runs, and so are the labels that go with it.
LinkOptions options_for_cold(LinkOptions options) {
  RunSelection& selection = options.selection;
  if (selection.runs.start || selection.runs.stop || selection.runs.step != 1) selection.methods.clear();
  selection.runs = {};
  selection.warmup = 0;
  selection.only.clear();
  return options;
}

void add_use(const Profile& profile, InputUse& use) {
  use.has_dumps = true;
  for (const Block& block : profile.blocks) {
    if (block.method) use.labels.insert(*block.method);
    if (block.phase) use.labels.insert(*block.phase);
    use.has_token_phases |= block.phase == kPrefill || block.phase == kDecode;
  }
}

}  // namespace

Bytes Inputs::read(const std::string& path) {
  mention(path);
  use_.paths.insert(path);
  return open(path);
}

Bytes Inputs::open(const std::string& path) {
  auto file = files_.find(path);
  if (file == files_.end()) {
    Bytes bytes =
        within(input_name(path), [&] { return path == "-" ? Bytes::of_stream(in_) : Bytes::of_file(path); });
    file = files_.emplace(path, std::move(bytes)).first;
  }
  return file->second;
}

Source Inputs::resolve(const Source& source) {
  if (source.is_resolved) return source;
  // `open` does not mark a file as an input, so a report that was written into the folder can be replaced.
  Source sorted = sort_operands(source, [this](const std::string& path) { return open(path); });
  sorted.is_resolved = true;
  // Without a program, a .ptd stays among the dumps, whose reader says what it is and what is missing.
  if (!sorted.program.empty()) {
    const std::set<std::string_view> named(source.dumps.begin(), source.dumps.end());
    std::erase_if(sorted.dumps, [&](const std::string& path) {
      if (!named.contains(path) || role_of(read(path)) != FileRole::kWeights) return false;
      named_weight_files_[sorted.program].push_back(path);
      return true;
    });
  }
  for (const std::string& path : sorted.dumps) mention(path);
  if (!sorted.dumps.empty()) cold_parts_[sorted.dumps] = cold_parts_of(source.dumps);
  mention(sorted.record);
  mention(sorted.program);
  // Windows cannot replace a file that is still mapped.
  const std::set<std::string_view> inputs(paths_.begin(), paths_.end());
  std::erase_if(files_, [&](const auto& file) { return file.first != "-" && !inputs.contains(file.first); });
  return sorted;
}

const Source& Inputs::resolved() {
  if (!resolved_) resolved_ = resolve(options_.source);
  return *resolved_;
}

std::shared_ptr<const Program> Inputs::read_program(const std::string& path) {
  std::shared_ptr<const Program>& program = programs_[path];
  if (program) return program;
  Program loaded = load_program(input_name(path), read(path));
  for (std::string& problem : attach_weight_files(loaded, path, named_weight_files_[path],
                                                  [this](const std::string& each) { return read(each); }))
    diagnostics_.add(coded("data-mismatch"), std::move(problem));
  program = std::make_shared<const Program>(std::move(loaded));
  return program;
}

std::shared_ptr<const EtRecord> Inputs::read_record(const std::string& path) {
  use_.has_etrecord = true;
  std::shared_ptr<const EtRecord>& record = records_[path];
  if (!record)
    record = std::make_shared<const EtRecord>(load_record(input_name(path), read(path), options_.graph));
  return record;
}

std::shared_ptr<const Recording> Inputs::read_recording_beside(const std::string& path) {
  if (path == "-") return nullptr;
  const auto [entry, is_new] =
      recordings_by_folder_.try_emplace(std::filesystem::path(path).parent_path().string());
  if (!is_new) return entry->second;
  const std::optional<std::string> file = recording_file_beside(path);
  if (!file) return nullptr;
  if (std::optional<Recording> recording = read_recording(*file, read(*file)))
    entry->second = std::make_shared<const Recording>(std::move(*recording));
  return entry->second;
}

DescribedProgram Inputs::read_described_program() {
  const Source& source = resolved();
  if (source.record.empty() && !options_.graph.empty()) fail("--graph needs --etrecord");
  progress_.begin("reading");
  std::shared_ptr<const Program> program = read_program(source.program);
  return describe_program(std::move(program), source.record.empty() ? nullptr : read_record(source.record));
}

DescribedProgram Inputs::read_program_alone(std::string_view command) {
  const Source& source = resolved();
  // An operand of another kind goes to the program's reader, whose error says what the file is.
  for (const std::string& path : options_.source.dumps) {
    const bool is_stray = std::ranges::count(source.dumps, path) > 0 &&
                          (source.program.empty() || role_of(read(path)) != FileRole::kDump);
    if (is_stray || (path == source.record && source.program.empty())) read_program(path);
  }
  if (source.program.empty()) fail("`inspect {}` takes one program: a .pte or a .bpte", command);
  return read_described_program();
}

void Inputs::refuse_log_of_failure(const std::string& path, const Source& source) {
  const Bytes file = read(path);
  if (holds_dump(file)) return;
  const auto error = within(input_name(path), [&] { return read_runtime_error(file); });
  if (!error) return;
  DescribedProgram files;
  if (!source.record.empty()) files.record = read_record(source.record);
  if (!source.program.empty()) files = describe_program(read_program(source.program), files.record);
  std::string message =
      describe_runtime_error(*error, files.record.get(), files.program.get(),
                             mapped(options_.link.selection.methods, &LabelledSlice::label));
  if (!source.record.empty() && !files.record) message += ". " + files.diagnostics.all().front().message;
  fail("{}: has no ETDump, since the run failed: {}", input_name(path), message);
}

std::vector<Dump> Inputs::read_dumps(const Source& source) {
  std::vector<Dump> dumps;
  for (const std::string& path : source.dumps) {
    const Bytes file = read(path);
    std::vector<Dump> in_file;
    try {
      in_file = accepts_counter_logs_ ? unwrap_dumps_or_counters(input_name(path), file)
                                      : unwrap_dumps(input_name(path), file);
    } catch (const Error&) {
      refuse_log_of_failure(path, source);
      throw;
    }
    if (in_file.front().is_from_log) deal_out(read_generations(file), in_file);
    for (Dump& dump : in_file) {
      dump.recording = read_recording_beside(path);
      dump.is_cold = is_cold_dump(path);
      dumps.push_back(std::move(dump));
    }
    // What had to be decoded is a copy by now.
    if (!is_prefixed_dump(file.view())) file.release_pages();
  }
  drop_copies(dumps);
  return dumps;
}

std::shared_ptr<const Profile> Inputs::read_cold(const Source& source, const Profile& timed,
                                                 const LinkOptions& options) {
  const std::vector<std::string>& parts = cold_parts_[source.dumps];
  if (parts.empty()) return nullptr;
  const Source cold = sort_operands({parts}, [this](const std::string& path) { return open(path); });
  if (cold.dumps.empty()) return nullptr;
  auto timings = std::make_shared<const Timings>(load_timings(read_dumps(cold)));
  return std::make_shared<const Profile>(
      link(std::move(timings), timed.record, options_for_cold(options), timed.program));
}

Profile Inputs::read_profile(const Source& given) {
  const Source source = resolve(given);
  if (source.dumps.empty() && !source.program.empty())
    fail("{}: is an ExecuTorch program (.pte), not an ETDump; add a dump, or list it with `inspect program`",
         input_name(source.program));
  if (source.dumps.empty() && !source.record.empty())
    fail("{}: is an ETRecord, not an ETDump; add a dump, or list it with `inspect graph`",
         input_name(source.record));
  if (source.dumps.empty()) fail("which dump? Name an ETDump file, or - for standard input");
  if (source.record.empty() && !options_.graph.empty()) fail("--graph needs --etrecord");
  progress_.begin("reading");
  std::vector<Dump> dumps = read_dumps(source);
  const std::size_t bytes = sum_of(dumps, [](const Dump& dump) { return dump.bytes.size(); });
  if (!options_.runner_log.empty()) {
    const std::vector<Generation> generations = read_generations(read(options_.runner_log));
    if (generations.empty())
      fail("{}: has no PyTorchObserver line with token counts", input_name(options_.runner_log));
    if (generations.size() % dumps.size() != 0 && options_.link.phases.prompt_chunks.empty())
      fail("{}: has token counts for {}, which {} cannot share equally; give --tokens N instead",
           input_name(options_.runner_log), counted(generations.size(), "prompt"),
           counted(dumps.size(), "dump"));
    deal_out(generations, dumps);
  }
  std::shared_ptr<const Timings> timings;
  std::shared_ptr<const EtRecord> record;
  std::shared_ptr<const Program> program;
  constexpr std::size_t kBytesWorthAThread = 500'000;
  // Reading an ETRecord takes as long as tens of megabytes of dumps, so until then the dumps need no more
  // threads.
  const std::size_t dump_workers = worker_count(bytes, source.record.empty() ? 8 << 20 : 32 << 20);

  parallel_for(2,
               worker_count(source.record.empty() && source.program.empty() ? 0 : bytes, kBytesWorthAThread),
               [&](std::size_t task) {
                 if (task == 0)
                   timings = std::make_shared<const Timings>(load_timings(
                       std::move(dumps), [&](double done) { progress_.advance_to(done); }, dump_workers));
                 if (task == 1 && !source.record.empty()) record = read_record(source.record);
                 if (task == 1 && !source.program.empty()) program = read_program(source.program);
               });
  progress_.begin("analyzing");
  LinkOptions link_options = options_.link;
  if (program) {
    for (const ProgramMethod& method : program->methods) {
      if (has_kv_cache(*program, method)) link_options.phases.cached_methods.insert(method.name);
    }
    cut_into_calls(link_options.phases, *program, *timings);
  }
  if (source.runs) {
    link_options.selection.runs = *source.runs;
    link_options.selection.warmup = 0;
  }
  Profile profile = link(std::move(timings), std::move(record), link_options, std::move(program));
  profile.cold = read_cold(source, profile, link_options);
  add_use(profile, use_);
  return profile;
}

std::vector<const ProgramMethod*> Inputs::choose_methods(const Program& program) {
  const RunSelection& selection = options_.link.selection;
  std::vector<std::string> names = selection.only;
  for (const LabelledSlice& method : selection.methods) names.push_back(method.label);
  for (const std::string& name : names) {
    if (program.find(name) == nullptr)
      fail("{}: has no method '{}'; it has {}", program.name, name,
           join(mapped(program.methods, &ProgramMethod::name), ", "));
  }
  use_.chose_methods = true;
  return pointers_to(program.methods, [&](const ProgramMethod& method) {
    return names.empty() || std::ranges::count(names, method.name) > 0;
  });
}

std::vector<RunValues> Inputs::read_values(const Profile& profile, const std::string& debug_buffer) {
  if (debug_buffer.empty()) return link_values(profile, std::nullopt);
  const std::string name = input_name(debug_buffer);
  const Bytes file = read(debug_buffer);
  return link_values(profile, DebugBuffer{name, within(name, [&] { return unwrap_debug_buffer(file); })});
}

}  // namespace etinspect
