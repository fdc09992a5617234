// What Python knows of each character. It comes as tables: a browser has no case folding and no
// transliteration, and its Unicode is of another year.

/**
 * @typedef {object} CharacterTables
 * @property {number[]} starts  the first code point of each run of alike characters
 * @property {string[]} kinds  of each run: any of e(moji), p(unctuation), a(lphanumeric) and d(igit)
 * @property {string[]} scripts  of each run
 * @property {Record<string, string>} folded  where case folding is not lower-casing
 * @property {Record<string, string>} romanized
 */

/** White space, as Python has it, for use inside a character class. */
export const SPACE = String.raw`\p{White_Space}\x1c-\x1f`;
export const LINE_BREAK = new RegExp(`<br[${SPACE}]*/?>`, "giu");

/** Spaces keep the rest of the text in place. @param {string} found */
export const blank = (found) => " ".repeat(found.length);

export class Characters {
  /** @param {CharacterTables} tables */
  constructor(tables) {
    this.tables = tables;
  }

  /** @param {string} text */
  casefold(text) {
    return [...text].map((letter) => this.tables.folded[letter] ?? letter.toLowerCase()).join("");
  }

  /** A letter with its accents, in a to z. @param {string} letter */
  romanize(letter) {
    return [...letter.normalize("NFC").toLowerCase()]
      .map((part) => this.tables.romanized[part] ?? "")
      .join("");
  }

  /** @param {string} token */
  isEmoji(token) {
    return this.#is("e", token);
  }

  /** @param {string} token */
  isPunctuation(token) {
    return this.#is("p", token) && !this.#is("a", last(token));
  }

  /** @param {string} token */
  isNumber(token) {
    return [...token].every((character) => this.#is("d", character));
  }

  /** @param {string} token */
  script(token) {
    return this.tables.scripts[this.#run(last(token))];
  }

  /** Of a token's first character. @param {string} kind @param {string} token */
  #is(kind, token) {
    return this.tables.kinds[this.#run(token)].includes(kind);
  }

  /** @param {string} token */
  #run(token) {
    const point = token.codePointAt(0) ?? 0;
    let [low, high] = [0, this.tables.starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.tables.starts[middle] <= point) low = middle;
      else high = middle;
    }
    return low;
  }
}

/** @param {string} token */
function last(token) {
  return [...token].at(-1) ?? "";
}
