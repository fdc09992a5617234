// The desk: its views, its acts and their undoing, and keeping in step with the server.

const CLASS_LIST = "desk-classes",
  TAB = randomName(),
  MOST_ACTS = 200,
  MOST_UNDONE = 100;
const BUSY_MS = 500,
  IDLE_MS = 4000,
  RETRY_MS = 1500;
const root = element.querySelector(".desk");
let state, views, progress;

const title = make("b", { dir: "auto" }),
  tally = make("span.tally"),
  saving = make("span.saving", { role: "status" });
const told = make("span.told", { dir: "auto" }),
  alarm = make("p.alarm", { role: "alert", hidden: true });
const undoButton = button(".act.quiet", undo, "Undo", make("kbd", null, "U"));
const menu = make("nav", { "aria-label": "Ways to label" }),
  classList = make("datalist", { id: CLASS_LIST });

function open(work) {
  state = { work, standing: null, view: null, queue: [], history: [], onlyDrawn: false, regroup: false };
  const kept = stored(() => JSON.parse(sessionStorage.textlabDesk));
  if (kept?.work === work) Object.assign(state, { history: kept.history, firstView: kept.view });
  views = { groups: groupsView(), text: textView(), classes: classesView(), search: searchView() };
  progress = progressView();
  props.value = work;
  told.textContent = "";
  remember();
  fill(
    root,
    alarm,
    make("p.empty", null, work ? "Opening the table…" : "Bring a table in the first step, or type examples."),
  );
  sync();
}

function remember() {
  const { work, view, history } = state;
  stored(() => (sessionStorage.textlabDesk = JSON.stringify({ work, view, history })));
}

function lay({ files, labelled, unlabelled }) {
  const main = make(
    "div.views",
    null,
    Object.values(views).map((view) => view.element),
    make("div.last", null, undoButton, told),
  );
  fill(
    menu,
    Object.entries(views).map(([name, view]) =>
      Object.assign(
        button("", () => turnTo(name), view.title),
        { name },
      ),
    ),
  );
  fill(
    root,
    make("header", null, title, tally, saving),
    alarm,
    menu,
    make("div.columns", null, main, progress.element),
    classList,
  );
  const usual = !files.length ? "classes" : !unlabelled ? "search" : labelled ? "text" : "groups";
  turnTo(state.firstView ?? usual);
}

function turnTo(name, ...details) {
  views[state.view]?.leave?.();
  state.view = name;
  for (const [other, view] of Object.entries(views)) view.element.hidden = other !== name;
  for (const item of menu.children) item.setAttribute("aria-current", item.name === name);
  views[name].enter?.(...details);
  remember();
  draw();
  // On a phone, a text and all its buttons fit only without the page's heading.
  const isCutOff = name === "text" && views.text.element.getBoundingClientRect().bottom > innerHeight;
  if (isCutOff || menu.getBoundingClientRect().top < 0) root.scrollIntoView();
}

function draw() {
  const { standing } = state,
    total = standing.labelled + standing.unlabelled;
  title.textContent = standing.title;
  tally.textContent = `${standing.labelled.toLocaleString("en")} of ${total.toLocaleString("en")} labelled`;
  root.setAttribute("aria-busy", standing.busy);
  const names = standing.classes.map(({ name }) => name);
  redraw(classList, names, () => names.map((value) => make("option", { value })));
  views[state.view].update(standing);
  progress.update(standing);
  drawSaving();
}

function drawSaving() {
  saving.textContent = outbox.waiting.length ? "Saving…" : "Saved";
  undoButton.disabled = !state.history.length;
}

// Shows what went wrong, until the next act.
function tell(error) {
  [alarm.textContent, alarm.hidden, alarm.isOfSaving] = [error.message, false, false];
  return {};
}

// The name under which a typed class goes. A new one is offered at once, before the server has heard of it.
function learnClass(typed) {
  const name = typed.trim().replace(/\s+/g, " "),
    { classes } = state.standing;
  const known = classes.find((other) => other.name.toLowerCase() === name.toLowerCase());
  if (!known) classes.push({ name, count: 0, examples: [] });
  return known?.name ?? name;
}

