// Tokens to a network's inputs, as vocabulary.py and ngrams.py in trainers/data/features/ have it.

import { createCRC32, createSHA256 } from "./libraries/hash-wasm.js";
import { Tensor } from "./libraries/onnxruntime.js";

/**
 * @typedef {object} Features
 * @property {(word: string) => boolean} knows
 * @property {(texts: Read[]) => Record<string, Tensor>} inputs
 * @property {(text: Read) => number} [familiarity]  unless the graph gives it
 *
 * @typedef {{words: string[], clipped: string}} Read  a text, as far as the model reads it
 * @typedef {{words: string[], concealed: boolean}} WordList  concealed words are digests
 * @typedef {{word_order: number, character_order: number, bits: number, weighting: string}} Hashing
 */

const UNKNOWN = 1;
const [EDGE, MIX] = [0x9e3779b9, 0x85ebca6b];
const PIECE = 4; // letters that an unseen word must share with a known one to count as known

const [crc32, sha256] = await Promise.all([createCRC32(), createSHA256()]);

/** @param {string} word */
const digestOf = (word) => `#${sha256.init().update(word).digest().slice(0, 16)}`;

/** A row for each text, padded with 0. @param {"int32" | "float32"} type @param {number[][]} rows */
export function rectangle(type, rows) {
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 1);
  const values = new (type === "int32" ? Int32Array : Float32Array)(rows.length * width);
  for (const [number, row] of rows.entries()) values.set(row, number * width);
  return new Tensor(type, values, [rows.length, width]);
}

/** @implements {Features} */
export class Vocabulary {
  /** @param {string} member @param {WordList} list */
  constructor(member, { words, concealed }) {
    this.member = member;
    this.concealed = concealed;
    this.ids = new Map(words.map((word, place) => [word, UNKNOWN + 1 + place]));
  }

  /** @param {string} word */
  knows(word) {
    return this.#idOf(word) !== UNKNOWN;
  }

  /** @param {Read[]} texts */
  inputs(texts) {
    const ids = texts.map((text) => text.words.map((word) => this.#idOf(word)));
    return { [`ids_${this.member}`]: rectangle("int32", ids) };
  }

  /** @param {string} word */
  #idOf(word) {
    return this.ids.get(this.concealed ? digestOf(word) : word) ?? UNKNOWN;
  }
}

const BITS_SET = Uint8Array.from({ length: 256 }, (_, byte) => byte.toString(2).replaceAll("0", "").length);

/** @implements {Features} */
export class NgramTable {
  /**
   * @param {string} member
   * @param {WordList & Hashing} settings
   * @param {Uint8Array} kept  one bit for each bucket
   * @param {Float32Array} scales  for each row
   */
  constructor(member, settings, kept, scales) {
    this.member = member;
    this.settings = settings;
    this.kept = kept;
    this.scales = scales;
    this.known = new Set(settings.concealed ? settings.words : settings.words.flatMap((w) => this.#signs(w)));
    this.rowsBefore = new Uint32Array(kept.length); // each byte of `kept`
    for (let byte = 1; byte < kept.length; byte++) {
      this.rowsBefore[byte] = this.rowsBefore[byte - 1] + BITS_SET[kept[byte - 1]];
    }
  }

  /** @param {string} word */
  knows(word) {
    return this.#signs(word).some((sign) => this.known.has(this.settings.concealed ? digestOf(sign) : sign));
  }

  /** @param {Read[]} texts */
  inputs(texts) {
    const bags = texts.map((text) => this.#kinds(text.words).flatMap((buckets) => this.#weighed(buckets)));
    const [ids, weights] = [0, 1].map((part) => bags.map((bag) => bag.map((entry) => entry[part])));
    return {
      [`ids_${this.member}`]: rectangle("int32", ids),
      [`weights_${this.member}`]: rectangle("float32", weights),
    };
  }

  /** The share of a text's distinct n-grams that the table has. @param {Read} text */
  familiarity({ words }) {
    const distinct = new Set(this.#kinds(words).flat());
    return [...distinct].filter((bucket) => this.#rowOf(bucket)).length / Math.max(distinct.size, 1);
  }

  /** The buckets of a text's word n-grams, and those of its letter n-grams. @param {string[]} words */
  #kinds(words) {
    const { word_order, character_order, bits } = this.settings;
    const codes = words.map((word) => Number.parseInt(crc32.init().update(word).digest(), 16));
    const spellings = (character_order ? words : []).flatMap((word) => {
      const points = [...word].map((letter) => letter.codePointAt(0) ?? 0);
      return this.#buckets(points, Math.min(2, character_order), character_order);
    });
    return [this.#buckets(codes, 1, word_order), spellings.map((bucket) => bucket + (1 << bits))];
  }

  /** 0 if the table lacks it. @param {number} bucket */
  #rowOf(bucket) {
    const upToHere = this.kept[bucket >> 3] >> (7 - (bucket & 7));
    return upToHere & 1 ? this.rowsBefore[bucket >> 3] + BITS_SET[upToHere] : 0;
  }

  /** Of every run of symbols. @param {number[]} inner @param {number} shortest @param {number} longest */
  #buckets(inner, shortest, longest) {
    const symbols = [EDGE, ...inner, EDGE];
    const buckets = [];
    for (let start = 0; start < symbols.length; start++) {
      let hash = 0;
      for (let length = 1; length <= longest && start + length <= symbols.length; length++) {
        hash = Math.imul(hash ^ symbols[start + length - 1], MIX);
        hash ^= hash >>> 15;
        if (length >= shortest) buckets.push(Math.imul(hash, MIX) >>> (32 - this.settings.bits));
      }
    }
    return buckets;
  }

  /** Rows and their weights: plain counts, or scaled to unit length. @param {number[]} buckets */
  #weighed(buckets) {
    /** @type {Map<number, number>} */
    const counts = new Map();
    for (const bucket of buckets) {
      const row = this.#rowOf(bucket);
      if (row) counts.set(row, (counts.get(row) ?? 0) + 1);
    }
    const { weighting } = this.settings;
    if (weighting === "counts") return [...counts];
    const scaled = [...counts].map(([row, count]) => [
      row,
      this.scales[row] * (weighting === "tf-idf" ? 1 + Math.log(count) : 1),
    ]);
    const norm = Math.sqrt(scaled.reduce((sum, [, value]) => sum + value * value, 0));
    return scaled.map(([row, value]) => [row, value / Math.max(norm, 1e-6)]);
  }

  /** What a word is known by: itself and, where letters are counted, its pieces. @param {string} word */
  #signs(word) {
    if (this.settings.character_order < PIECE) return [word];
    const letters = [...word];
    const pieces = letters
      .slice(PIECE - 1)
      .map((_, start) => ` ${letters.slice(start, start + PIECE).join("")}`);
    return [word, ...pieces];
  }
}
