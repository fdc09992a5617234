// Text to tokens and their places in it, as trainers/data/features/tokenizers.py has it.

import { blank, LINE_BREAK, SPACE } from "./characters.js";

/**
 * @import { Characters } from "./characters.js"
 * @typedef {Record<string, string>} Aliases  for a word, the others that are read as it, split by spaces
 * @typedef {{text: string, start: number, end: number}} Token
 * @typedef {{tokens(text: string): Token[], respelled(text: string): string}} Tokenizer
 */

const CHUNK = new RegExp(`[^${SPACE}]+`, "gu");
const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{Script=${script}}`)
  .join("");
const LETTER = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])`;
const WORD_END = String.raw`(?![\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}])`;
const NOT = "[nN]'[tT]";
const CLITIC = "'(?:[sSſ]|[rRvV][eE]|[lL]{2}|[dDmM])";
// A mark is a whole grapheme, of which this finds the first character.
const TOKEN = new RegExp(
  String.raw`${LETTER}+?(?=${NOT}${WORD_END})|(?:${NOT}|${CLITIC})${WORD_END}|${LETTER}+|\p{RI}{2}(?=\p{RI})|(\P{C})`,
  "gu",
);
const GRAPHEMES = new Intl.Segmenter("en");

/** @implements {Tokenizer} */
class WordTokenizer {
  /** @param {Characters} characters @param {Aliases} aliases */
  constructor(characters, aliases) {
    this.characters = characters;
    const pairs = Object.entries(aliases).flatMap(([word, others]) =>
      others.split(" ").map((other) => [other, word]),
    );
    this.readAs = new Map(/** @type {[string, string][]} */ (pairs));
  }

  /** @param {string} text */
  tokens(text) {
    const plain = text
      .replace(LINE_BREAK, blank)
      .replace(/[’‘ʼ´`＇]/g, "'")
      .replace(/[“”]/g, '"');
    const tokens = [];
    for (const { 0: chunk, index } of plain.matchAll(CHUNK)) {
      const graphemes = /^[!-~]*$/.test(chunk) ? null : GRAPHEMES.segment(chunk);
      for (let match = TOKEN.exec(chunk); match; match = TOKEN.exec(chunk)) {
        const mark = match[1] && graphemes?.containing(match.index);
        if (mark) TOKEN.lastIndex = mark.index + mark.segment.length;
        const typed = chunk.slice(match.index, TOKEN.lastIndex);
        const read = graphemes ? this.characters.casefold(typed.normalize("NFKC")) : typed.toLowerCase();
        tokens.push({
          text: this.readAs.get(read) ?? read,
          start: index + match.index,
          end: index + TOKEN.lastIndex,
        });
      }
    }
    return tokens;
  }

  respelled() {
    return "";
  }
}

const UNREADABLE = /(?![\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Common}])\p{L}/u;
const JOINERS = [" ", "'", "-"];
const ROMANIZED = /[\p{sc=Cyrillic}\p{sc=Greek}]/u;
const PART =
  /(?<apostrophe>['’‘ʼ´`])|(?<dash>\p{Pd})|(?<space>\p{White_Space}+)|(?<ou>[οΟ][υύΥΎ]\p{M}*)|\p{L}\p{M}*/gu;

/** @implements {Tokenizer} */
class LetterTokenizer {
  /** @param {Characters} characters @param {boolean} capitalize */
  constructor(characters, capitalize) {
    this.characters = characters;
    this.capitalize = capitalize;
  }

  /** @param {string} text */
  tokens(text) {
    return UNREADABLE.test(text) ? [] : this.letters(text);
  }

  /** @param {string} text */
  letters(text) {
    /** @type {Token[]} */
    const tokens = [];
    const endsInLetter = () => !JOINERS.includes(tokens.at(-1)?.text ?? " ");
    for (const { 0: part, index: start, groups = {} } of text.matchAll(PART)) {
      const end = start + part.length;
      const joiner = (groups.apostrophe && "'") || (groups.dash && "-") || (groups.space && " ");
      if (joiner) {
        if (endsInLetter()) tokens.push({ text: joiner, start, end });
        continue;
      }
      let spelling = this.spelling(part, Boolean(groups.ou));
      if (this.capitalize && !endsInLetter()) spelling = capitalized(spelling);
      for (const letter of spelling) tokens.push({ text: letter, start, end });
    }
    return endsInLetter() ? tokens : tokens.slice(0, -1);
  }

  /** @param {string} letter  with its accents @param {boolean} isOu */
  spelling(letter, isOu) {
    return isOu ? "ou" : this.characters.romanize(letter);
  }

  /** How a name in another alphabet was read. @param {string} text */
  respelled(text) {
    if (!ROMANIZED.test(text)) return "";
    const letters = this.tokens(text).map((token) => token.text);
    return capitalized(letters.join(""));
  }
}

/** A name in any script. Accents stand apart from their letters, and a mark stands before a Han character. */
class CharacterTokenizer extends LetterTokenizer {
  /** @param {string} text */
  tokens(text) {
    return this.letters(text);
  }

  /** @param {string} letter */
  spelling(letter) {
    const parts = this.characters.casefold(letter.normalize("NFKD")).replaceAll(" ", "");
    return /^\p{sc=Han}/u.test(parts) ? `々${parts}` : parts;
  }

  respelled() {
    return "";
  }
}

/** @param {string} text */
function capitalized(text) {
  return text.toLowerCase().replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
}

/** @param {string} name @param {Characters} characters @param {Aliases} aliases @returns {Tokenizer} */
export function openTokenizer(name, characters, aliases) {
  if (name === "words") return new WordTokenizer(characters, aliases);
  if (name === "characters") return new CharacterTokenizer(characters, false);
  return new LetterTokenizer(characters, name === "capitalized-letters");
}
