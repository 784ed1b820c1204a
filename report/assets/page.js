// Whatever a test wrote reaches the page as a text node, never as markup.

const PAGE_SIZE = 200;
const VERDICTS = { failed: "failed", broken: "broken", passed: "passed", expected_failure: "expected failure", skipped: "skipped" };
const TAGS = { timeout: "timed out", leaked: "leaked", survivors: "survivors", flaky: "flaky" };

const $ = id => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const run = JSON.parse($("data").textContent);
$("data").remove();

// A case is its last attempt, with the others and the tags of all.
const cases = run.cases.map((attempts, index) => {
  const last = attempts.at(-1), tags = [...new Set(attempts.flatMap(attempt => attempt.tags ?? []))];
  const bad = last.verdict === "failed" || last.verdict === "broken";
  return { index, attempts, last, tags, bad, severity: bad ? 0 : tags.length ? 1 : last.verdict === "passed" ? 3 : 2 };
});

const ORDERS = {
  severity: (a, b) => a.severity - b.severity,
  name: () => 0,
  start: (a, b) => a.last.start - b.last.start,
  duration: (a, b) => b.last.duration - a.last.duration,
  cpu: (a, b) => (b.last.cpu ?? 0) - (a.last.cpu ?? 0),
  memory: (a, b) => (b.last.memory ?? 0) - (a.last.memory ?? 0),
};

const view = { filters: new Set(), shown: [], isShown: new Set(), failures: [], page: 0, current: null };

// Choosing cases

function searchText(c) {
  return c.text ??= c.attempts.flatMap(attempt => [
    attempt.id, attempt.reason,
    ...(attempt.texts ?? []).map(([, text]) => text),
    ...(attempt.files ?? []).flatMap(file => [file.name, file.text]),
    ...(attempt.facts ?? []).map(([, value]) => value),
    ...(attempt.trees ?? []).flatMap(tree => tree.processes ?? []).map(process => process.command),
  ]).join("\n").toLowerCase();
}

function select() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean), { filters } = view;
  const wanted = c => !filters.size || filters.has(c.last.verdict) || c.tags.some(tag => filters.has(tag));
  view.shown = cases.filter(c => wanted(c) && words.every(word => searchText(c).includes(word))).sort(ORDERS[$("order").value]);
  view.isShown = new Set(view.shown);
  view.failures = view.shown.filter(c => c.bad);
  for (const button of $("filters").children) button.setAttribute("aria-pressed", filters.has(button.value));
  $("shown").textContent = `${view.shown.length} of ${cases.length} shown`;
  $("next-failure").disabled = $("previous-failure").disabled = !view.failures.length;
  showPage(0);
  timeline.draw();
}

function addFilters() {
  for (const [name, label] of Object.entries({ ...VERDICTS, ...TAGS })) {
    const count = cases.filter(c => c.last.verdict === name || c.tags.includes(name)).length;
    if (!count) continue;
    const button = element("button", name, label, element("b", "", String(count)));
    button.value = name;
    button.onclick = () => {
      if (!view.filters.delete(name)) view.filters.add(name);
      select();
    };
    $("filters").append(button);
  }
}

// Moving about

function showPage(page) {
  const pages = Math.ceil(view.shown.length / PAGE_SIZE);
  view.page = page;
  $("cases").replaceChildren(...view.shown.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map(drawCase));
  if (!pages) $("cases").append(element("p", "hint", cases.length ? "No case matches." : "This run has no results."));
  $("pager").hidden = pages < 2;
  $("page").textContent = `Page ${page + 1} of ${pages}`;
  $("previous-page").disabled = page === 0;
  $("next-page").disabled = page >= pages - 1;
}

function turnPage(step) {
  showPage(view.page + step);
  $("cases").firstChild.scrollIntoView();
}

function markCurrent(c) {
  view.current = c;
  document.querySelector(".current")?.classList.remove("current");
  $(`case-${c.index}`).classList.add("current");
}

function reveal(c) {
  if (!view.isShown.has(c)) {
    view.filters.clear();
    $("search").value = "";
    select();
  }
  const page = Math.floor(view.shown.indexOf(c) / PAGE_SIZE);
  if (page !== view.page) showPage(page);
  const row = $(`case-${c.index}`);
  expand(row, c);
  markCurrent(c);
  row.scrollIntoView();
  row.firstChild.focus({ preventScroll: true });
  history.replaceState(null, "", `#${row.id}`);
}

// failureFrom returns the shown failure after or before a case, going round at the ends.
function failureFrom(c, forwards) {
  const { shown, failures } = view, at = shown.indexOf(c);
  return forwards
    ? shown.find((other, i) => i > at && other.bad) ?? failures[0]
    : shown.findLast((other, i) => i < at && other.bad) ?? failures.at(-1);
}

function goToFailure(forwards) {
  if (view.failures.length) reveal(failureFrom(view.current, forwards));
}

