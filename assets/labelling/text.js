// One text at a time, with its likeliest classes first.

function textView() {
  const MOST_BUTTONS = 9,
    USUAL_BUTTONS = 6,
    DOUBLE_CLICK_MS = 300,
    LONG_TEXT = 160;
  let card = null; // on show
  let options = []; // its [class, chance] pairs, which keep their keys for as long as it is on show
  let ticked = []; // where a text may have several classes
  let shownAt = 0;
  let detour = null; // {cards, back}: texts that were asked for, in place of the queue

  const why = make("p.why-this"),
    text = make("p.text", { dir: "auto", tabIndex: 0 });
  const choices = make("div.choices"),
    matches = make("div.matches");
  const finder = field("Find or add a class", { maxLength: 200, oninput: drawMatches, onkeydown: finderKey });
  const several = make("input", { type: "checkbox", onchange: () => show(card) });
  const confirm = button(".act.onward", () => give(ticked), "Save these", make("kbd", null, "↵"));
  const clear = button(".act", () => give([]), "Remove its label");
  const skip = button(".act", pass, "Skip", make("kbd", null, "S"));
  const tools = make(
    "div.tools",
    null,
    confirm,
    skip,
    clear,
    make("label", null, several, "Several classes"),
  );
  const sheet = make("div.sheet-of-text", null, why, text, choices, finder, matches, tools);
  const nothing = make("p.empty");

  function show(next) {
    [card, shownAt, finder.value] = [next ?? null, performance.now(), ""];
    sheet.hidden = !card;
    nothing.hidden = !!card;
    if (!card) return;
    const known = [...state.standing.classes].sort((a, b) => b.count - a.count).map(({ name }) => name);
    const chances = new Map(card.guesses.filter(([name]) => known.includes(name)));
    const likeliest = [...new Set([...chances.keys(), ...known])];
    const first = likeliest.slice(0, known.length > MOST_BUTTONS ? USUAL_BUTTONS : MOST_BUTTONS);
    options = [...new Set([...first, ...card.classes])].map((name) => [name, chances.get(name)]);
    several.checked ||= card.classes.length > 1;
    ticked = [...card.classes];
    text.textContent = card.text;
    text.classList.toggle("long", card.text.length > LONG_TEXT);
    text.scrollTop = 0;
    const reason = card.drawn
      ? "Drawn at random, to measure the model"
      : "Picked because it teaches the model most";
    fill(
      why,
      card.classes.length ? ["Labelled ", ...card.classes.map(chip)] : detour ? "No label yet" : reason,
    );
    clear.hidden = !card.classes.length;
    drawChoices();
  }

  function drawChoices() {
    const choice = ([name, chance], place) => {
      const onclick = (event) => {
        if (event.detail < 2 || performance.now() - shownAt > DOUBLE_CLICK_MS) pick(name);
      };
      const made = button("", onclick, place < MOST_BUTTONS && make("kbd", null, place + 1));
      if (several.checked) made.setAttribute("aria-pressed", ticked.includes(name));
      return bar(made, name, chance);
    };
    fill(choices, options.map(choice));
    confirm.hidden = !several.checked;
    confirm.disabled = !ticked.length;
    finder.placeholder = options.length ? "Find or add a class  ( / )" : "Type its class, and press Enter";
    drawMatches();
  }

  function drawMatches() {
    const plain = (name) =>
      name
        .toLowerCase()
        .replace(/[\s_]+/g, " ")
        .trim();
    const typed = finder.value.trim(),
      words = plain(typed).split(" ");
    const found = state.standing.classes
      .map(({ name }) => name)
      .filter((name) => typed && words.every((word) => plain(name).includes(word)))
      .sort((a, b) => a.length - b.length);
    const isNew = typed && !found.some((name) => plain(name) === plain(typed));
    fill(
      matches,
      found.slice(0, 12).map((name) => button("", () => pick(name), chip(name))),
      isNew && button(".new", () => pick(learnClass(typed), true), `+ New class “${typed}”`),
    );
  }

  function finderKey(event) {
    if (event.key === "Escape") finder.blur();
    if (event.key !== "Enter" || event.isComposing) return;
    (event.shiftKey ? matches.lastChild : matches.firstChild)?.click();
  }

  function pick(name, typed = false) {
    finder.blur(); // so that the number keys work again
    if (!several.checked) return give([name], typed);
    if (typed) act({ do: "add", classes: [name] });
    if (!options.some(([known]) => known === name)) options.push([name]);
    ticked = ticked.includes(name) ? ticked.filter((other) => other !== name) : [...ticked, name];
    finder.value = "";
    drawChoices();
  }

  function give(classes, typed = false) {
    const labelled = card;
    advance();
    const told = classes.length ? `Labelled ${classes.join(", ")}` : "Removed a label";
    act({ do: "label", key: labelled.key, classes, typed, drawn: !!labelled.drawn }, told, labelled);
  }

  function pass() {
    const skipped = card,
      isAsked = !!detour;
    advance();
    if (!isAsked) act({ do: "skip", key: skipped.key }, "Skipped", skipped);
  }

  function advance() {
    if (!detour) return show(state.queue.shift());
    if (detour.cards.length) return show(detour.cards.shift());
    turnTo(detour.back);
  }

  return {
    title: "One by one",
    element: make("div", null, sheet, nothing),
    onShow: () => card?.key,

    enter(cards, back) {
      detour = cards && back ? { cards, back } : null;
      if (cards && !back) state.queue.unshift(...cards);
      advance();
    },

    leave() {
      if (card && !detour) state.queue.unshift(card);
      [card, detour] = [null, null];
    },

    update({ unlabelled, skipped, files }) {
      if (!card) advance();
      else if (!options.length && !finder.value && state.standing.classes.length) show(card);
      if (!files.length) nothing.textContent = "Add a file in the first step, and its texts will come here.";
      else if (unlabelled > skipped) nothing.textContent = "Fetching the next text…";
      else
        nothing.textContent = skipped
          ? "Only skipped texts are left. Search lists them."
          : "Every text has a label.";
    },

    press(key) {
      if (!card) return false;
      if (/^[1-9]$/.test(key) && options[key - 1]) pick(options[key - 1][0]);
      else if (key === "s" || key === "arrowright") pass();
      else if (key === "/") finder.focus();
      else if (key === "m") several.click();
      else if (key === "enter" && several.checked && ticked.length) give(ticked);
      else return false;
      return true;
    },
  };
}
