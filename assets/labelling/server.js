// Asking the server, and the outbox: each act waits there, and in the browser's storage, until it is saved.

const address = (path) => `${location.pathname.replace(/\/?$/, "/")}gradio_api/${path}`;
const randomName = () => Math.random().toString(36).slice(2, 12);
const UNREACHABLE = "The server does not answer.";

async function ask(request, seconds = 120) {
  let reply;
  try {
    const signal = AbortSignal.timeout(1000 * seconds);
    const body = JSON.stringify({ data: [JSON.stringify(request)] });
    const headers = { "Content-Type": "application/json" };
    const taken = await fetch(address("call/labelling"), { method: "POST", headers, body, signal });
    const events = await fetch(address(`call/labelling/${(await taken.json()).event_id}`), { signal });
    reply = JSON.parse(JSON.parse((await events.text()).match(/^event: complete\ndata: (.*)$/m)[1])[0]);
  } catch {
    throw new Error(UNREACHABLE);
  }
  if (reply.error) throw new Error(reply.error);
  return reply;
}

// A frame may be refused storage. Labelling then goes on without it.
function stored(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

const outbox = {
  prefix: "textlab act ",
  waiting: [], // {work, act}, oldest first
  last: 0,

  // What a closed or reloaded page left unsaved. The server counts an act once, however many tabs send it.
  recover() {
    const names =
      stored(() => Object.keys(localStorage).filter((name) => name.startsWith(this.prefix))) ?? [];
    this.waiting = names.sort().flatMap((name) => stored(() => JSON.parse(localStorage[name])) ?? []);
  },

  add(work, fields) {
    this.last = Math.max(this.last + 1, Date.now());
    // Half of an emoji is not valid JSON to the server.
    const whole = (_, value) => (typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "") : value);
    const act = JSON.parse(JSON.stringify({ id: `${this.last}-${randomName()}`, ...fields }, whole));
    this.waiting.push({ work, act });
    stored(() => localStorage.setItem(this.prefix + act.id, JSON.stringify({ work, act })));
    return act.id;
  },

  actsOf(work) {
    return this.waiting.filter((entry) => entry.work === work).map((entry) => entry.act);
  },

  drop(acts) {
    this.waiting = this.waiting.filter((entry) => !acts.includes(entry.act));
    for (const act of acts) stored(() => localStorage.removeItem(this.prefix + act.id));
  },
};
