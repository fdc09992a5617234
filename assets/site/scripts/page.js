// The tabs, and links to them.

import { Host } from "./host.js";
import { offerLabelling } from "./labelling.js";
import { Tab } from "./tab.js";
import { find } from "./views.js";

/**
 * @import { Packed } from "./download.js"
 * @import { Model } from "./tab.js"
 */

/**
 * @param {{runtime: Packed, models: Model[]}} site
 * @param {(error: unknown) => Promise<string>} complaint  says what went wrong
 */
export function start({ runtime, models }, complaint) {
  const host = new Host(runtime);
  const tabs = models.map(
    (model, number) => new Tab(find(document, `#panel-${number}`, HTMLElement), model, host, complaint),
  );
  const buttons = models.map((_, number) => find(document, `#tab-${number}`, HTMLButtonElement));
  let chosen = 0;

  /** @param {number} number */
  function show(number) {
    chosen = number;
    for (const [place, tab] of tabs.entries()) {
      tab.panel.hidden = place !== number;
      buttons[place].ariaSelected = String(place === number);
    }
    tabs[number].answer();
  }

  /** What is typed is kept for a reload, and stays out of the address and the browser's history. */
  function remember() {
    const { model, box } = tabs[chosen];
    try {
      history.replaceState({ text: box.value }, "", `?${new URLSearchParams({ tab: model.name })}`);
    } catch {
      // Safari refuses more than 100 in 10 s; leaving the box tries again.
    }
  }

  function followLink() {
    const name = new URLSearchParams(location.search).get("tab");
    const number = Math.max(
      models.findIndex((model) => model.name === name),
      0,
    );
    const { box } = tabs[number];
    box.value = new URLSearchParams(location.hash.slice(1)).get("text") ?? history.state?.text ?? box.value;
    show(number);
  }

  for (const [number, tab] of tabs.entries()) {
    buttons[number].addEventListener("click", () => {
      show(number);
      remember();
    });
    tab.box.addEventListener("input", remember);
    tab.box.addEventListener("change", remember);
    offerLabelling(tab);
  }
  addEventListener("hashchange", followLink);
  followLink();
}
