// Working through a review: ticks, viewed marks, folding, the filter, the keys, and more of a diff.

// Only the batches near the window are laid out. To ask where anything else is would undo that, so nothing here does.
const UNIT = ".step:not(#loose), .file";
const units = all(UNIT);
const shown = (element) => !element.closest("[hidden], .folded > .body");
const ticks = all("input[name=step][type=checkbox]");
const views = all("[data-view]");

// The server keeps them, so that they outlast the page. One is sent after the other, so the last word stands.
let saved = Promise.resolve();
function saveMarks(fields) {
  const { marks, seal } = byId("review").dataset;
  const form = new URLSearchParams([["seal", seal], ...fields]);
  saved = saved.then(() => ask(marks, { form })).catch((error) => say(byId("lost"), `That was not saved. ${error.message}`));
}

function countTicks() {
  const [button, master] = [byId("release-button"), byId("all")];
  if (!button) return;
  const ticked = ticks.filter((tick) => tick.checked);
  const effects = ticked.reduce((sum, tick) => sum + Number(tick.dataset.effects), 0);
  const listed = ticks.filter((tick) => !tick.closest("[hidden]"));
  const unseen = ticked.length - listed.filter((tick) => tick.checked).length;
  const landing = ticked.length === ticks.length ? button.dataset.whole : "Go on with the ticked part";
  button.textContent = button.dataset.whole ? landing : `Release ${counted(effects, "effect")}`;
  button.disabled = effects === 0;
  master.checked = listed.length > 0 && listed.every((tick) => tick.checked);
  master.indeterminate = !master.checked && listed.some((tick) => tick.checked);
  master.parentElement.hidden = false;
  say(byId("unseen"), unseen ? `The filter hides ${counted(unseen, "ticked step")}.` : "");
}

function countViews() {
  const done = views.filter((view) => view.checked).length;
  const steps = all(".step:not(#loose), #loose .file");
  const listed = steps.filter((step) => !step.hidden).length;
  const viewed = views.length ? `${done.toLocaleString("en")} of ${views.length.toLocaleString("en")} viewed` : "";
  say(byId("tally"), listed < steps.length ? `${listed} of ${counted(steps.length, "step")}` : viewed);
  const seen = new Set(views.filter((view) => view.checked).map((view) => view.closest(".file").id));
  for (const link of all("[data-for]")) link.classList.toggle("seen", link.dataset.for.split(" ").every((key) => seen.has(key)));
}

function fold(unit, folded) {
  unit.classList.toggle("folded", folded);
  unit.querySelector(".fold").setAttribute("aria-expanded", String(!folded));
}

// What is folded from its middle would leave the reader somewhere far below.
function foldInPlace(unit, folded) {
  fold(unit, folded);
  if (unit.getBoundingClientRect().top < 0) unit.scrollIntoView({ block: "start" });
}

function changed({ target }) {
  if (target.matches("[data-view]")) {
    saveMarks([[target.checked ? "viewed" : "unviewed", target.dataset.view]]);
    foldInPlace(target.closest(".file"), target.checked);
    countViews();
  } else if (target.id === "all" || target.name === "step") {
    const chosen = target.id === "all" ? ticks.filter((tick) => !tick.closest("[hidden]")) : [target];
    for (const tick of chosen) {
      tick.checked = target.checked;
      tick.closest("header").querySelector(".unticked")?.remove();
    }
    saveMarks(chosen.map((tick) => [tick.checked ? "ticked" : "unticked", tick.value]));
    countTicks();
  }
}

