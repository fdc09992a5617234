// Why a model answered as it did, as trainers/insight/explanation.py has it.

/**
 * @import { Classifier } from "./classifier.js"
 * @typedef {{task: number, label: number}} Question
 * @typedef {object} Influence
 * @property {number} start
 * @property {number} end
 * @property {boolean} known
 * @property {number[]} weights  for each question: its label's log-odds with this span, less those without it
 */

const WHOLE = 40; // a text of up to this many tokens is always judged whole
const [CORE, CONTEXT] = [8, 8]; // in a longer one, tokens that share a window, and those on each side

/** @param {number[]} logits @param {number} label @param {boolean} isOneOfSeveral */
function logOdds(logits, label, isOneOfSeveral) {
  if (isOneOfSeveral) return logits[label];
  const others = logits.filter((_, number) => number !== label);
  const top = Math.max(...others);
  return logits[label] - top - Math.log(others.reduce((sum, logit) => sum + Math.exp(logit - top), 0));
}

/**
 * Leaves out each span of the text in turn, and yields its influence.
 * @param {Classifier} classifier
 * @param {string} text
 * @param {Question[]} questions
 * @returns {AsyncGenerator<Influence>}
 */
export async function* explain(classifier, text, questions) {
  /** @type {Omit<Influence, "weights">[]} */
  const spans = [];
  for (const { text: word, start, end } of classifier.read(text).tokens) {
    const known = classifier.knows(word);
    const previous = spans.at(-1);
    if (previous?.start === start)
      previous.known &&= known; // one ß is read as two letters
    else spans.push({ start, end, known });
  }
  const { tokenizer, tasks } = classifier.description;
  const size = spans.length <= WHOLE ? WHOLE : CORE;
  for (let first = 0; first < spans.length; first += size) {
    const core = spans.slice(first, first + size);
    const opening = spans[Math.max(first - CONTEXT, 0)].start;
    const close = spans[Math.min(first + size + CONTEXT, spans.length) - 1].end;
    const cuts = [{ start: close, end: close }, ...core];
    const excerpts = cuts.map(
      ({ start, end }) => text.slice(opening, start) + tokenizer.gap + text.slice(end, close),
    );
    /** @type {number[][]} */
    const odds = [];
    for await (const [, outputs] of classifier.run(excerpts)) {
      const without = questions.map(({ task, label }) =>
        logOdds(outputs[`logits_${task}`], label, tasks[task].several !== null),
      );
      odds.push(without);
      if (odds.length === 1) continue; // the whole excerpt
      yield { ...core[odds.length - 2], weights: odds[0].map((whole, place) => whole - without[place]) };
    }
  }
}
