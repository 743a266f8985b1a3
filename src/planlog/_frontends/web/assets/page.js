// The page works without this script, which adds counting, keys and live progress. It writes only text, never markup.
"use strict";

const KEPT_CHARACTERS = 200000;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function ask(address) {
  const answer = await fetch(address);
  if (!answer.ok) throw new Error(answer.statusText);
  return answer.json();
}

function countTicks(button) {
  const ticks = all("input[name=step][type=checkbox]");
  const master = document.getElementById("all");
  const count = () => {
    const ticked = ticks.filter((tick) => tick.checked);
    const effects = ticked.reduce((sum, tick) => sum + Number(tick.dataset.effects), 0);
    button.textContent = `Release ${effects.toLocaleString("en")} effect${effects === 1 ? "" : "s"}`;
    button.disabled = effects === 0;
    master.checked = ticked.length === ticks.length;
    master.indeterminate = effects > 0 && !master.checked;
  };
  document.addEventListener("change", (event) => {
    if (event.target === master) for (const tick of ticks) tick.checked = master.checked;
    count();
  });
  master.parentElement.hidden = false;
  count();
}

function showFirstStep(canvas) {
  const step = canvas.querySelector(".node").getBoundingClientRect();
  const view = canvas.getBoundingClientRect();
  if (step.bottom > view.bottom) canvas.scrollTop = step.top - view.top - (view.height - step.height) / 2;
}

function listenToKeys(bar) {
  const steps = all(".step");
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
    const step = event.target.closest(".step");
    const at = steps.indexOf(step);
    const next = { j: steps[at + 1], k: at < 0 ? steps.at(-1) : steps[at - 1] }[event.key];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "start" });
    if (event.key === "x") step?.querySelector("input[type=checkbox]")?.click();
    if (event.key === "a") (bar.querySelector(".primary:enabled") ?? bar).focus();
  });
}

function showState(elements, state) {
  for (const element of elements.filter((each) => each.dataset.state !== state)) {
    for (const toned of [element, ...all(".pill", element)]) toned.dataset.state = state;
    element.querySelector("use").setAttribute("href", `#icon-${state}`);
    element.querySelector(".word").textContent = state;
  }
}

function showOutput(step, text) {
  let output = step.querySelector(".output.live");
  if (!output) {
    step.querySelector(".output")?.remove();
    output = Object.assign(document.createElement("pre"), { className: "output live", tabIndex: 0 });
    step.append(output);
  }
  const atEnd = output.scrollHeight - output.scrollTop - output.clientHeight < 40;
  output.textContent = (output.textContent + text).slice(-KEPT_CHARACTERS);
  if (atEnd) output.scrollTop = output.scrollHeight;
}

async function followReceipts(template) {
  for (let shown = ""; ; await pause(1000)) {
    const states = all(".step").map((step) => step.dataset.state).join();
    const receipts = states === shown ? null : await ask(template.dataset.receipts).catch(() => null);
    if (!receipts) continue;
    const rows = document.createElement("tbody");
    for (const receipt of receipts) {
      const row = rows.appendChild(template.content.firstElementChild.cloneNode(true));
      for (const cell of all("[data-field]", row)) cell.textContent = receipt[cell.dataset.field];
      row.querySelector(".pair b").textContent = receipt.effect;
      row.querySelector(".pair bdi").textContent = receipt.target;
      showState([row], receipt.status);
    }
    document.querySelector("#receipts tbody").replaceWith(rows);
    shown = states;
  }
}

async function followRun(bar) {
  // Output is kept in view until the reader goes elsewhere.
  let led = true;
  for (const move of ["wheel", "keydown", "pointerdown"]) addEventListener(move, () => (led = false), { once: true });
  const news = document.getElementById("news");
  const marks = new Map();
  for (const element of all("[data-step]")) {
    marks.set(element.dataset.step, [...(marks.get(element.dataset.step) ?? []), element]);
  }
  for (let after = 0; ; ) {
    const now = await ask(`${bar.dataset.progress}&after=${after}`).catch(() => null);
    if (!now) {
      news.textContent = "planlog does not answer. See `planlog status`.";
      await pause(2000);
      continue;
    }
    // A step that the page lacks belongs to a child plan that has just been written.
    if (!now.going || Object.keys(now.steps).some((key) => !marks.has(key))) break;
    for (const [key, state] of Object.entries(now.steps)) showState(marks.get(key), state);
    const texts = new Map();
    for (const piece of now.output) texts.set(piece.step, (texts.get(piece.step) ?? "") + piece.text);
    for (const [key, text] of texts) {
      showOutput(document.getElementById(key), text);
      if (led) document.getElementById(key).scrollIntoView({ block: "nearest" });
    }
    after = now.output.at(-1)?.number ?? after;
    const done = all(".step[data-state=completed]").length;
    const said = `${done} of ${marks.size} steps completed.`;
    bar.querySelector("progress").value = done;
    if (news.textContent !== said) news.textContent = said;
    await pause(300);
  }
  // A reload keeps the place on the page.
  history.replaceState(null, "", bar.dataset.page);
  location.reload();
}

// The inbox never changes under a pointer that is on its way to a button.
async function watchInbox(link) {
  while (link.hidden) {
    await pause(2000);
    const now = document.hidden ? null : await ask(link.dataset.poll).catch(() => null);
    link.hidden = !now || now.seal === link.dataset.seal;
  }
}

for (const [selector, start] of [
  ["#release-button", countTicks],
  [".canvas", showFirstStep],
  ["#actions", listenToKeys],
  ["[data-progress]", followRun],
  ["#receipt", followReceipts],
  ["#fresh", watchInbox],
]) {
  all(selector).forEach((element) => start(element));
}