function filter(words) {
  const fits = (unit) => words.every((word) => unit.dataset.text.toLowerCase().includes(word));
  for (const step of all(".step")) {
    const inner = all(".inner", step);
    for (const file of inner) file.hidden = !fits(step) && !fits(file);
    step.hidden = !fits(step) && inner.every((file) => file.hidden);
  }
  for (const item of all("#tree li").reverse()) {
    const keys = item.querySelector(":scope > a")?.dataset.for.split(" ");
    item.hidden = keys ? keys.every((key) => byId(key).hidden) : !item.querySelector("li:not([hidden])");
  }
  for (const batch of all(".batch")) batch.hidden = [...batch.children].every((each) => each.hidden);
  if (byId("review").getBoundingClientRect().top < 0) byId("review").scrollIntoView();
  countTicks();
  countViews();
}

const lowestInSight = () => (byId("actions")?.getBoundingClientRect().top ?? innerHeight) - 24;

function unitAtTop() {
  const { left, width } = document.querySelector(".steps").getBoundingClientRect();
  for (let y = 24, bottom = lowestInSight(); y < bottom; y += 16) {
    const unit = document.elementFromPoint(left + width / 2, y)?.closest(UNIT);
    if (unit) return unit;
  }
}

// The step or file with the focus if that is in sight, and else the one at the top of the window.
function unitInView() {
  const focused = document.activeElement.closest(UNIT);
  const box = focused?.getBoundingClientRect();
  return box && box.bottom > 24 && box.top < lowestInSight() ? focused : unitAtTop();
}

function goTo(unit) {
  unit.focus({ preventScroll: true });
  unit.scrollIntoView({ block: "start" });
}

function pressed(event) {
  const typing = event.target.matches("select, textarea, input:not([type=checkbox]), [popover] *");
  if (event.ctrlKey || event.metaKey || event.altKey || typing || !"jkxva/".includes(event.key)) return;
  event.preventDefault();
  if (event.key === "/") return byId("filter").focus();
  if (event.key === "a") return (document.querySelector("#actions .primary:enabled") ?? byId("actions"))?.focus();
  const [listed, unit] = [units.filter(shown), unitInView()];
  const reached = unit && (unit.contains(document.activeElement) || unit.getBoundingClientRect().top <= 24);
  const past = document.querySelector(".steps").getBoundingClientRect().top < 0;
  const next = {
    j: reached ? listed[listed.indexOf(unit) + 1] : (unit ?? (past ? null : listed[0])),
    k: unit ? listed[listed.indexOf(unit) - (unit.getBoundingClientRect().top < -24 ? 0 : 1)] : past && listed.at(-1),
  }[event.key];
  if (next) return goTo(next);
  const box = { x: unit?.closest(".step")?.querySelector("[name=step][type=checkbox]"), v: unit?.querySelector(":scope > header [data-view]") }[event.key];
  if (box) unit.focus({ preventScroll: true });
  box?.click();
}

async function redraw(diff, opened = diff.opened ?? {}) {
  const gaps = Object.entries(opened).map(([gap, lines]) => `&open=${gap}:${lines}`).join("");
  const drawn = await ask(`${byId("review").dataset.diff}&file=${diff.dataset.file}${gaps}`, { type: "document" });
  // A slower answer to an earlier question must not close what has been opened since.
  if (!gaps && diff.opened) return;
  diff.replaceChildren(...drawn.querySelector(".diff").children);
  if (gaps) diff.opened = opened;
}

async function openGap(button) {
  const [diff, { gap }] = [button.closest(".diff"), button.parentElement.dataset];
  const lines = button.dataset.open === "all" ? 1e9 : (diff.opened?.[gap] ?? 0) + 20;
  await redraw(diff, { ...diff.opened, [gap]: lines });
  (diff.querySelector(`[data-gap="${gap}"] button`) ?? diff.closest(".file")).focus({ preventScroll: true });
}

async function listFolder(button) {
  const names = await ask(`${byId("review").dataset.list}&file=${button.dataset.list}`);
  const list = Object.assign(button.parentElement.previousElementSibling, { tabIndex: 0 });
  list.textContent = [list.textContent.split("\n")[0], ...names].join("\n  ");
  list.classList.add("long");
  list.focus({ preventScroll: true });
  button.parentElement.remove();
}

