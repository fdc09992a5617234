// How far the labelling has come, how good the model is, and the ways onward.

function progressView() {
  const score = make("div.score"),
    doubts = make("div"),
    files = make("div.files"),
    remarks = make("div");
  const added = make("div.files");
  const onlyDrawn = make("input", { type: "checkbox", onchange: () => drawOnly(onlyDrawn.checked) });
  const onchange = () => act({ do: "encoder", text: encoder.value });
  const encoder = make("select", { "aria-label": "Reads the texts with", onchange });

  function drawOnly(isOn) {
    state.onlyDrawn = isOn;
    sync();
  }

  async function download(number) {
    await allSaved();
    const { file } = await ask({ work: state.work, download: number }).catch(tell);
    if (file)
      make("a", {
        href: address(`file=${encodeURIComponent(file)}`),
        download: file.split(/[\\/]/).pop(),
      }).click();
  }

  function estimated({ accuracy, interval: [low, high], rows, gain, changed, pays }) {
    const place = `--low: ${percent(low)}; --high: ${percent(high)}; --at: ${percent(accuracy)}`;
    const verdict = {
      yes: "More labels still pay.",
      no: "More labels hardly pay now.",
      unclear: "Too early to say if more labels pay.",
    };
    const points = Math.round(100 * gain);
    const effect = points
      ? `${points > 0 ? "gained" : "lost"} ${count(Math.abs(points), "point")}`
      : "gained nothing";
    return [
      make("p", null, make("strong", null, percent(accuracy)), " right so far"),
      make("div.interval", { style: place, "aria-hidden": true }, make("i"), make("b")),
      make(
        "small",
        null,
        `95% interval ${percent(low)} to ${percent(high)}, on ${count(rows, "text")} drawn at random`,
      ),
      make("p.pays", null, verdict[pays]),
      make(
        "small",
        null,
        `The later half of your labels ${effect}, and changed ${percent(changed)} of the guesses.`,
      ),
    ];
  }

  function awaited({ drawn, fewestDrawn, files }) {
    if (!files.length) return make("small", null, "Typed examples give no estimate. Add a file for one.");
    const needed = `It needs ${fewestDrawn} texts drawn at random, which come up one by one. You have ${drawn}.`;
    return [
      make("p", null, "How good is it?"),
      make(
        "div.interval",
        { style: `--low: 0%; --high: ${percent(Math.min(drawn / fewestDrawn, 1))}` },
        make("i"),
      ),
      make("small", null, drawn < fewestDrawn ? needed : "Working it out, once there are two classes."),
    ];
  }

  const train = async () => {
    await allSaved();
    element.dispatchEvent(new CustomEvent("step", { detail: "train", bubbles: true }));
  };
  return {
    element: make(
      "aside",
      null,
      score,
      doubts,
      button(".act.onward", train, "Train a model →"),
      files,
      remarks,
      make(
        "details",
        null,
        make("summary", null, "Options"),
        make("label", null, onlyDrawn, "Draw every text at random, to narrow the interval"),
        make("label", null, "Reads the texts with", encoder),
        added,
      ),
    ),

    update(standing) {
      const { estimate, drawn, doubtful, hasTyped, unread, activity, trouble, encoders } = standing;
      redraw(score, [estimate ?? drawn, standing.files], () =>
        estimate ? estimated(estimate) : awaited(standing),
      );
      const review = () => turnTo("search", "doubtful");
      redraw(
        doubts,
        doubtful,
        () => doubtful > 0 && button(".act.doubts", review, `${count(doubtful, "label")} may be wrong`),
      );
      const offered = hasTyped ? [...standing.files, [0, "the typed examples"]] : standing.files;
      const title = (name) => (offered.length > 1 ? `Download ${name}` : "Download with labels");
      redraw(files, offered, () =>
        offered.map(([number, name]) => button(".act", () => download(number), title(name))),
      );
      const takeOut = ([number, name]) =>
        button(".act.danger", () => act({ do: "undo", text: `file ${number}` }), `Take out ${name}`);
      redraw(added, standing.files, () => standing.files.slice(1).map(takeOut));
      const reading = unread > 0 && `Reading ${count(unread, "more text")} in the background.`;
      fill(
        remarks,
        [trouble, activity, reading].map((remark) => remark && make("small", null, remark)),
      );
      redraw(encoder, [encoders, standing.encoder], () =>
        encoders.map(([value, name]) =>
          make("option", { value, selected: value === standing.encoder }, name),
        ),
      );
    },
  };
}
