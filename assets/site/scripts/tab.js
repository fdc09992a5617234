// One model's tab: type a text, see the answer and why.

import { answerCard, coloured, element, find, note } from "./views.js";

/**
 * @import { Prediction } from "./rules.js"
 * @import { Packed } from "./download.js"
 * @import { Influence } from "./explanation.js"
 * @import { Host } from "./host.js"
 * @import { ShownTask } from "./views.js"
 *
 * @typedef {object} Model
 * @property {string} name
 * @property {Record<string, Packed>} files
 * @property {ShownTask[]} tasks
 * @property {string} text_column  that it trained on
 * @property {string} precision  that typed texts are answered with, or ""
 */

const MOST_EXPLAINED = 4; // of a text's several labels

export class Tab {
  /** @type {Promise<void> | undefined} */
  #opened;
  #explaining = new AbortController();
  #isAnswering = false;

  /**
   * @param {HTMLElement} panel
   * @param {Model} model
   * @param {Host} host
   * @param {(error: unknown) => Promise<string>} complaint  says what went wrong
   */
  constructor(panel, model, host, complaint) {
    this.panel = panel;
    this.model = model;
    this.host = host;
    this.complaint = complaint;
    this.box = find(panel, "textarea", HTMLTextAreaElement);
    this.link = find(panel, ".link input", HTMLInputElement);
    this.box.addEventListener("input", () => this.answer());
    for (const example of panel.querySelectorAll(".example")) {
      example.addEventListener("click", () => {
        this.box.value = example.textContent ?? "";
        this.box.dispatchEvent(new Event("input"));
      });
    }
    this.#part(".copy").addEventListener("click", () => this.#copyLink());
    this.#part(".retry").addEventListener("click", () => location.reload());
  }

  /** Fetches the model when it is first needed. */
  open() {
    this.#opened ??= this.host
      .open(this.model.name, this.model.files, (done, total) => {
        const [some, all] = [done, total].map((bytes) => (bytes / 1e6).toFixed(1));
        find(this.panel, ".loading progress", HTMLProgressElement).value = done / total;
        this.#part(".loading p").textContent =
          done < total ? `Loading the model: ${some} of ${all} MB` : "Starting the model…";
      })
      .finally(() => {
        this.#part(".loading").hidden = true;
      });
    return this.#opened;
  }

  /** Answers whatever is in the box by the time that the model is free. */
  async answer() {
    this.#part(".link").hidden = true; // it no longer matches what is on show
    this.#explaining.abort();
    this.#part(".answers").ariaBusy = this.#part(".why").ariaBusy = "true";
    if (this.#isAnswering) return;
    this.#isAnswering = true;
    try {
      await this.open();
      const { name, precision } = this.model;
      let text;
      let predictions;
      do {
        text = this.box.value;
        [predictions] = (await this.host.ask(name, { job: "predict", texts: [text], precision })) ?? [];
        this.#showAnswer(predictions);
      } while (text !== this.box.value);
      this.#part(".answers").ariaBusy = "false";
      this.#explain(text, predictions).catch((error) => this.#fail(error));
    } catch (error) {
      await this.#fail(error);
    }
    this.#isAnswering = false;
  }

  /** @param {Prediction[]} predictions */
  #showAnswer(predictions) {
    const cards = this.model.tasks.map((task, number) => answerCard(task, predictions[number]));
    const notes = new Set(predictions.flatMap((prediction) => prediction.notes));
    notes.delete(this.model.tasks[0].no_opinion); // it is the verdict
    this.#part(".failed").hidden = true;
    this.#part(".answers").replaceChildren(...cards);
    this.#part(".remark").replaceChildren(note([...notes].join(" "), "strong"));
  }

  /** @param {string} text @param {Prediction[]} predictions */
  async #explain(text, predictions) {
    const { name, tasks } = this.model;
    const why = this.#part(".why");
    const questions = predictions.flatMap(({ answered, chosen, ranking }, task) => {
      const labels = chosen.length ? chosen.slice(0, MOST_EXPLAINED) : ranking.slice(0, 1);
      return answered ? labels.map((label) => ({ task, label })) : [];
    });
    /** @param {Influence[]} influences */
    const show = (influences) => {
      const parts = questions.flatMap(({ task, label }, place) => {
        const which = tasks.length > 1 ? ` (${tasks[task].name})` : "";
        return [
          element("h3", "", `Why ${tasks[task].short_labels[label]}${which}`),
          coloured(text, influences, place),
        ];
      });
      why.replaceChildren(...parts);
      why.ariaBusy = "false";
    };
    if (!questions.length) return show([]);
    this.#explaining = new AbortController();
    await this.host.ask(name, { job: "explain", text, questions }, show, this.#explaining.signal);
  }

  /** @param {unknown} error */
  async #fail(error) {
    for (const part of [".answers", ".remark", ".why"]) this.#part(part).replaceChildren();
    this.#part(".failed p").textContent = await this.complaint(error);
    this.#part(".failed").hidden = false;
  }

  /** Shows the link as well: a page without HTTPS may not use the clipboard. */
  #copyLink() {
    const link = new URL(location.href);
    link.search = String(new URLSearchParams({ tab: this.model.name }));
    link.hash = String(new URLSearchParams({ text: this.box.value })); // no server sees this part
    this.link.value = link.href;
    this.#part(".link").hidden = false;
    this.link.select();
    navigator.clipboard?.writeText(link.href).catch(() => {});
  }

  /** @param {string} selector */
  #part(selector) {
    return find(this.panel, selector, HTMLElement);
  }
}