function unify(wanted) {
  byId("review").classList.toggle("unified", wanted);
  byId("unify").ariaPressed = localStorage.unified = String(wanted);
}

function clicked({ target }) {
  const button = target.closest("button, a[href^='#']");
  if (!button) return;
  const explain = (error) => button.replaceWith(Object.assign(document.createElement("span"), { role: "alert", textContent: error.message }));
  if (button.matches(".fold")) foldInPlace(button.closest(".step, .file"), button.ariaExpanded === "true");
  if (button.matches("[data-open]")) openGap(button).catch(explain);
  if (button.matches("[data-list]")) listFolder(button).catch(explain);
  if (button.matches("a")) {
    const unit = byId(button.getAttribute("href").slice(1));
    if (unit?.matches(".step, .file")) for (const each of [unit, unit.closest(".step")]) if (each?.matches(".folded")) fold(each, false);
  }
  if (button.id === "unify") unify(button.ariaPressed !== "true");
  if (button.id === "fold-all") {
    const folding = button.textContent === "Collapse all";
    for (const unit of units) fold(unit, folding);
    button.textContent = folding ? "Expand all" : "Collapse all";
  }
}

// A large page arrives with only its top drawn and coloured. What is in sight is fetched first, then what lies near.
function nearestUnfinished(from) {
  for (const way of [1, -1]) {
    for (let at = units.indexOf(from); units[at]; at += way) {
      if (!shown(units[at])) continue;
      if (units[at] !== from && Math.abs(units[at].getBoundingClientRect().top) > 4 * innerHeight) break;
      const diff = units[at].querySelector(":scope:not(.folded) > .body > .diff[data-unfinished]");
      if (diff) return diff;
    }
  }
}

function markInTree(link) {
  if (!link || link.ariaCurrent) return;
  const sidebar = byId("tree");
  sidebar.querySelector("[aria-current]")?.removeAttribute("aria-current");
  link.ariaCurrent = "location";
  const [at, frame] = [link.getBoundingClientRect(), sidebar.getBoundingClientRect()];
  if (at.height && (at.top < frame.top || at.bottom > frame.bottom)) sidebar.scrollTop += at.top - frame.top - frame.height / 2;
}

async function followReader() {
  const links = new Map(all("[data-for]").flatMap((link) => link.dataset.for.split(" ").map((key) => [key, link])));
  let wake;
  const moves = ["scroll", "resize", "click", "input", "contentvisibilityautostatechange"];
  for (const move of moves) addEventListener(move, () => wake?.(), { capture: true, passive: true });
  for (;;) {
    const unit = unitAtTop();
    if (unit?.getBoundingClientRect().top <= 24) markInTree(links.get(unit.id));
    const diff = unit && nearestUnfinished(unit);
    if (diff) {
      delete diff.dataset.unfinished;
      await redraw(diff).catch((error) => (diff.firstElementChild.dataset.fault = error.message));
    } else {
      await new Promise((resolve) => (wake = resolve));
      await pause(50);
    }
  }
}

function showFirstStep(canvas) {
  const step = canvas.querySelector(".node").getBoundingClientRect();
  const view = canvas.getBoundingClientRect();
  if (step.bottom > view.bottom) canvas.scrollTop = step.top - view.top - (view.height - step.height) / 2;
}

function startReview() {
  document.addEventListener("change", changed);
  document.addEventListener("click", clicked);
  document.addEventListener("keydown", pressed);
  byId("filter").addEventListener("input", ({ target }) => filter(target.value.toLowerCase().split(" ").filter(Boolean)));
  byId("filter").addEventListener("keydown", ({ key }) => key === "Enter" && units.find(shown)?.focus());
  byId("tree").open = !matchMedia("(max-width: 960px)").matches;
  countTicks();
  countViews();
  unify(localStorage.unified === "true");
  followReader();
}

startOn({ "#review": startReview, ".canvas": showFirstStep });
