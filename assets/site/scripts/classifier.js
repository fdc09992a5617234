// A loaded model: texts to predictions. Its networks, their blend and its link are all in the ONNX file.

import { Characters, SPACE } from "./characters.js";
import { coverage } from "./coverage.js";
import { unpack } from "./download.js";
import { NgramTable, Vocabulary } from "./features.js";
import { env, InferenceSession, Tensor } from "./libraries/onnxruntime.js";
import { decide, unjudged } from "./rules.js";
import { Subwords } from "./subwords.js";
import { openTokenizer } from "./tokenizers.js";

/**
 * @import { CharacterTables } from "./characters.js"
 * @import { Packed } from "./download.js"
 * @import { Features, Hashing, Read, WordList } from "./features.js"
 * @import { Prediction, Task } from "./rules.js"
 * @import { SubwordSettings } from "./subwords.js"
 * @import { Aliases, Token } from "./tokenizers.js"
 *
 * @typedef {({kind: "words"} & WordList) | ({kind: "ngrams"} & WordList & Hashing)
 *   | ({kind: "subwords"} & SubwordSettings)} Member
 * @typedef {object} Description
 * @property {{name: string, unit: string, ask: string, gap: string, aliases: Aliases}} tokenizer
 * @property {number} max_tokens
 * @property {number} max_characters
 * @property {number} cost  of a token
 * @property {CharacterTables} characters
 * @property {Record<string, Member>} members  by number; those that share inputs stand once
 * @property {Task[]} tasks
 *
 * @typedef {Read & {text: string, tokens: Token[], unread: Token[]}} Text
 */

const BATCH_COST = 1500; // tokens times their cost. A key press waits for the batch that is under way

export class Classifier {
  /**
   * @param {Record<string, Packed>} files  the runtime among them, unless it has been started
   * @param {(bytes: number) => void} arrived
   */
  static async open(files, arrived) {
    const loading = Object.entries(files).map(async ([name, parts]) => [name, await unpack(parts, arrived)]);
    /** @type {Record<string, ArrayBuffer>} */
    const data = Object.fromEntries(await Promise.all(loading));
    env.wasm.numThreads = 1; // more need headers that static hosts seldom send
    env.wasm.wasmBinary ??= data.runtime;
    const session = await InferenceSession.create(data.network, { logSeverityLevel: 3 });
    /** @type {Description} */
    const description = JSON.parse(new TextDecoder().decode(data.description));
    /** @type {Map<string, Features>} */
    const members = new Map();
    for (const [number, member] of Object.entries(description.members)) {
      if (member.kind === "subwords") members.set(number, new Subwords(member));
      if (member.kind === "words") members.set(number, new Vocabulary(number, member));
      if (member.kind === "ngrams") {
        const [kept, scales] = [data[`kept_${number}`], data[`scales_${number}`]];
        members.set(number, new NgramTable(number, member, new Uint8Array(kept), new Float32Array(scales)));
      }
    }
    return new Classifier(description, members, session);
  }

  /** @param {Description} description @param {Map<string, Features>} members @param {InferenceSession} session */
  constructor(description, members, session) {
    this.description = description;
    this.members = members;
    this.session = session;
    this.characters = new Characters(description.characters);
    this.tokenizer = openTokenizer(
      description.tokenizer.name,
      this.characters,
      description.tokenizer.aliases,
    );
  }

  /** @param {string} word */
  knows = (word) => [...this.members.values()].some((member) => member.knows(word));

  /** @param {string} text @returns {Text} */
  read(text) {
    const tokens = this.tokenizer.tokens(text);
    const unread = tokens.splice(this.description.max_tokens);
    const clipped = unread.length ? text.slice(0, tokens.at(-1)?.end) : text;
    return { text, tokens, unread, clipped, words: tokens.map((token) => token.text) };
  }

  /**
   * Yields, for each text as it is done, the prediction of each task.
   * @param {string[]} texts
   * @param {string} precision
   * @returns {AsyncGenerator<Prediction[]>}
   */
  async *predict(texts, precision) {
    const { tasks, max_characters } = this.description;
    /** @param {string} text */
    const isTooLong = (text) => text.length > max_characters && [...text].length > max_characters;
    let place = 0;
    for await (const [read, outputs] of this.run(texts.map((text) => (isTooLong(text) ? "" : text)))) {
      const text = texts[place++];
      const covered = coverage(read.text, read.words, this.knows, this.characters);
      const remarks = isTooLong(text)
        ? [`A text has ${count([...text].length)} characters; the limit is ${count(max_characters)}.`]
        : this.#remarks(read, covered);
      /** @param {string} member */
      const familiarityOf = (member) =>
        this.members.get(member)?.familiarity?.(read) ?? outputs[`familiarity_${member}`][0];
      yield tasks.map((task, number) =>
        covered === "enough"
          ? decide(task, outputs[`probabilities_${number}`], familiarityOf, precision, remarks)
          : unjudged(remarks),
      );
    }
  }

  /**
   * Yields each text as it was read, with its row of each of the graph's outputs.
   * @param {Iterable<string>} texts
   * @returns {AsyncGenerator<[Text, Record<string, number[]>]>}
   */
  async *run(texts) {
    for (const batch of this.#batches(texts)) {
      const lengths = new Tensor(Int32Array.from(batch, (text) => Math.max(text.words.length, 1)));
      const inputs = Object.assign(
        { lengths },
        ...[...this.members.values()].map((member) => member.inputs(batch)),
      );
      const outputs = Object.entries(await this.session.run(inputs));
      for (const [row, text] of batch.entries()) {
        const rows = outputs.map(([name, { data, dims }]) => [
          name,
          Array.from(/** @type {Float32Array} */ (data).subarray(row * dims[1], (row + 1) * dims[1])),
        ]);
        yield [text, Object.fromEntries(rows)];
      }
    }
  }

  /** @param {Iterable<string>} texts */
  *#batches(texts) {
    /** @type {Text[]} */
    let batch = [];
    let width = 1;
    for (const text of texts) {
      const read = this.read(text);
      width = Math.max(width, read.words.length);
      if (batch.length && (batch.length + 1) * width * this.description.cost > BATCH_COST) {
        yield batch;
        [batch, width] = [[], Math.max(read.words.length, 1)];
      }
      batch.push(read);
    }
    if (batch.length) yield batch;
  }

  /** @param {Text} read @param {ReturnType<typeof coverage>} covered */
  #remarks({ text, words, unread }, covered) {
    const { unit, ask } = this.description.tokenizer;
    if (covered === "no words") return [ask];
    if (covered !== "enough") {
      return [`The model knows ${covered === "none known" ? "none" : "too few"} of these ${unit}.`];
    }
    const remarks = [];
    const respelled = this.tokenizer.respelled(text);
    if (respelled) remarks.push(`Read as “${respelled}”.`);
    const emoji = [...new Set(words)].filter((word) => this.characters.isEmoji(word) && !this.knows(word));
    if (emoji.length) remarks.push(`The model has never seen ${emoji.slice(0, 5).join(" ")}.`);
    if (unread.length) {
      const rest = [...text.slice(unread[0].start)].slice(0, 40).join("");
      const opening = rest.match(new RegExp(`[^${SPACE}]+`, "gu"))?.join(" ") ?? "";
      remarks.push(
        `The model reads the first ${count(words.length)} ${unit} and marks.`,
        `It left out the last ${count(unread.length)}, from “${opening}…”.`,
      );
    }
    return remarks;
  }
}

/** @param {number} number */
function count(number) {
  return number.toLocaleString("en");
}
