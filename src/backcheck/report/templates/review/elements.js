// Making elements. Text only ever goes in as text, so no cell can become markup.

// make("p.note", { hidden: true }, "text", child). Names with a dash are attributes.
function make(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const properties = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...parts);
}

function fill(element, ...parts) {
  element.replaceChildren(...parts.flat(Infinity).filter(Boolean));
  return element;
}

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
const button = (label, onclick, classes = "") => make(`button${classes}`, { type: "button", onclick }, label);
const commas = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;
const cellsIn = (spots) => spots.reduce((sum, spot) => sum + spot.count, 0);

function groupsOf(things, keyOf) {
  const groups = new Map();
  for (const thing of things) {
    const key = JSON.stringify(keyOf(thing));
    if (groups.has(key)) groups.get(key).push(thing);
    else groups.set(key, [thing]);
  }
  return [...groups.values()];
}

// A long list is drawn a part at a time. `shown` of its things are drawn at once.
function longList(things, draw, shown = 0) {
  const PART = 50;
  const list = make("ul.lines");
  const more = button("", () => extend(), ".more");
  const extend = (count = PART) => {
    const drawn = list.childElementCount;
    list.append(...things.slice(drawn, drawn + count).map(draw));
    const left = things.length - list.childElementCount;
    more.textContent = `Show ${commas(Math.min(left, PART))} more${left > PART ? ` of ${commas(left)}` : ""}`;
    more.hidden = !left;
  };
  extend(Math.max(shown, PART));
  return make("div", list, more);
}

// Draws `element` again, and leaves a keyboard where it was.
function redraw(element, ...parts) {
  const at = findAll("button", element).indexOf(document.activeElement);
  fill(element, ...parts);
  if (at < 0) return;
  const buttons = findAll("button:not([hidden])", element);
  (buttons[at] ?? buttons.at(-1) ?? element.closest("[tabindex]")).focus({ preventScroll: true });
}

function say(message) {
  find("#said").textContent = message;
  find("dialog [role=status]").textContent = message;
}
