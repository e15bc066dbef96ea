// What a recording.json states, as the fields and lines that reports of dumps share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "link/profile.h"
#include "report/report.h"

namespace etinspect {

inline constexpr std::string_view kRecordingDoc =
    "The conditions that a recording.json states; null without one";
inline constexpr std::string_view kPhaseSourceDoc = "recorded, given or guessed; null without phases";
inline constexpr std::string_view kShapesDoc =
    "Of each input, where a recording.json states the same for every run";

struct ConditionsItem {
  Conditions conditions;

  static void declare(Fields<ConditionsItem>& fields);
};

/// Null without a profile, or without a recording.json.
std::optional<ConditionsItem> conditions_item(const Profile* profile);

std::optional<std::string_view> phase_source_of(const Profile* profile);

/// The shapes of a call's inputs.
struct InputShapesValue {
  InputShapes shapes;

  static Json schema();
  [[nodiscard]] Json json() const;
  [[nodiscard]] Text cell() const { return {shapes_text(shapes)}; }
};

inline std::optional<InputShapesValue> shapes_value(const std::optional<InputShapes>& shapes) {
  return shapes ? std::optional(InputShapesValue{*shapes}) : std::nullopt;
}

/// Adds `recording` and `phase_source`. `ProfileOf` captures nothing, and gives a head's profile or null.
template <typename Head, typename ProfileOf>
void recording_fields(Fields<Head>& fields, ProfileOf /*profile_of*/) {
  fields.add("recording", kRecordingDoc, [](const Head& head) { return conditions_item(ProfileOf()(head)); })
      .add("phase_source", kPhaseSourceDoc,
           [](const Head& head) { return phase_source_of(ProfileOf()(head)); });
}

/// The line that gives the input shapes and threads, such as "run on 1×3×224×224 · 4 threads". Null if no
/// recording.json states either.
std::optional<Line> inputs_line(const Profile& profile, const std::vector<SelectedRun>& runs);

}  // namespace etinspect
