#include "table/selection.h"

#include "testing/support.h"

namespace etinspect::testing {
namespace {

struct Fruit {
  std::string name;
  double weight = 0;

  static void declare(Fields<Fruit>& fields) {
    fields.add<&Fruit::name>("name").searched().add<&Fruit::weight>("weight");
  }
};

std::vector<Fruit> fruits() { return {{"fig", 2}, {"melon", 2000}, {"fig", 2}, {"pear", 90}}; }

/// Heaviest first, with one column that shows a field under another heading and one that is composed.
std::vector<Section> fruit_sections() {
  std::vector<Fruit> sorted = fruits();
  std::ranges::stable_sort(sorted, std::greater(), &Fruit::weight);
  TableOf table(std::move(sorted));
  table.show("weight", {"Grams"});
  table.compose({"ripens in"}, [](const Fruit& fruit) { return Text{Figures{}(fruit.weight, Unit::kMs)}; });
  return {{{}, table}};
}

std::string names_chosen_by(const Selection& selection) {
  const Selected selected = select_rows(fruits(), selection, {}, {fruit_sections});
  std::string names;
  for (std::size_t row = 0; row < selected.sheet.rows.size(); ++row)
    names += selected.object(row)["name"].get<std::string>() + " ";
  return names;
}

}  // namespace

TEST_CASE("--top keeps the JSON rows that the table would show", "[table]") {
  CHECK(names_chosen_by({}) == "fig melon fig pear ");
  CHECK(names_chosen_by({.top = 2}) == "melon pear ");
  CHECK(names_chosen_by({.top = 3}) == "melon pear fig ");
  CHECK(names_chosen_by({.top = 1, .filter = Pattern("fig|pear")}) == "pear ");
  CHECK(names_chosen_by({.sort = SortOrder{"name"}, .top = 3}) == "fig fig melon ");
}

TEST_CASE("--sort takes a table's headings for JSON rows too", "[table]") {
  CHECK(names_chosen_by({.sort = SortOrder{"grams"}}) == "melon pear fig fig ");
  // "2.00 s" is more than "90.0 ms".
  CHECK(names_chosen_by({.sort = SortOrder{"ripens in", false}}) == "fig fig pear melon ");
  CHECK_THROWS_WITH(names_chosen_by({.sort = SortOrder{"colour"}}), says("name, weight, Grams, ripens in"));
}

TEST_CASE("a figure is read back from its cell", "[table]") {
  CHECK(read_figure("1,077,366 cycles") == 1077366);
  CHECK(read_figure("-1.5 µs") == -1500);
  CHECK(read_figure("2.00 KiB") == 2048);
  CHECK(read_figure("≤ 3.5M") == 3.5e6);
  CHECK(read_figure("<0.001") == 0.001);
  CHECK(read_figure("+1e-05") == 1e-5);
  CHECK(!read_figure("added"));
}

}  // namespace etinspect::testing
