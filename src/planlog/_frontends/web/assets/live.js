// What changes while the page is open: a run's progress, and the inbox.

const KEPT_CHARACTERS = 200000;

// Asking about a long run takes time from the run itself, so each pause is well longer than the question took.
function resting() {
  let woke = Date.now();
  return async (least) => {
    await pause(Math.min(Math.max(least, 4 * (Date.now() - woke)), 10000));
    woke = Date.now();
  };
}

function showState(elements, state) {
  for (const element of elements.filter((each) => each.dataset.state !== state)) {
    for (const toned of [element, ...all(".pill", element)]) toned.dataset.state = state;
    const label = element.querySelector(".pill") ?? element;
    label.querySelector("use").setAttribute("href", `#icon-${state}`);
    label.querySelector(".word").textContent = state;
  }
}

function showOutput(step, text) {
  let output = step.querySelector(".live pre");
  if (!output) {
    const frame = Object.assign(document.createElement("div"), { className: "output tail live", tabIndex: 0 });
    output = frame.appendChild(document.createElement("pre"));
    step.querySelector(".body").append(frame);
  }
  output.textContent = (output.textContent + text).slice(-KEPT_CHARACTERS);
}

async function followReceipts(template) {
  for (let shown = "", rest = resting(); ; await rest(1000)) {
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
  const marks = Map.groupBy(all("[data-step]"), (element) => element.dataset.step);
  const implied = new Set(bar.dataset.implied.split(" "));
  // A reload would cut off the answer to Stop.
  let leaving = false;
  addEventListener("submit", () => (leaving = true));
  for (let after = 0, rest = resting(); ; await rest(300)) {
    const now = await ask(`${bar.dataset.progress}&after=${after}`).catch(() => null);
    if (leaving) return;
    if (!now) continue;
    // A step that the page lacks belongs to a child plan that has just been written.
    if (!now.going || Object.keys(now.steps).some((key) => !marks.has(key) && !implied.has(key))) break;
    for (const [key, state] of Object.entries(now.steps)) showState(marks.get(key) ?? [], state);
    for (const [key, pieces] of Map.groupBy(now.output, (piece) => piece.step)) {
      showOutput(byId(key), pieces.map((piece) => piece.text).join(""));
      if (led) byId(key).scrollIntoView({ block: "nearest" });
    }
    after = now.output.at(-1)?.number ?? after;
    const done = all(".step[data-state=completed]").length;
    bar.querySelector("progress").value = done;
    say(byId("news"), `${done.toLocaleString("en")} of ${counted(marks.size, "step")} completed.`);
  }
  // A reload keeps the place on the page.
  history.replaceState(null, "", bar.dataset.page);
  location.reload();
}

// The inbox never changes under a pointer that is on its way to a button: it offers what is new.
async function watchInbox(region) {
  const title = document.title;
  let known = new Set(region.dataset.waiting.split(" ").filter(Boolean));
  for (; ; await Promise.race([pause(2000), new Promise((resolve) => (window.onfocus = resolve))])) {
    const now = await ask(region.dataset.poll).catch(() => null);
    if (now) {
      const news = now.waiting.filter((run) => !known.has(run));
      if (news.length) say(region, news.length > 1 ? `${news.length} more runs are waiting.` : `Waiting: ${now.newest}`);
      else if (now.waiting.length < known.size) say(region, "");
      known = new Set(now.waiting);
      byId("count").textContent = known.size || "";
      const fresh = byId("fresh");
      if (fresh) fresh.hidden = now.seal === fresh.dataset.seal;
    }
    document.title = !now ? `(no answer) ${title}` : known.size ? `(${known.size}) ${title}` : title;
  }
}

startOn({ "[data-progress]": followRun, "#receipt": followReceipts, "#pulse": watchInbox });
