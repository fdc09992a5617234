// Finding texts, to label them or to put their labels right.

function searchView() {
  const PLACES = { all: "All texts", labelled: "Labelled", doubtful: "Probably wrong", skipped: "Skipped" };
  const words = field("Search the texts", { type: "search", maxLength: 200, oninput: search });
  const within = make("select", { "aria-label": "Where to search", onchange: search });
  const list = make("div.found");
  let isSearching = false,
    searched;

  async function search() {
    const { version, reviewed, fitted } = state.standing,
      query = [words.value, within.value];
    const wanted = JSON.stringify([state.work, query, version, reviewed, fitted]);
    if (isSearching || wanted === searched) return;
    isSearching = true;
    const { cards = [] } = await ask({ work: state.work, search: query }).catch(tell);
    redraw(list, [cards, query[1]], () => (cards.length ? cards.map(row(cards, query[1])) : none(query)));
    [isSearching, searched] = [false, wanted];
    if (state.standing) search();
  }

  const none = ([typed, place]) =>
    make(
      "p.empty",
      null,
      place === "doubtful" && !typed ? "No label looks wrong so far." : "No text was found.",
    );

  const row = (cards, place) => (card, number) => {
    const open = () => turnTo("text", place === "doubtful" ? cards.slice(number) : [card], "search");
    const [guess] = card.guesses[0] ?? [];
    const hint = guess && !card.classes.includes(guess) && make("small", null, `reads like ${guess}`);
    return button(
      "",
      open,
      make("span.words", { dir: "auto" }, card.text),
      make("span", null, card.classes.map(chip), hint),
    );
  };

  function offerPlaces({ classes }) {
    const chosen = within.value;
    const places = [...Object.entries(PLACES), ...classes.map(({ name }) => [`class:${name}`, name])];
    redraw(within, places, () => places.map(([value, title]) => make("option", { value }, title)));
    within.value = places.some(([value]) => value === chosen) ? chosen : "all";
  }

  return {
    title: "Search",
    element: make("div", null, make("div.entry", null, words, within), list),
    focus: () => words.focus(),

    enter(place) {
      offerPlaces(state.standing);
      if (place) [within.value, words.value] = [place, ""];
    },

    update(standing) {
      offerPlaces(standing);
      search();
    },
  };
}
