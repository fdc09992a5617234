// Data to elements, with the page's own class names. Strings only ever become text nodes.

/**
 * @import { Prediction } from "./rules.js"
 * @import { Influence } from "./explanation.js"
 * @typedef {{title: string, name: string, labels: string[], short_labels: string[], no_opinion: string}} ShownTask
 */

const TOP_CLASSES = 5;
const FAINTEST_FULL_COLOUR = 0.5; // in log-odds, so that a text where nothing matters does not look dramatic

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/**
 * @template {Element} Kind
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(parent, selector, kind) {
  const found = parent.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`The page lacks ${selector}.`);
  return found;
}

/** @param {string} text @param {string} kind */
export function note(text, kind = "") {
  return text ? element("p", `note ${kind}`, text) : "";
}

/** @param {ShownTask} task @param {Prediction} prediction */
function verdict({ short_labels, no_opinion }, { answered, chosen, notes }) {
  if (!answered) return "No answer";
  if (notes.includes(no_opinion)) return no_opinion.replace(/\.$/, "");
  return chosen.map((label) => short_labels[label]).join(", ") || "No label applies";
}

/** @param {ShownTask} task @param {Prediction} prediction */
export function answerCard(task, prediction) {
  const bars = prediction.ranking.slice(0, Math.max(TOP_CLASSES, prediction.chosen.length)).map((number) => {
    const share = prediction.probabilities[number];
    const bar = element("i", "");
    bar.style.width = `${100 * share}%`;
    const figure = element("data", "", `${Math.round(100 * share)}%`);
    figure.value = String(share);
    return element("li", "", bar, element("span", "", task.short_labels[number]), figure);
  });
  const heading = element("h2", "output-class", verdict(task, prediction));
  return element("div", "card", element("small", "", task.title), heading, element("ol", "", ...bars));
}

/** The text, coloured by how each span pushed. @param {string} text @param {Influence[]} influences @param {number} question */
export function coloured(text, influences, question) {
  const full = Math.max(
    FAINTEST_FULL_COLOUR,
    ...influences.map(({ weights }) => Math.abs(weights[question])),
  );
  const typed = element("p", "typed");
  let place = 0;
  for (const { start, end, known, weights } of influences) {
    const weight = weights[question];
    const mark = element("mark", weight >= 0 ? "for" : "against", text.slice(start, end));
    mark.classList.toggle("unknown", !known);
    mark.style.setProperty("--push", (Math.abs(weight) / full).toFixed(2));
    mark.title = `${weight >= 0 ? "+" : ""}${weight.toFixed(2)}${known ? "" : ", not known"}`;
    typed.append(text.slice(place, start), mark);
    place = end;
  }
  typed.append(element("span", "unread", text.slice(place)));
  return typed;
}

/** The first row is the header. @param {string[][]} rows */
export function sheet([header, ...rows]) {
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const line = (tag, cells) =>
    element(
      "tr",
      "",
      ...cells.map((cell) => element(tag, "", cell.length > 80 ? `${cell.slice(0, 79)}…` : cell)),
    );
  const body = element("tbody", "", ...rows.map((row) => line("td", row)));
  const frame = element("div", "sheet", element("table", "", element("thead", "", line("th", header)), body));
  frame.tabIndex = 0;
  return frame;
}
