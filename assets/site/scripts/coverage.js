// Whether a model knows enough of a text to judge it, as trainers/data/features/coverage.py has it.

import { SPACE } from "./characters.js";

/** @import { Characters } from "./characters.js" */

const MOUTH = String.raw`[()\[\]/\\|*]`;
const EMOTICON = new RegExp(
  String.raw`(?:[:;]['\-]?${MOUTH}+(?!${MOUTH})|(?<![^${SPACE}])[()]-?[:;]|-_-)(?![\p{L}\p{N}_])`,
  "gu",
);

/**
 * @param {string} text
 * @param {string[]} tokens
 * @param {(word: string) => boolean} knows
 * @param {Characters} characters
 * @returns {"no words" | "none known" | "too little" | "enough"}
 */
export function coverage(text, tokens, knows, characters) {
  const words = tokens.filter((token) => !characters.isPunctuation(token));
  const known = words.filter(knows);
  if (2 * known.length > words.length) return "enough";
  if (text.match(EMOTICON)?.some((face) => [...face].every(knows))) return "enough";
  if (!known.length) return words.length ? "none known" : "no words";
  if (known.some((word) => characters.isEmoji(word))) return "enough";
  /** @param {string[]} some */
  const scriptsOf = (some) =>
    some.filter((word) => !characters.isNumber(word)).map((word) => characters.script(word));
  const [scripts, familiar] = [scriptsOf(words), new Set(scriptsOf(known))];
  return 2 * scripts.filter((script) => familiar.has(script)).length >= scripts.length
    ? "enough"
    : "too little";
}
