#include "report/events_report.h"

#include <algorithm>

#include "base/parallel.h"
#include "profile/statistics.h"
#include "report/fields.h"
#include "report/hot_spots.h"

namespace etinspect {
namespace {

Json blocks_json(const Profile& profile) {
  Json blocks = Json::array();
  for (const Block& block : profile.blocks) {
    blocks.push_back(Fields()
                         .add("id", blocks.size())
                         .add("name", block.name)
                         .labels(block)
                         .add("runs", block.runs.size())
                         .add("complete", block.kind != BlockKind::kFailedInference)
                         .done());
  }
  return blocks;
}

void add_times(Fields& fields, const Block& block, const Row& row, const Scale& scale) {
  const auto runs = static_cast<double>(block.runs.size());
  const Summary times = summarize(block.ticks_per_run(row));
  fields.unit(scale.unit).add("runs", block.runs.size()).number("calls", row.total_calls / runs);
  add_summary(fields, times, scale);
  if (!row.summed) {
    fields.add("self", nullptr).add("share", nullptr).add("self_p50", nullptr);
    return;
  }
  fields.number("self", scale(row.self_ticks / runs))
      .number("share", row.self_ticks / block.total_ticks)
      .number("self_p50", scale(row.children.empty() ? times.p50 : median(block.self_ticks_per_run(row))));
}

void add_samples(Fields& fields, const Block& block, const Row& row, const Scale& scale) {
  Json metadata = Json::array();
  for (const Run* run : block.runs)
    metadata.push_back(decode_metadata(row.rules, row.column->metadata_in(run->row)));
  fields.add("samples", scale.all(block.ticks_per_run(row))).add("metadata_samples", std::move(metadata));
}

Json event_row(const Overview& overview, const ReportOptions& options, std::size_t block_id,
               std::size_t first_id, std::size_t position) {
  const Block& block = overview.profile().blocks[block_id];
  const Row& row = block.rows[position];
  const Scale scale = scale_of(row, overview.scale());
  Fields fields(36);
  fields.add("id", first_id + position)
      .add("parent", row.parent ? Json(first_id + *row.parent) : Json())
      .add("block", block_id)
      .labels(block)
      .add("name", row.event->name)
      .text("label", row.reading.label)
      .add("kind", name_of(row.kind))
      .maybe("instruction", row.event->instruction)
      .maybe("backend", row.backend)
      .add("debug_handles", row.symbol.handles)
      .add("link", name_of(row.symbol.link))
      .add("nodes", nodes_json(row.symbol, options.stacks))
      .maybe("op", row.op())
      .maybe("module", row.symbol.module)
      .add("source", source_json(row.symbol.source));
  add_times(fields, block, row, scale);
  const std::string_view remark = row.is_opaque() ? "opaque" : name_of(row.reading.remark);
  fields.add("estimated", row.reading.estimated)
      .text("remark", remark)
      .add("metadata", decode_metadata(row.rules, row.column->metadata_in(block.runs.front()->row)));
  if (options.samples) add_samples(fields, block, row, scale);
  return fields.done();
}

Rows event_rows(const Overview& overview, const ReportOptions& options) {
  Rows rows;
  const std::vector<Block>& blocks = overview.profile().blocks;
  for (std::size_t id = 0; id < blocks.size(); ++id) {
    const std::size_t first = rows.size();
    const std::size_t count = blocks[id].rows.size();
    rows.resize(first + count);
    parallel_for(count, worker_count(count * blocks[id].runs.size(), kSamplesWorthAThread),
                 [&](std::size_t i) { rows[first + i] = event_row(overview, options, id, first, i); });
  }
  return rows;
}

}  // namespace

Report events_report(const Overview& overview, const ReportOptions& options) {
  return {
      .command = "events",
      .warnings = overview.profile().warnings,
      .head =
          [&overview] {
            Json head = overview.head();
            head["blocks"] = blocks_json(overview.profile());
            return head;
          },
      .rows = [&overview, options] { return event_rows(overview, options); },
      .sections = [&overview, options] { return hot_spot_sections(overview, options); },
  };
}

}  // namespace etinspect
