// The classes, each with its examples; and a box to try the model on any text.

function classesView() {
  const grid = make("div.cards"),
    guesses = make("div.choices.tried");
  const trial = field("Try a text", { maxLength: 5000, oninput: guess });
  let isGuessing = false,
    guessed;

  const addClasses = (typed) => {
    const classes = typed
      .split(/[,;，、\n]/)
      .filter((name) => name.trim())
      .map(learnClass);
    act({ do: "add", classes }, `Added ${classes.join(", ")}`);
  };
  const names = field("Class names, with commas between", {
    placeholder: "refund, delivery, …",
    maxLength: 100000,
  });
  names.onpaste = (event) => {
    event.preventDefault(); // an input would run a pasted column's lines together
    const lines = event.clipboardData
      .getData("text")
      .trim()
      .split(/\s*\n\s*/);
    names.setRangeText(lines.join(", "), names.selectionStart, names.selectionEnd, "end");
  };

  async function guess() {
    const wanted = [state.work, trial.value.trim(), state.standing.fitted];
    if (isGuessing || String(wanted) === guessed) return;
    isGuessing = true;
    const canGuess = wanted[1] && wanted[2] >= 0;
    const reply = canGuess ? await ask({ work: wanted[0], guess: wanted[1] }).catch(() => ({})) : {};
    fill(
      guesses,
      (reply.guesses ?? []).slice(0, 4).map((pair) => bar(make("div"), ...pair)),
    );
    [isGuessing, guessed] = [false, String(wanted)];
    if (state.standing) guess();
  }

  function classCard({ name }) {
    const addExample = (text) => act({ do: "example", text, classes: [name] }, `Added an example of ${name}`);
    const rename = (typed) => {
      const isTaken = state.standing.classes.some((other) => other.name === typed);
      act({ do: "rename", classes: [name, typed] }, `${isTaken ? "Merged" : "Renamed"} ${name} → ${typed}`);
    };
    const remove = () => act({ do: "remove", classes: [name] }, `Removed ${name}, with its labels`);
    const size = button(".link", () => turnTo("search", `class:${name}`)),
      examples = make("ul");
    const made = make(
      "section.card.class",
      { style: colourOf(name), "aria-label": name },
      make("header", null, make("b", { dir: "auto" }, breakable(name)), size),
      examples,
      entry(field("Type an example", { maxLength: 5000 }), "Add", addExample),
      make(
        "details",
        null,
        make("summary", null, "Rename, merge or remove"),
        entry(
          field("A new name, or a class to merge with", { list: CLASS_LIST, maxLength: 200 }),
          "Apply",
          rename,
        ),
        button(".act.danger", remove, "Remove this class"),
      ),
    );
    made.update = (now) => {
      size.textContent =
        count(now.count, "label") + (now.share == null ? "" : `, guessed for ${percent(now.share)}`);
      redraw(examples, now.examples, () => now.examples.map((text) => make("li", { dir: "auto" }, text)));
    };
    return made;
  }

  const trying = make("div.trying", null, trial, guesses);
  return {
    title: "Classes",
    element: withAdvice(
      "Type class names, with commas between. Two are enough for first guesses, and examples improve them.",
      entry(names, "Add classes", addClasses),
      trying,
      grid,
    ),

    update({ classes }) {
      keepChildren(grid, classes, ({ name }) => name, classCard);
      trying.hidden = classes.length < 2;
      guess();
    },
  };
}