function followHash() {
  const c = cases[/^#case-(\d+)$/.exec(location.hash)?.[1]];
  if (c) reveal(c);
}

// Drawing cases

function drawCase(c) {
  const { id, verdict, reason, duration } = c.last, split = id.indexOf(":") + 1;
  const summary = element("summary", "",
    element("span", "verdict", verdict === "expected_failure" ? "xfail" : verdict),
    element("span", "name", element("span", "", id.slice(0, split)), id.slice(split)),
    ...c.tags.map(tag => element("span", `tag ${tag}`, TAGS[tag])),
    element("span", "why", reason?.slice(0, 300)),
    element("span", "time", formatTime(duration)));
  const row = element("details", `case ${verdict}`, summary);
  row.id = `case-${c.index}`;
  summary.onclick = () => markCurrent(c);
  row.ontoggle = () => row.open && expand(row, c);
  return row;
}

function expand(row, c) {
  row.open = true;
  if (row.children.length > 1) return;
  const earlier = c.attempts.slice(0, -1).map((attempt, i) =>
    element("details", `earlier ${attempt.verdict}`,
      element("summary", "", `Try ${i + 1} of ${c.attempts.length}: ${VERDICTS[attempt.verdict]}`), ...drawAttempt(attempt)));
  row.append(element("div", "body", ...drawAttempt(c.last), ...earlier, ...drawRerun(c.last.rerun), drawLinks(c)));
  // The end of a stream is where a failure shows.
  for (const stream of row.querySelectorAll("pre.stream")) stream.scrollTop = stream.scrollHeight;
}

function drawAttempt({ reason, start, slot, facts = [], trees = [], texts = [], files = [] }) {
  const all = [["started at", formatTime(Math.max(start, 0))], ["slot", String(slot + 1)], ...facts];
  return [
    reason && element("p", "reason", reason),
    element("dl", "facts", ...all.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value)))),
    ...trees.map(drawTree),
    ...texts.flatMap(([heading, text]) => [element("h3", "", heading), element("pre", heading.startsWith("Standard") && "stream", text)]),
    files.length && element("h3", "", "Attached files"), ...files.map(drawFile),
  ];
}

// A file's bytes leave the page only as a download, of a type that no browser shows or runs.
function drawFile({ name, size, save_as, text, data = "" }) {
  const save = element("button", "", "Save");
  save.onclick = () => {
    const link = element("a"), bytes = Uint8Array.from(atob(data), c => c.charCodeAt(0));
    link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    link.download = save_as;
    link.click();
  };
  const heading = element("p", "line", element("code", "", name), element("span", "hint", size), save);
  return element("div", "file", heading, text && element("pre", "stream", text));
}

function drawLines(className, lines) {
  return element("pre", className, ...lines.map(pieces => element("div", "", ...pieces.map(([tone, text]) => element("span", tone, text)))));
}

function drawTree({ kind, title, findings, processes = [], rest }) {
  const figure = element("div", `tree ${kind}`, element("h4", "", title), findings && drawLines("findings", findings));
  const ancestors = [figure];
  for (const { depth, pid, command, facts, notes, cause, inspection } of processes) {
    const item = element("li", "",
      element("div", "process", element("code", "pid", String(pid)), element("code", "", command),
        facts && element("span", "hint", facts.join(" · ")), cause && element("span", "cause", cause)),
      notes && drawLines("notes", notes), inspection && element("pre", "", inspection));
    const parent = ancestors[depth];
    if (parent.lastChild.tagName !== "UL") parent.append(element("ul"));
    parent.lastChild.append(item);
    ancestors[depth + 1] = item;
  }
  if (rest) figure.append(element("p", "hint", rest));
  return figure;
}

function drawRerun(command) {
  if (!command) return [];
  const copy = navigator.clipboard && element("button", "", "Copy");
  if (copy) copy.onclick = () => navigator.clipboard.writeText(command).then(() => { copy.textContent = "Copied"; });
  return [element("h3", "", "Run it again"), element("div", "rerun", element("pre", "", command), copy)];
}

function drawLinks(c) {
  const link = (className, label, target) => {
    const anchor = element("a", className, label);
    anchor.href = `#case-${target.index}`;
    anchor.onclick = event => { event.preventDefault(); reveal(target); };
    return anchor;
  };
  const next = failureFrom(c, true);
  return element("p", "links", next && next !== c && link("next", "Next failure →", next), link("", "Link to this case", c));
}

// Starting

function barOf(attempt, owner) {
  const { id, verdict, slot, start, occupied, tags } = attempt;
  if (!owner) return { slot, start, end: Math.max(run.elapsed, start), tone: "dim", label: id, outcome: "no result" };
  const outcome = [VERDICTS[verdict], ...(tags ?? []).map(tag => TAGS[tag])].join(", ");
  return { slot, start, end: start + occupied, tone: verdict === "passed" && tags ? "caution" : verdict, label: id, outcome, owner };
}

// Fixtures have lanes above the job slots.
function barOfFixture({ lane, name, outcome, failed, start, end }) {
  return { slot: -lane, start, end, tone: failed ? "broken" : "link", label: `fixture ${name}`, outcome };
}

const bars = cases.flatMap(c => c.attempts.map(attempt => barOf(attempt, c)))
  .concat(run.unfinished.map(attempt => barOf(attempt)), (run.fixtures ?? []).map(barOfFixture));
const timeline = new Timeline($("timeline"), bars, { isShown: c => view.isShown.has(c), onPick: reveal });

let typing;
$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(select, cases.length > 5000 ? 150 : 0);
};
$("order").onchange = select;
$("next-failure").onclick = () => goToFailure(true);
$("previous-failure").onclick = () => goToFailure(false);
$("next-page").onclick = () => turnPage(1);
$("previous-page").onclick = () => turnPage(-1);
addEventListener("hashchange", followHash);
addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  if (event.key === "/") $("search").focus();
  else if (event.key === "n" || event.key === "p") goToFailure(event.key === "n");
  else return;
  event.preventDefault();
});

$("static").remove();
document.querySelector("main").hidden = false;
$("timeline").hidden = !bars.length;
addFilters();
select();
if (view.failures.length === 1) expand($(`case-${view.failures[0].index}`), view.failures[0]);
followHash();
