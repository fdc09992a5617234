// The page's way to the worker that runs the models.

/**
 * @import { Prediction } from "./rules.js"
 * @import { Packed } from "./download.js"
 * @import { Influence } from "./explanation.js"
 * @import { Job, Reply } from "./worker.js"
 * @typedef {{open: number, predict: Prediction[], explain: Influence}} Items  what each job gives
 */

// Not worker.js itself: if that were cut off, it could start and then never answer.
const ENTRY = `
  const loading = import(${JSON.stringify(new URL("worker.js", import.meta.url))});
  onmessage = (message) => loading
    .then(({ serve }) => serve(message))
    .catch((error) => postMessage({ id: message.data.id, error: String(error) }));`;

const STOPPED = "The browser stopped the model.";

export class Host {
  /** @type {Map<number, (reply: Reply) => void>} */
  #waiting = new Map();
  #jobs = 0;
  #hasRuntime = false;
  #hasStopped = false;

  /** @param {Packed} runtime */
  constructor(runtime) {
    this.runtime = runtime;
    const entry = URL.createObjectURL(new Blob([ENTRY], { type: "text/javascript" }));
    this.worker = new Worker(entry, { type: "module" });
    this.worker.onmessage = ({ data }) => this.#waiting.get(data.id)?.(data);
    this.worker.onerror = () => {
      this.#hasStopped = true;
      for (const [id, hear] of this.#waiting) hear({ id, error: STOPPED });
    };
  }

  /** @param {string} model @param {Record<string, Packed>} own @param {(done: number, total: number) => void} progress */
  async open(model, own, progress) {
    const files = this.#hasRuntime ? own : { ...own, runtime: this.runtime };
    const total = Object.values(files)
      .flat()
      .reduce((sum, part) => sum + part.size, 0);
    let done = 0;
    progress(done, total);
    await this.ask(model, { job: "open", files }, (arrived) => {
      done += arrived.at(-1) ?? 0;
      progress(done, total);
    });
    this.#hasRuntime = true;
  }

  /**
   * Resolves to all of a job's items, or to null once `signal` has cancelled it.
   * @template {Job} Asked
   * @param {string} model
   * @param {Asked} job
   * @param {(soFar: Items[Asked["job"]][]) => void} [progress]
   * @param {AbortSignal} [signal]
   * @returns {Promise<Items[Asked["job"]][] | null>}
   */
  ask(model, job, progress, signal) {
    const id = this.#jobs++;
    /** @type {Items[Asked["job"]][]} */
    const soFar = [];
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, ({ items, done, error }) => {
        for (const item of /** @type {typeof soFar} */ (items ?? [])) soFar.push(item);
        if (items) progress?.(soFar);
        if (done) resolve(soFar);
        if (error) reject(new Error(error));
      });
      signal?.addEventListener("abort", () => {
        this.worker.postMessage({ id, job: "cancel" });
        resolve(null);
      });
      if (this.#hasStopped) reject(new Error(STOPPED));
      this.worker.postMessage({ id, model, ...job });
    }).finally(() => this.#waiting.delete(id));
  }
}
