// Reads the data and shows one method and phase at a time.

/** @param {{method?: ?string, phase?: ?string}} group @returns {string} */
function nameOf(group) {
  return [group.method, group.phase].filter(Boolean).join(" ") || "inference";
}

/**
 * What differs from one report's page to the next. Each group gets a tab.
 * @type {Record<string, (data: object) => {about: string, groups: object[], title: (group: object) => string,
 *   cards: (group: object) => Child[], first?: object, none?: string}>}
 */
const PAGES = {
  events: (data) => ({
    about: data.file + (data.dumps > 1 ? ` and ${data.dumps - 1} more` : ""),
    groups: data.summary,
    title: (group) => `Profile of ${nameOf(group)}`,
    cards: (group) => profileCards(data, group),
  }),
  diff: (data) => ({
    about: `${data.base_file} → ${data.new_file} · threshold ${percent(data.threshold)}`,
    groups: data.totals,
    first: data.totals.find((group) => nameOf(group) === nameOf(data.total)),
    title: (group) => `Comparison of ${nameOf(group)}`,
    cards: (group) => diffCards(data, group),
  }),
  trend: (data) => ({
    about: data.sweep ? `a sweep of ${data.sweep}` : "",
    groups: data.totals,
    title: (group) => `Trend of ${nameOf(group)}`,
    cards: (group) => trendCards(data, group),
  }),
  graph: (data) => ({
    about: data.file,
    groups: data.graphs,
    title: (graph) => `Graph of ${graph.method}`,
    cards: (graph) => graphCards(data, graph),
    none: "The ETRecord has no method",
  }),
  size: (data) => ({ about: data.file, groups: [data], title: () => `Size of ${baseName(data.file)}`, cards: sizeCards }),
  memory: (data) => ({
    about: data.file,
    groups: data.plans,
    title: (plan) => `Memory of ${plan.method}`,
    cards: (plan) => memoryCards(data, plan),
    none: "No method has instructions",
  }),
};

function start() {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const { about, groups, first, title, cards, none = "No inference ran to its end" } = (PAGES[data.report] ?? PAGES.events)(data);

  const system = matchMedia("(prefers-color-scheme: dark)");
  const followSystem = () => document.documentElement.classList.toggle("dark", system.matches);
  system.addEventListener("change", followSystem);
  followSystem();
  byId("theme").addEventListener("click", () => document.documentElement.classList.toggle("dark"));
  byId("warnings").append(...data.warnings.map(({ message }) => html("li", {}, withCode(message))));
  byId("subtitle").textContent = [about, ...Object.entries(data.tags).map(([key, value]) => `${key}=${value}`)].filter(Boolean).join(" · ");

  const tabs = groups.map((group) => button(nameOf(group), () => show(group)));
  if (tabs.length > 1) byId("groups").append(...tabs);

  /** @param {object} group */
  function show(group) {
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", String(groups[i] === group)));
    document.title = byId("title").textContent = title(group);
    const MANY_CARDS = 6;
    const shown = cards(group).filter(Boolean);
    const listed = shown.slice(1).filter((each) => !each.classList.contains("unlisted"));
    const links = listed.map((each) => button(each.getAttribute("aria-label"), () => each.scrollIntoView(), { class: "link" }));
    byId("main").replaceChildren(...shown);
    byId("contents").replaceChildren(...(shown.length >= MANY_CARDS ? links : []));
  }

  if (groups.length === 0) byId("main").replaceChildren(card(none, [notes([...data.notes, ...(data.closing ?? [])])]));
  else show(first ?? groups[0]);
}

start();
