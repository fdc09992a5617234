// Probabilities to an answer, by the rules on a model's card. trainers/exporting/rules.py writes them.

/**
 * @typedef {object} Task
 * @property {string} name
 * @property {string[]} labels
 * @property {{thresholds: number[], at_least_one: boolean} | null} several
 * @property {{weights: Record<string, number>, floor: number, up_to: number} | null} familiarity
 * @property {{confidence: number, note: string}} no_opinion
 * @property {string} unfamiliar_note
 * @property {Record<string, {confidence: number, note: string}>} cuts  by the precision that each promises
 *
 * @typedef {object} Prediction
 * @property {number[]} probabilities  none where there is nothing to judge
 * @property {number[]} ranking  every class, likeliest first
 * @property {number[]} chosen  likeliest first
 * @property {number} confidence
 * @property {boolean} answered  if not, `notes` say why
 * @property {string[]} notes
 */

/** @param {string[]} notes @returns {Prediction} */
export function unjudged(notes) {
  return { probabilities: [], ranking: [], chosen: [], confidence: 0, answered: false, notes };
}

/**
 * @param {Task} task
 * @param {number[]} probabilities
 * @param {(member: string) => number} familiarityOf
 * @param {string} precision  one of the task's cuts, or "" to answer in any case
 * @param {string[]} remarks  on how the text was read
 * @returns {Prediction}
 */
export function decide(task, probabilities, familiarityOf, precision, remarks) {
  const { several, familiarity, no_opinion } = task;
  const ranking = [...probabilities.keys()].sort(
    (first, second) => probabilities[second] - probabilities[first],
  );
  let [chosen, confidence] = [ranking.slice(0, 1), probabilities[ranking[0]]];
  if (several) {
    chosen = ranking.filter(
      (label, rank) => probabilities[label] >= several.thresholds[label] || (several.at_least_one && !rank),
    );
    confidence = probabilities.reduce(
      (all, share, label) => all * (chosen.includes(label) ? share : 1 - share),
      1,
    );
  }
  const terms = Object.entries(familiarity?.weights ?? {}).map(
    ([member, weight]) => weight * familiarityOf(member),
  );
  const isUnfamiliar =
    familiarity !== null &&
    confidence <= familiarity.up_to &&
    terms.reduce((sum, term) => sum + term) < familiarity.floor;
  const cut = precision ? task.cuts[precision] : null;
  const notes = [];
  if (cut && confidence < cut.confidence) notes.push(cut.note);
  if (confidence < no_opinion.confidence) notes.push(no_opinion.note);
  if (isUnfamiliar) notes.push(task.unfamiliar_note);
  const answered = !cut || (confidence >= cut.confidence && !isUnfamiliar);
  return { probabilities, ranking, chosen, confidence, answered, notes: [...notes, ...remarks] };
}
