#include <fstream>
#include <random>

#include "base/error.h"
#include "base/text.h"
#include "bench/sections.h"
#include "etdump_generated.h"
#include "load/container/encodings.h"
#include "load/recording/history_file.h"
#include "testing/builders.h"

namespace etinspect::bench {
namespace {

namespace fs = std::filesystem;
using namespace testing;

std::ofstream create(const fs::path& path) {
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.open(path, std::ios::binary);
  return out;
}

/// Makes a large dump from a real one: `times` copies of it, after a new root table that lists all their
/// runs.
void write_repeated(std::string dump, std::uint32_t times, const fs::path& path) {
  dump.resize((dump.size() + 7) / 8 * 8);
  std::vector<std::uint32_t> runs;
  for (const wire::Run* run : *wire::GetSizePrefixedDump(dump.data())->runs())
    runs.push_back(static_cast<std::uint32_t>(reinterpret_cast<const char*>(run) - dump.data()));
  const auto count = static_cast<std::uint32_t>(runs.size()) * times;
  const auto size = static_cast<std::uint32_t>(dump.size());
  const std::uint32_t start = 32 + 4 * (count + count % 2);
  // The size prefix, the root's offset, "ED00", a vtable with only the second field, the root, the count.
  std::vector<std::uint32_t> words = {
      start + times * size - 4, 16, 0x30304445, 0x00080008, 0x00040000, 8, 4, count};
  for (std::uint32_t copy = 0; copy < times; ++copy) {
    for (const std::uint32_t run : runs)
      words.push_back(start + copy * size + run - 4 * static_cast<std::uint32_t>(words.size()));
  }
  words.resize(start / 4);
  std::ofstream out = create(path);
  out.write(reinterpret_cast<const char*>(words.data()), start);
  for (std::uint32_t copy = 0; copy < times; ++copy) out << dump;
}

/// Copies of a dump count once, so each of these has its first run end one tick later than the one before.
void write_pool(const fs::path& from, int count, const fs::path& folder) {
  std::string dump(Bytes::of_file(from).view());
  const auto& events = *wire::GetSizePrefixedDump(dump.data())->runs()->Get(0)->events();
  const wire::TimedEvent* last = events.Get(events.size() - 1)->timed();
  const std::uint8_t* field =
      reinterpret_cast<const flatbuffers::Table*>(last)->GetAddressOf(wire::TimedEvent::VT_END);
  char* const end_ticks = dump.data() + (reinterpret_cast<const char*>(field) - dump.data());
  for (int i = 0; i < count; ++i) {
    const std::uint64_t later = last->end() + 1;
    std::memcpy(end_ticks, &later, sizeof later);
    create(folder / fmt::format("pooled_{}.etdp", i)) << dump;
  }
}

/// Copies an ETRecord without compression, as ExecuTorch writes it, and adds `extra_mebibytes` to its
/// weights.
void write_record(const fs::path& from, int extra_mebibytes, const fs::path& path) {
  std::ofstream out = create(path);
  ZipWriter zip(out);
  const std::string mebibyte(1 << 20, '\0');
  for (const auto& [name, content] : entries_of_zip(Bytes::of_file(from))) {
    zip.begin_entry(name, {});
    zip.write(content);
    for (int i = 0; name.ends_with("_state_dict") && i < extra_mebibytes; ++i) zip.write(mebibyte);
  }
  zip.finish();
}

/// A chain of `nodes` kernels in nested modules, each of which logs a value of two floats.
void write_chain(int nodes, int runs, const fs::path& stem) {
  std::vector<MadeNode> graph;
  std::vector<std::string> handles;
  for (int i = 0; i < nodes; ++i) {
    graph.push_back({"aten.relu.default", fmt::format("layers.{}.part{}", i / 10, i % 10)});
    handles.push_back(fmt::format(R"("{}":{})", i, i + 1));
  }
  std::mt19937 dice(1);
  std::vector<MadeRun> made;
  for (int run = 0; run < runs; ++run) {
    std::vector<std::pair<std::string, Ticks>> kernels(nodes, {"relu", 0});
    for (auto& kernel : kernels) kernel.second = 1000 + dice() % 500;
    made.push_back(kernel_run(kernels));
    for (int i = 0; i < nodes; ++i)
      made.back().events.emplace_back(Logged{i, {{{DType::kFloat32, {2}, {1}}, 0}}});
  }
  create(stem.string() + ".etdp") << make_dump(made);
  create(stem.string() + ".etrecord") << make_record(graph, "{" + join(handles, ",") + "}");
}

/// Inferences between runs that the application named, each differently.
void write_named_runs(int runs, const fs::path& path) {
  std::vector<MadeRun> made;
  for (int run = 0; run < runs; ++run) {
    made.push_back(kernel_run({{"relu", 1000 + run % 7}, {"add", 2000}}));
    made.push_back(made.back());
    made.back().name = fmt::format("request {}", run);
  }
  create(path) << make_dump(made);
}

/// A dump from a backend that numbers its events, so that no two runs have the same events.
void write_unlike_runs(int runs, const fs::path& path) {
  std::vector<MadeRun> made;
  made.reserve(runs);
  for (int run = 0; run < runs; ++run)
    made.push_back(delegate_run({delegate_event(fmt::format("job {}", run), 2000, 3000 + run % 7)}));
  create(path) << make_dump(made);
}

void write_methods(int methods, const fs::path& stem) {
  const MadeMethods made = make_methods(methods, 40);
  create(stem.string() + ".etdp") << make_dump(made.runs);
  create(stem.string() + ".etrecord") << made.record;
}

void write_values(const fs::path& folder) {
  constexpr std::int64_t kElements = 1 << 20;
  constexpr int kTensors = 239;
  std::mt19937 dice(1);
  std::vector<float> values(kElements);
  for (float& value : values) value = std::normal_distribution<float>()(dice);
  std::ofstream buffer = create(folder / "values.bin");
  MadeRun run = kernel_run(std::vector<std::pair<std::string, Ticks>>(kTensors, {"relu", 1000}));
  for (int i = 0; i < kTensors; ++i) {
    buffer.write(reinterpret_cast<const char*>(values.data()), kElements * sizeof(float));
    run.events.emplace_back(
        Logged{i, {{{DType::kFloat32, {kElements}, {1}}, i * kElements * std::int64_t{sizeof(float)}}}});
  }
  create(folder / "values.etdp") << make_dump({run});
}

void write_compile_trace(int compiles, const fs::path& path) {
  std::ofstream out = create(path);
  for (int i = 0; i < compiles * 4; ++i) {
    out << (i == 0 ? '[' : ',')
        << fmt::format(R"({{"name":"{}","ph":"{}","ts":{},"args":{{"compile_id":"{}/0"}}}})",
                       i % 4 % 3 == 0 ? "dynamo" : "backend", i % 4 < 2 ? 'B' : 'E', i, i / 4);
  }
  out << ']';
}

/// Each point is as large as a history allows: a pair of a model with hundreds of layers.
void write_history(int points, const fs::path& path) {
  std::ofstream out = create(path);
  std::mt19937 dice(1);
  const auto noisy = [&](double time) { return time * (1 + static_cast<double>(dice() % 10'000) / 1e6); };
  for (int number = 0; number < points; ++number) {
    TrendPoint point;
    point.label = fmt::format("{:040x}", number);
    point.named_by = "etrecord";
    point.is_pair = true;
    PointTimes& times = point.groups.emplace_back();
    times.time = times.best_case = noisy(30);
    times.pair = PairChange{30, noisy(1) - noisy(1), 0.003, 6, 7};
    for (int process = 0; process < 7; ++process) times.processes.push_back(noisy(30));
    for (int layer = 0; layer < 300; ++layer) {
      for (std::vector<PartTime>& parts : times.parts)
        parts.push_back(
            {fmt::format("encoder.layer{}.attention.output.dense", layer), noisy(0.1), noisy(0.1)});
    }
    out << history_line(std::move(point)) << '\n';
  }
}

}  // namespace

void make_inputs(const fs::path& testdata, const fs::path& folder) {
  fs::create_directories(folder);
  const std::string deep = gunzip(Bytes::of_file(testdata / "deep_transformer/run.etdp.gz").view());
  write_repeated(deep, 10, folder / "deep_250.etdp");
  write_repeated(deep, 100, folder / "deep_2500.etdp");
  write_record(testdata / "deep_transformer/model.etrecord", 0, folder / "deep.etrecord");
  write_record(testdata / "mlp/model.etrecord", 1024, folder / "heavy.etrecord");
  write_chain(1000, 10, folder / "chain");
  write_chain(1000, 100, folder / "chain_runs");
  write_chain(10'000, 10, folder / "chain_nodes");
  for (const auto& [suffix, scale] : {std::pair{"", 1}, {"_more", 10}}) {
    write_named_runs(200 * scale, folder / fmt::format("named{}.etdp", suffix));
    write_unlike_runs(200 * scale, folder / fmt::format("unlike{}.etdp", suffix));
    write_methods(30 * scale, folder / fmt::format("methods{}", suffix));
    write_chain(1000, 25 * scale, folder / fmt::format("small_values{}", suffix));
  }
  write_pool(testdata / "transformer_xnnpack/run.etdp", 1000, folder);
  write_values(folder);
  write_history(100, folder / "history_100.ndjson");
  write_history(1000, folder / "history_1000.ndjson");
  write_compile_trace(1000, folder / "compile.json");
  write_compile_trace(10'000, folder / "compile_more.json");
  create(folder / "budget.json")
      << R"({"rules": [{"latency": "p90", "max": "9s"}, {"module": "layers.1", "max": "9s"}]})";
}

}  // namespace etinspect::bench
