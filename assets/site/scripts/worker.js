// Runs the models off the page's thread, so that typing never waits for them.

import { Classifier } from "./classifier.js";
import { explain } from "./explanation.js";

/**
 * @import { Packed } from "./download.js"
 * @import { Question } from "./explanation.js"
 * @typedef {{job: "open", files: Record<string, Packed>} | {job: "predict", texts: string[], precision: string}
 *   | {job: "explain", text: string, questions: Question[]}} Job
 * @typedef {{id: number, model: string} & (Job | {job: "cancel"})} Request
 * @typedef {{id: number, items?: unknown[], done?: boolean, error?: string}} Reply
 */

const [PAUSE_EVERY, REPORT_EVERY] = [4, 150]; // milliseconds

/** @type {Map<string, Classifier>} */
const classifiers = new Map();
/** @type {Set<number>} */
const live = new Set();

/** @param {Reply} reply */
const send = (reply) => postMessage(reply);

/** Lets waiting messages in. A timer would be slowed down in a hidden tab. */
function pause() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => {
    port1.onmessage = resolve;
  }).then(() => port1.close());
}

/** @param {number} id @param {AsyncIterable<unknown>} results */
async function stream(id, results) {
  /** @type {unknown[]} */
  let items = [];
  let [paused, reported] = [performance.now(), performance.now()];
  for await (const item of results) {
    items.push(item);
    if (performance.now() - reported > REPORT_EVERY) {
      send({ id, items });
      [items, reported] = [[], performance.now()];
    }
    if (performance.now() - paused > PAUSE_EVERY) {
      await pause();
      if (!live.has(id)) return;
      paused = performance.now();
    }
  }
  send({ id, items });
}

/** @param {Request} request */
async function work(request) {
  const { id, model } = request;
  if (request.job === "open") {
    classifiers.set(model, await Classifier.open(request.files, (bytes) => send({ id, items: [bytes] })));
    return;
  }
  const classifier = /** @type {Classifier} */ (classifiers.get(model));
  if (request.job === "predict") await stream(id, classifier.predict(request.texts, request.precision));
  if (request.job === "explain") await stream(id, explain(classifier, request.text, request.questions));
}

/** @param {MessageEvent<Request>} message */
export async function serve({ data: request }) {
  const { id } = request;
  if (request.job === "cancel") {
    live.delete(id);
    return;
  }
  live.add(id);
  try {
    await work(request);
    send({ id, done: true });
  } catch (error) {
    send({ id, error: error instanceof Error ? error.message : String(error) });
  }
  live.delete(id);
}