// An act that is `said` can be undone, which brings its `card` back.
function act(fields, said, card) {
  const id = outbox.add(state.work, fields);
  if (said) {
    state.history = [...state.history, { id, said, card }].slice(-MOST_UNDONE);
    told.textContent = said;
    remember();
  }
  alarm.hidden ||= !alarm.isOfSaving;
  drawSaving();
  sync();
}

function undo() {
  const { id, said, card } = state.history.pop() ?? {};
  if (!id) return;
  if (card) turnTo("text", [card]);
  act({ do: "undo", text: id });
  told.textContent = `Undone: ${said}`;
  remember();
}

let isSyncing = false,
  isDue = false,
  timer,
  whenSaved = [];

const allSaved = () => new Promise((done) => (outbox.waiting.length ? whenSaved.push(done) : done()));

// One request at a time, so that acts arrive in order. A desk that is out of sight only empties its outbox.
async function sync() {
  isDue = isSyncing;
  if (isSyncing) return;
  clearTimeout(timer);
  const asking = state,
    work = outbox.waiting[0]?.work ?? state.work,
    acts = outbox.actsOf(work).slice(0, MOST_ACTS);
  const isWatched = work && work === state.work && root.offsetParent && !document.hidden;
  if (!isWatched && !acts.length) return;
  const { onlyDrawn: only_drawn, regroup } = state;
  const watching = isWatched && { tab: TAB, on_show: views.text.onShow(), only_drawn, regroup };
  let wait = RETRY_MS;
  isSyncing = true;
  try {
    const reply = await ask({ work, acts, ...watching }, 20);
    outbox.drop(acts);
    if (regroup) asking.regroup = false;
    alarm.hidden ||= alarm.isOfSaving;
    if (asking === state && work === state.work) take(reply);
    wait = outbox.waiting.length || !isWatched ? 0 : reply.standing?.busy ? BUSY_MS : IDLE_MS;
  } catch (error) {
    const kept = outbox.waiting.length
      ? " This browser keeps your last changes, and will go on trying to save them."
      : "";
    tell({ message: error.message + kept });
    [alarm.isOfSaving, isDue] = [true, false];
  }
  isSyncing = false;
  if (!outbox.waiting.length) for (const done of whenSaved.splice(0)) done();
  drawSaving();
  timer = setTimeout(sync, isDue ? 0 : wait);
}

function take({ gone, refused, cards, standing }) {
  if (gone) {
    open("");
    return tell({ message: "That table is not here any more." });
  }
  if (refused.length) tell({ message: refused[0] });
  if (!standing) return;
  // The reply knows nothing of what has been done since it was asked for.
  const unsaved = outbox.actsOf(state.work),
    isFirst = !state.standing;
  const passed = new Set([views.text.onShow(), ...unsaved.map(({ key }) => key)]);
  state.queue = cards.filter(({ key }) => !passed.has(key));
  if (unsaved.length && !isFirst)
    Object.assign(standing, { classes: state.standing.classes, groups: state.standing.groups });
  state.standing = standing;
  if (isFirst) lay(standing);
  else draw();
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches?.("input:not([type=checkbox]), textarea, select");
  if (!state.view || !root.offsetParent || isTyping || event.repeat || event.altKey) return;
  const key = event.key.toLowerCase(),
    hasControl = event.ctrlKey || event.metaKey;
  if (key === (hasControl ? "z" : "u")) undo();
  else if (hasControl) return;
  else if (key === "f") {
    turnTo("search");
    views.search.focus();
  } else if (!views[state.view].press?.(key)) return;
  event.preventDefault();
});

element.closest("[role=tabpanel]").addEventListener("open-work", async ({ detail: { work, keys } }) => {
  if (work !== state.work) open(work);
  element.dispatchEvent(new CustomEvent("step", { detail: "label", bubbles: true }));
  if (!keys) return;
  const [{ cards }, reply] = await Promise.all([ask({ work, keys }), ask({ work, tab: TAB })]).catch(
    (error) => [tell(error)],
  );
  if (!cards?.length || work !== state.work) return;
  take(reply);
  turnTo("text", cards, "search");
});

document.addEventListener("visibilitychange", sync);
new IntersectionObserver(sync).observe(root);
watch("value", () => (props.value ?? "") !== state.work && open(props.value ?? ""));
outbox.recover();
open(props.value || (stored(() => JSON.parse(sessionStorage.textlabDesk).work) ?? ""));
