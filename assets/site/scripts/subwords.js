// Texts as windows of a pretrained encoder's subwords, as trainers/data/features/subwords.py has it.

import { blank, LINE_BREAK, SPACE } from "./characters.js";
import { rectangle } from "./features.js";
import { Tensor } from "./libraries/onnxruntime.js";
import { Tokenizer } from "./libraries/tokenizers.js";

/**
 * @import { Features, Read } from "./features.js"
 * @typedef {object} SubwordSettings
 * @property {string} key
 * @property {string} prompt
 * @property {number} window
 * @property {number} max_subwords
 * @property {boolean} lower_case
 * @property {boolean} latin_only
 * @property {{normalizer?: {type: string, lowercase?: boolean, handle_chinese_chars?: boolean}}} tokenizer
 */

const NOT_LATIN = /(?!\p{Script=Latin})\p{L}/u;
const OUTER_SPACE = new RegExp(`^[${SPACE}]+|(?<![${SPACE}])[${SPACE}]+$`, "gu");
const RARE_CHINESE = /[\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu;

/** @implements {Features} */
export class Subwords {
  /** @param {SubwordSettings} settings */
  constructor(settings) {
    this.settings = settings;
    this.tokenizer = new Tokenizer(settings.tokenizer, {});
    this.unknown = ["[UNK]", "<unk>"].map((token) => this.tokenizer.token_to_id(token));
    this.prompt = this.#ids(settings.prompt);
    const [own, { ids }] = [this.#ids("a"), this.tokenizer.encode("a")];
    this.opening = ids.slice(0, ids.indexOf(own[0]));
    this.closing = ids.slice(this.opening.length + own.length);
  }

  /** @param {string} word */
  knows(word) {
    if (this.settings.latin_only && NOT_LATIN.test(word)) return false;
    const pieces = this.#ids(word);
    return pieces.length > 0 && !pieces.some((piece) => this.unknown.includes(piece));
  }

  /** @param {Read[]} texts */
  inputs(texts) {
    const byText = texts.map((text) => this.windows(text.clipped));
    const windows = byText.flat();
    // A text's vector is the mean of its windows', each counting by its length.
    const shares = byText.map((own) => {
      const total = own.flat().length;
      return windows.map((window) => (own.includes(window) ? window.length / total : 0));
    });
    const { key } = this.settings;
    return {
      [`subwords_${key}`]: rectangle("int32", windows),
      [`window_lengths_${key}`]: new Tensor(Int32Array.from(windows, (window) => window.length)),
      [`window_shares_${key}`]: rectangle("float32", shares),
    };
  }

  /** A long text is cut into windows of even length, each with the prompt. @param {string} text */
  windows(text) {
    const { prompt, lower_case, max_subwords, window } = this.settings;
    const read = (lower_case ? text.toLowerCase() : text).replace(LINE_BREAK, blank).replace(/\p{Cs}/gu, " ");
    const ids = this.#ids(prompt + read);
    let prompted = 0;
    while (prompted < this.prompt.length && ids[prompted] === this.prompt[prompted]) prompted++;
    const opening = [...this.opening, ...ids.slice(0, prompted)];
    let own = ids.slice(prompted);
    if (own.length > max_subwords) {
      own = [...own.slice(0, max_subwords >> 2), ...own.slice(-((max_subwords * 3) >> 2))];
    }
    const room = Math.max(window - opening.length - this.closing.length, 1);
    const count = Math.max(Math.ceil(own.length / room), 1);
    /** @param {number} part */
    const start = (part) => part * Math.floor(own.length / count) + Math.min(part, own.length % count);
    return Array.from({ length: count }, (_, part) => [
      ...opening,
      ...own.slice(start(part), start(part + 1)),
      ...this.closing,
    ]);
  }

  /** @param {string} text @returns {number[]} */
  #ids(text) {
    // The library differs from Python's in two things: it writes a final sigma, and it misses rare Chinese.
    const { type, lowercase, handle_chinese_chars } = this.settings.tokenizer.normalizer ?? {};
    let read = text.replace(OUTER_SPACE, "");
    if (type === "BertNormalizer" && lowercase) read = read.replaceAll("Σ", "σ");
    if (type === "BertNormalizer" && handle_chinese_chars) read = read.replace(RARE_CHINESE, " $& ");
    return this.tokenizer.encode(read, { add_special_tokens: false }).ids;
  }
}
