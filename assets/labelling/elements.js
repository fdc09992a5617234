// The scripts in this folder are joined into one function, which Gradio calls with `element`, `props` and
// `watch`. Users' text only ever enters the page as text nodes and properties.

// `kind` is a tag with classes, such as "button.act". Children that are false or null are left out.
function make(kind, properties, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.includes("-") || ["list", "style", "role"].includes(name)) made.setAttribute(name, value);
    else made[name] = value;
  }
  fill(made, ...children);
  return made;
}

function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().filter((child) => child || child === 0));
}

function button(kind, onclick, ...children) {
  return make(`button${kind}`, { type: "button", onclick }, ...children);
}

function field(label, properties) {
  return make("input", {
    "aria-label": label,
    placeholder: label,
    autocomplete: "off",
    dir: "auto",
    ...properties,
  });
}

// One input and its button. What was typed goes to `take`, unless it is blank.
function entry(input, title, take) {
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = input.value.trim();
    input.value = "";
    if (typed) take(typed);
  };
  return make("form.entry", { onsubmit }, input, make("button.act", null, title));
}

const withAdvice = (advice, ...children) => make("div", null, make("p.advice", null, advice), ...children);

// Draws only when `data` has changed, so that nothing is replaced under a finger.
function redraw(parent, data, draw) {
  const shown = JSON.stringify(data);
  if (parent.shown !== shown) fill(parent, draw());
  parent.shown = shown;
}

// Keeps one child for each item. A child has `update(item)`, and lasts, with whatever is typed in it.
function keepChildren(parent, items, nameOf, create) {
  const before = new Map([...parent.children].map((child) => [child.itemName, child]));
  const children = items.map((item) => {
    const child = before.get(nameOf(item)) ?? Object.assign(create(item), { itemName: nameOf(item) });
    before.delete(nameOf(item));
    child.update(item);
    return child;
  });
  for (const child of before.values()) child.remove();
  children.forEach((child, place) => {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
  });
}

const percent = (share) => `${Math.round(100 * share)}%`;
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// A class has the same colour wherever it stands.
function colourOf(name) {
  let hue = 0;
  for (const letter of name) hue = (hue * 131 + letter.codePointAt(0) * 47) % 359;
  return `--hue: ${hue};`;
}

const chip = (name) => make("span.chip", { style: colourOf(name), dir: "auto" }, name);

const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, make("wbr")]);

// What a bar for a class holds. `chance` is missing where the model has no guess.
function bar(made, name, chance) {
  made.classList.add("bar");
  made.style.cssText = `${colourOf(name)} --chance: ${percent(chance ?? 0)}`;
  made.append(
    make("span", { dir: "auto" }, breakable(name)),
    make("small", null, chance == null ? "" : percent(chance)),
  );
  return made;
}
