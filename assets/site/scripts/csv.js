// Reading a visitor's CSV, and writing it back with columns added. Papa Parse does the parsing.

/** @typedef {{header: string[], rows: string[][], delimiter: string}} Table */

const MOST_BYTES = 50e6;
// What a spreadsheet would run. An amount or a phone number is no formula.
const FORMULA = /^(?![-+]?[\d.,\s]*%?$)\s*[=＝+\-@＋－＠]/;

/** @param {File} file @param {string} encoding  if it has no byte order mark */
async function decoded(file, encoding) {
  if (file.size > MOST_BYTES)
    throw new Error(`${file.name} is over ${MOST_BYTES / 1e6} MB, which is the limit.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const mark = bytes.subarray(0, 2).join();
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be", "239,187": "utf-8" }[mark];
  if (!marked && bytes.includes(0)) throw new Error(`${file.name} is not a text file. Save it as CSV.`);
  try {
    return new TextDecoder(marked ?? encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not in ${marked ?? encoding}. Choose its encoding.`);
  }
}

/** @param {File} file @param {string} encoding @param {boolean} hasHeader @returns {Promise<Table>} */
export async function readTable(file, encoding, hasHeader) {
  const text = await decoded(file, encoding);
  /** @param {string} delimiter @param {number} preview @returns {Papa.ParseResult<string[]>} */
  const parse = (delimiter, preview) => Papa.parse(text, { delimiter, preview, skipEmptyLines: true });
  // The first line decides: a comma in the texts of a single column parts nothing.
  const widths = ["\t", ";", ","].map((delimiter) => ({
    delimiter,
    width: parse(delimiter, 5).data[0]?.length,
  }));
  const { delimiter, width } = widths.reduce((best, other) => (other.width > best.width ? other : best));
  const isList = /\.txt$/i.test(file.name) && delimiter !== "\t";
  let rows = text.split(/\r\n?|\n/).flatMap((line) => (line ? [[line]] : []));
  if (!isList) {
    const { data, errors } = parse(delimiter, 0);
    // Where a single column's texts have quotation marks of their own, each line is a text.
    const isQuoted = width === 1 && !errors.length;
    if (errors.length && width > 1) {
      throw new Error(`Row ${(errors[0].row ?? 0) + 1} of ${file.name} has a quotation mark out of place.`);
    }
    if (width > 1) rows = data;
    if (isQuoted) rows = data.map((cells) => [cells.join(delimiter)]);
  }
  const columns = rows[0]?.length ?? 0;
  const long = rows.findIndex((cells) => cells.slice(columns).some(Boolean));
  if (long >= 0) {
    throw new Error(
      `Row ${long + 1} of ${file.name} has ${rows[long].length} cells, and the first has ${columns}.`,
    );
  }
  rows = rows.map((cells) => Array.from({ length: columns }, (_, place) => cells[place] ?? ""));
  const header = hasHeader ? rows.shift() : rows[0]?.map((_, place) => `column ${place + 1}`);
  if (!header || !rows.length) throw new Error(`${file.name} has no rows.`);
  return { header, rows, delimiter: columns > 1 ? delimiter : "," };
}

/**
 * The columns that the model trained on, or else the one with the most varied words.
 * @param {Table} table
 * @param {string} trainedOn  a name, or several with commas between
 */
export function guessTextColumns({ header, rows }, trainedOn) {
  const names = header.map((name) => name.trim().toLowerCase());
  const own = trainedOn.toLowerCase();
  const named = [[own], own.split(", "), ["text"]].find((all) =>
    all.every((name) => name && names.includes(name)),
  );
  if (named) return named.map((name) => names.indexOf(name));
  const letters = header.map((_, place) => {
    const values = new Set(rows.slice(0, 200).map((cells) => cells[place].slice(0, 300)));
    return [...values].join("").replace(/\P{L}/gu, "").length;
  });
  return [letters.indexOf(Math.max(...letters))];
}

/** A row's text: the chosen cells that are filled, a line each. @param {string[]} cells @param {number[]} columns */
export function textOf(cells, columns) {
  const filled = columns.map((place) => cells[place].trim()).filter(Boolean);
  return filled.join("\n").normalize("NFC").replaceAll("\u00a0", " ");
}

/** The visitor's own columns keep their names. @param {string[]} header @param {string[]} added */
export function withColumns(header, added) {
  const names = [...header];
  for (let name of added) {
    while (names.some((taken) => taken.toLowerCase() === name.toLowerCase())) name = `predicted ${name}`;
    names.push(name);
  }
  return names;
}

/** @param {Table} table */
export function writeTable({ header, rows, delimiter }) {
  const text = Papa.unparse([header, ...rows], { delimiter, escapeFormulae: FORMULA });
  const formulas = [header, ...rows].flat().filter((cell) => FORMULA.test(cell)).length;
  // Without the byte order mark, Excel reads UTF-8 as the local code page.
  return { file: new Blob(["\ufeff", text, "\r\n"], { type: "text/csv" }), formulas };
}
