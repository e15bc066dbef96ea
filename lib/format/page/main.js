// Reads the data and shows one method and phase at a time.

function start() {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const isDiff = data.report === "diff";
  const groups = isDiff ? data.totals : data.summary;
  const nameOf = (group) => [group.method, group.phase].filter(Boolean).join(" ") || "inference";

  document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  byId("theme").addEventListener("click", () => document.documentElement.classList.toggle("dark"));
  byId("warnings").append(...data.warnings.map(({ message }) => html("li", {}, [message])));
  const about = isDiff ? `threshold ${percent(data.threshold)}` : data.file + (data.dumps > 1 ? ` and ${data.dumps - 1} more` : "");
  byId("subtitle").textContent = [about, ...Object.entries(data.tags).map(([key, value]) => `${key}=${value}`)].join(" · ");

  const tabs = groups.map((group) => html("button", { type: "button", onclick: () => show(group) }, [nameOf(group)]));
  if (tabs.length > 1) byId("groups").append(...tabs);

  /** @param {object} group */
  function show(group) {
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", String(groups[i] === group)));
    document.title = byId("title").textContent = `${isDiff ? "Comparison" : "Profile"} of ${nameOf(group)}`;
    byId("main").replaceChildren(...(isDiff ? diffCards(data, group) : profileCards(data, group)));
  }

  if (groups.length === 0) byId("main").replaceChildren(card("No inference ran to its end", [notes(data.notes)]));
  else show(groups.find((group) => isDiff && nameOf(group) === nameOf(data.total)) ?? groups[0]);
}

start();
