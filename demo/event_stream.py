"""Every event that the page sends ends in its result, or in Gradio's "Connection Lost" and a reload.

Gradio's client reads all results from one stream, and opens it only if it believes that none is open. That
belief outlives a stream that breaks or just ends, and lags behind one that the server closes. An event sent
then waits for ever. So the client gets a stream that never ends, and this script opens the real ones.
"""

RELAY = r"""<script>
(() => {
  const plainFetch = window.fetch.bind(window);
  const awaited = new Set(); // ids of the events that the server has taken, and not yet answered
  const overtaken = new Set(); // ids whose result came before the reply that names them
  let joining = 0;
  let relaying = false;
  let client; // its request for the stream, and the way to write to it

  const tell = (message) => client.stream.enqueue(`data: ${message}\n\n`);

  async function* messagesOf(reply) {
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const lines = piece.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop();
      yield* lines.filter((line) => line.startsWith("data:")).map((line) => line.slice("data:".length));
    }
  }

  // Passes on one real stream. True if the server closed it because it had answered all that it knew of.
  async function relayStream() {
    for await (const message of messagesOf(await plainFetch(client.request, { signal: null }))) {
      const { msg, event_id } = JSON.parse(message);
      if (msg === "close_stream") return true;
      if (msg === "process_completed" && !awaited.delete(event_id)) overtaken.add(event_id);
      tell(message);
    }
    return false;
  }

  async function relay() {
    if (relaying || !client) return;
    relaying = true;
    try {
      while (awaited.size) {
        const due = [...awaited];
        const closedInOrder = await relayStream().catch(() => false);
        for (const event_id of closedInOrder ? due : [...awaited]) {
          if (awaited.delete(event_id)) tell(JSON.stringify({ msg: "broken_connection", event_id }));
        }
      }
    } finally {
      relaying = false;
    }
  }

  async function join(resource, options) {
    joining += 1;
    try {
      const reply = await plainFetch(resource, options);
      if (reply.ok) {
        const { event_id } = await reply.clone().json();
        if (!overtaken.delete(event_id)) awaited.add(event_id);
        relay();
      }
      return reply;
    } finally {
      joining -= 1;
    }
  }

  async function endlessStream(request) {
    const messages = new ReadableStream({ start: (stream) => void (client = { request, stream }) });
    relay();
    return new Response(messages.pipeThrough(new TextEncoderStream()));
  }

  window.fetch = (resource, options) => {
    const path = String(resource.url ?? resource).split("?")[0];
    if (path.endsWith("/gradio_api/queue/join")) return join(resource, options);
    if (path.endsWith("/gradio_api/queue/data")) return endlessStream(resource);
    return plainFetch(resource, options);
  };
  window.eventsUnderWay = () => joining + awaited.size;
})();
</script>"""
