#include "time/track.h"

#include "base/statistics.h"
#include "link/linker.h"
#include "load/container/dump_file.h"
#include "load/etdump/timings_loader.h"
#include "load/etrecord/record_loader.h"
#include "testing/vendors.h"
#include "time/rollup.h"

namespace etinspect::testing {
namespace {

Profile link_vendor_case(const std::string& name) {
  Timings timings = load_timings(unwrap_dumps("run.etdp", Bytes::of_file(vendor_file(name, "run.etdp.gz"))));
  EtRecord record = load_record("model.etrecord", Bytes::of_file(vendor_file(name, "model.etrecord")));
  return link(std::make_shared<const Timings>(std::move(timings)),
              std::make_shared<const EtRecord>(std::move(record)), {});
}

}  // namespace

TEST_CASE("a GPU's time and an NPU's cycles are tracks beside the runtime's", "[track]") {
  const auto [name, unit, title] = GENERATE(table<std::string, Unit, std::string>(
      {{"vulkan_cnn", Unit::kNs, "GPU"}, {"qnn_cnn", Unit::kCycles, "NPU"}}));
  const Profile profile = link_vendor_case(name);
  const std::vector<Group> groups = group_inferences(profile);
  REQUIRE(groups.size() == 1);
  REQUIRE(groups[0].tracks.size() == 2);
  CHECK(groups[0].runtime().measure.is_runtime());
  const TrackMeasure& measure = groups[0].backend_tracks()[0].measure;
  CHECK(measure.unit == unit);
  CHECK(measure.title() == title);
  CHECK(measure.nanoseconds_per_tick(profile.timebase).has_value() == (unit == Unit::kNs));
  CHECK(groups[0].find_track(measure) == &groups[0].tracks[1]);
  CHECK(groups[0].find_track({.unit = unit, .backend = "AnotherBackend"}) == nullptr);
}

TEST_CASE("the work of every track, and each roll-up of it, adds up to its total", "[track]") {
  const Profile profile =
      link_vendor_case(GENERATE("vulkan_cnn", "vulkan_transformer", "qnn_cnn", "qnn_split"));
  const Group group = std::move(group_inferences(profile).at(0));
  for (const Track& track : group.tracks) {
    const double total = mean(track.total.ticks);
    REQUIRE(total > 0);
    CHECK(sum_of(track.work, &Work::mean) == close_to(total));
    for (const By by : {By::kOp, By::kModule, By::kSource, By::kBackend})
      CHECK(sum_of(roll_up(group, track, {by}), &Bucket::mean) == close_to(total));
    for (const Work& work : track.work) CHECK((work.measure() == track.measure));
  }
}

TEST_CASE("a log's counter is a track with one figure for each dump", "[track]") {
  const std::string dump = make_dump({kernel_run({{"mm", 100}}), kernel_run({{"mm", 101}})});
  const std::string log = console_log(dump, "ethosu_pmu_cycle_cntr : 3000\n") +
                          console_log(dump, "ethosu_pmu_cycle_cntr : 5000\n");
  const std::vector<Track> tracks = counter_tracks(load_timings(unwrap_dumps("console.log", Bytes(log))));
  REQUIRE(tracks.size() == 1);
  CHECK(tracks[0].measure.title() == "ethosu_pmu_cycle_cntr");
  CHECK(tracks[0].measure.unit == Unit::kCycles);
  CHECK(tracks[0].total.per_dump(median) == std::vector<double>{1500, 2500});
}

}  // namespace etinspect::testing
