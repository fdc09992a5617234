// Label every row of a visitor's file. It never leaves the browser.

import { guessTextColumns, readTable, textOf, withColumns, writeTable } from "./csv.js";
import { element, find, note, sheet } from "./views.js";

/**
 * @import { Prediction } from "./rules.js"
 * @import { Table } from "./csv.js"
 * @import { Tab } from "./tab.js"
 * @import { ShownTask } from "./views.js"
 */

const PREVIEW_ROWS = 8;
const PIECE_ROWS = 2000; // whose probabilities are held at one time
const FOR_A_PERSON = ["needs a person", "best guess", "runner-up"];

/** A task's cells. @param {ShownTask} task @param {Prediction} prediction @param {boolean} isMarked */
function cellsOf({ labels }, { answered, chosen, ranking, confidence }, isMarked) {
  const guess = chosen.map((label) => labels[label]).join("; ");
  const cells = [answered ? guess : "", ranking.length ? String(Number(confidence.toFixed(4))) : ""];
  if (!isMarked) return cells;
  const runnerUp = ranking.find((label) => !chosen.includes(label));
  return [
    ...cells,
    ...(answered ? ["", "", ""] : ["yes", guess, runnerUp === undefined ? "" : labels[runnerUp]]),
  ];
}

/** @param {ShownTask[]} tasks @param {boolean} isMarked  with the rows that are for a person */
function addedColumns(tasks, isMarked) {
  const kinds = ["label", "probability", ...(isMarked ? FOR_A_PERSON : [])];
  return [
    ...tasks.flatMap((task) => kinds.map((kind) => (tasks.length > 1 ? `${task.name} ${kind}` : kind))),
    "note",
  ];
}

/** @param {ShownTask[]} tasks @param {string} text @param {Prediction[]} byTask @param {boolean} isMarked */
function addedCells(tasks, text, byTask, isMarked) {
  const notes = new Set(byTask.flatMap((prediction) => prediction.notes));
  const results = byTask.flatMap((prediction, task) => cellsOf(tasks[task], prediction, isMarked));
  return [...results, text ? [...notes].join(" ") : "No text in this row."];
}

/** @param {Table} table */
const preview = ({ header, rows }) => sheet([header, ...rows.slice(0, PREVIEW_ROWS)]);

/** @param {Tab} tab */
export function offerLabelling(tab) {
  const form = find(tab.panel, ".files", HTMLElement);
  const upload = find(form, "[type=file]", HTMLInputElement);
  const hasHeader = find(form, "[type=checkbox]", HTMLInputElement);
  const encoding = find(form, ".encoding", HTMLSelectElement);
  const column = find(form, ".column", HTMLSelectElement);
  const precision = find(form, ".precision", HTMLSelectElement);
  const button = find(form, "button", HTMLButtonElement);
  const result = find(form, ".result", HTMLElement);
  /** @type {Table | undefined} */
  let table;
  let work = new AbortController();
  let address = "";

  /** Runs a step in place of whatever is under way. @param {(signal: AbortSignal) => Promise<void>} step */
  async function instead(step) {
    work.abort();
    work = new AbortController();
    const { signal } = work;
    URL.revokeObjectURL(address);
    try {
      await step(signal);
    } catch (error) {
      if (!signal.aborted) result.replaceChildren(note(/** @type {Error} */ (error).message, "failure"));
    }
    if (!signal.aborted) button.disabled = !table;
  }

  /** @param {AbortSignal} signal */
  async function read(signal) {
    table = undefined;
    button.disabled = true;
    column.replaceChildren();
    result.replaceChildren();
    const file = upload.files?.[0];
    const found = file && (await readTable(file, encoding.value, hasHeader.checked));
    if (!found || signal.aborted) return;
    table = found;
    const guess = guessTextColumns(found, tab.model.text_column);
    const choices = [...(guess.length > 1 ? [guess] : []), ...found.header.map((_, place) => [place])];
    for (const places of choices) {
      column.add(
        new Option(places.map((place) => found.header[place].slice(0, 80)).join(", "), places.join()),
      );
    }
    column.value = guess.join();
    result.replaceChildren(preview(table));
  }

  /** @param {AbortSignal} signal */
  async function label(signal) {
    const [own, places] = [table, column.value.split(",").map(Number)];
    if (!own) return;
    const total = own.rows.length.toLocaleString("en");
    const bar = Object.assign(element("progress", ""), { max: own.rows.length, value: 0 });
    const stop = element("button", "", "Stop");
    stop.addEventListener("click", () => instead(reset));
    button.disabled = true;
    result.replaceChildren(element("div", "status", note(`Labelling ${total} rows…`), bar, stop));
    await tab.open();
    const { tasks } = tab.model;
    const isMarked = Boolean(precision.value);
    /** @type {Table} */
    const whole = { ...own, header: withColumns(own.header, addedColumns(tasks, isMarked)), rows: [] };
    /** @param {unknown[]} soFar */
    const advance = (soFar) => {
      bar.value = whole.rows.length + soFar.length;
    };
    let marked = 0;
    while (whole.rows.length < own.rows.length) {
      const rows = own.rows.slice(whole.rows.length, whole.rows.length + PIECE_ROWS);
      const texts = rows.map((cells) => textOf(cells, places));
      const job = /** @type {const} */ ({ job: "predict", texts, precision: precision.value });
      const answers = !signal.aborted && (await tab.host.ask(tab.model.name, job, advance, signal));
      if (!answers) return;
      whole.rows.push(
        ...rows.map((cells, row) => [...cells, ...addedCells(tasks, texts[row], answers[row], isMarked)]),
      );
      marked += answers.filter((byTask) => byTask.some(({ answered }) => !answered)).length;
    }
    const { file, formulas } = writeTable(whole);
    const stem = upload.files?.[0].name.replace(/\.[^.]*$/, "");
    const name = `${stem}-labelled.${whole.delimiter === "\t" ? "tsv" : "csv"}`;
    address = URL.createObjectURL(file);
    result.replaceChildren(
      note(`Labelled ${total} ${own.rows.length === 1 ? "row" : "rows"}.`, "success"),
      note(isMarked ? `Marked for a person: ${marked.toLocaleString("en")}.` : ""),
      note(
        formulas
          ? `Cells that a spreadsheet would run as formulas got an apostrophe in front: ${formulas}.`
          : "",
      ),
      Object.assign(element("a", "button", `Download ${name}`), { href: address, download: name }),
      preview(whole),
    );
  }

  async function reset() {
    result.replaceChildren(table ? preview(table) : "");
  }

  for (const field of [upload, hasHeader, encoding]) field.addEventListener("change", () => instead(read));
  for (const field of [column, precision]) field.addEventListener("change", () => instead(reset));
  button.addEventListener("click", () => instead(label));
}
