// Fetching a site's data. It is stored gzipped, since static hosts seldom compress binary files, and in
// parts, since they limit a file's size.

/** @typedef {{path: string, size: number}[]} Packed */

const SITE = new URL("..", import.meta.url);
const SILENCE = 60_000; // milliseconds, after which a download is given up

/** @param {Packed} parts @param {(bytes: number) => void} arrived */
export async function unpack(parts, arrived) {
  const pieces = await Promise.all(parts.map((part) => download(part, arrived)));
  const stream = new Blob(pieces.flat()).stream().pipeThrough(new DecompressionStream("gzip"));
  try {
    return await new Response(stream).arrayBuffer();
  } catch {
    throw new Error(`The file ${parts.map((part) => part.path).join(" or ")} is damaged.`);
  }
}

/** @param {Packed[number]} part @param {(bytes: number) => void} arrived */
async function download({ path, size }, arrived) {
  const patience = new AbortController();
  const wait = () => setTimeout(() => patience.abort(), SILENCE);
  const pieces = [];
  let [timer, received, status] = [wait(), 0, 0];
  try {
    const response = await fetch(new URL(path, SITE), { signal: patience.signal });
    status = response.status;
    const reader = response.ok ? response.body?.getReader() : undefined;
    for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
      clearTimeout(timer);
      timer = wait();
      pieces.push(piece.value);
      received += piece.value.length;
      arrived(piece.value.length);
    }
  } catch {
    // The connection broke, which the count of bytes shows.
  }
  clearTimeout(timer);
  if (!status) throw new Error(`The file ${path} could not be fetched: there is no connection.`);
  if (status === 404) throw new Error(`The file ${path} is missing.`);
  if (status >= 400) throw new Error(`The file ${path} could not be fetched: the server answered ${status}.`);
  if (received < size) {
    const [some, all] = [received, size].map((bytes) => bytes.toLocaleString("en"));
    throw new Error(`The file ${path} is cut off: ${some} of its ${all} bytes arrived.`);
  }
  return pieces;
}
