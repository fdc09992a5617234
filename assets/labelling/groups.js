// Groups of similar texts. Naming one labels its first text, and the model learns the rest from that.

function groupsView() {
  const grid = make("div.cards"),
    waiting = make("p.empty");
  const regroup = () => {
    state.regroup = true;
    sync();
  };
  const more = button(".act", regroup, "Other groups");

  function groupCard(group) {
    const name = (typed) => {
      const classes = [learnClass(typed)];
      act({ do: "label", key: group.key, classes, typed: true }, `Named a group ${classes[0]}`);
      made.update({ ...group, classes });
      if (matchMedia("(pointer: fine)").matches) grid.querySelector(".card:not(.done) input")?.focus();
    };
    const skip = () => {
      act({ do: "skip", key: group.key }, "Skipped a group");
      made.update({ ...group, skipped: true });
    };
    const form = entry(field("Its class", { list: CLASS_LIST, maxLength: 200 }), "Name", name);
    form.append(button(".act.quiet", skip, "Skip"));
    const verdict = make("div.verdict");
    const made = make(
      "section.card.group",
      null,
      make(
        "header",
        null,
        make("b", { dir: "auto" }, group.keywords.join(" · ")),
        make("small", null, percent(group.share)),
      ),
      make("p.first", { dir: "auto" }, group.text),
      make(
        "ul",
        null,
        group.others.map((text) => make("li", { dir: "auto" }, text)),
      ),
      verdict,
      form,
    );
    made.update = ({ classes, skipped, guesses }) => {
      const isDone = classes.length > 0 || skipped,
        likely = guesses[0]?.[1] > 0.5 && guesses[0][0];
      made.classList.toggle("done", isDone);
      form.hidden = isDone;
      redraw(verdict, [classes, skipped, likely], () => {
        if (isDone) return classes.length ? classes.map(chip) : "Skipped";
        return likely && button(".merge", () => name(likely), "Merge with ", chip(likely));
      });
    };
    return made;
  }

  const advice = "Name a group by its first text. Give two the same name to merge them. ";
  return {
    title: "Groups",
    element: withAdvice(
      [advice, button(".link", () => turnTo("classes"), "Or type your class names.")],
      grid,
      waiting,
      make(
        "div.tools",
        null,
        button(".act.onward", () => turnTo("text"), "Go on one by one"),
        more,
      ),
    ),

    update({ groups, activity }) {
      keepChildren(grid, groups ?? [], (group) => group.key, groupCard);
      waiting.hidden = groups?.length > 0;
      waiting.textContent = groups
        ? "No texts are left to group."
        : activity || "Reading your texts, to find groups…";
      more.disabled = !groups;
    },
  };
}
