// Something to judge, drawn as one line: a whole finding, one of its values, or a cell.

const STATE_SIGNS = { fine: "✓", wrong: "✕", mixed: "●", "": "" };

const whereAre = (table, spots) => (spots.length > 1 || spots[0].row === null ? counted(cellsIn(spots), "cell") : table.placeOf(spots[0].row));

class Item {
  static #byElement = new WeakMap();
  static of = (element) => Item.#byElement.get(element?.closest(".item"));
  static within = (scope) => findAll(".item", scope).map(Item.of);

  #editor = null;
  #cells = null;
  #drawn;

  // `label` says where its cells are, or which column a cell is in.
  constructor(desk, spots, label) {
    Object.assign(this, { desk, judging: desk.judging, spots, first: spots[0] });
    this.mark = make("span.mark", { "aria-hidden": "true" });
    this.what = make("div.what");
    this.effect = make("span.effect");
    this.buttons = {
      fine: button("Fine", () => this.#toggle("fine"), ".fine"),
      wrong: button("Wrong", () => this.#toggle("wrong"), ".wrong"),
      type: button("Type…", () => this.type()),
      take: button("", () => this.take(), ".take"),
      cells: button(label, () => this.showCells(), ".link"),
    };
    const { fine, wrong, type, take, cells } = this.buttons;
    const where = this.opens ? cells : make("span.where", label);
    cells.setAttribute("aria-expanded", false);
    this.element = make(
      "div.item",
      { tabIndex: -1, role: "group" },
      this.mark,
      make("div.about", this.what, take, make("p.note", label && where, this.effect)),
      make("div.choices", fine, wrong, type),
    );
    Item.#byElement.set(this.element, this);
    this.setCurrent(false);
  }

  get isOpen() {
    return this.judging.open(this.spots).length > 0;
  }

  get state() {
    return this.judging.stateOf(this.spots);
  }

  isSaid(verdict) {
    return this.state === verdict;
  }

  // Whether it has `parts` to judge one by one.
  get opens() {
    return this.spots.length > 1;
  }

  // Why no value can be typed for all of it, if none can.
  get objection() {
    if (this.first.column === null) return "A value belongs to a cell, and this is a whole row.";
    const isShared = this.spots.some((spot) => spot.row === null && spot.isShared);
    return isShared ? "The page cannot tell these cells from others with the same text." : "";
  }

  // Only the current item is in the way of the Tab key.
  setCurrent(isCurrent) {
    this.element.classList.toggle("current", isCurrent);
    for (const one of [this.element, ...Object.values(this.buttons)]) one.tabIndex = isCurrent ? 0 : -1;
  }

  draw() {
    const { state } = this;
    this.element.dataset.state = state;
    this.mark.textContent = STATE_SIGNS[state];
    for (const verdict of ["fine", "wrong"]) this.buttons[verdict].setAttribute("aria-pressed", this.isSaid(verdict));
    this.buttons.type.hidden = Boolean(this.objection);
    this.describe(state);
    this.element.setAttribute("aria-label", `${this.what.textContent.slice(0, 200)}. ${this.effect.textContent}`);
    return this.element;
  }

  describe(state) {
    const { text, column, expected, reason } = this.first;
    const outcomes = new Set(this.spots.map((spot) => this.judging.outcomeOf(spot)));
    const isUntouched = this.judging.open(this.spots).length === this.spots.length;
    const next = isUntouched || outcomes.size > 1 ? offerFor(this.first) : [...outcomes][0];
    if (next !== this.#drawn) fill(this.what, column === null ? reason : change(text, next));
    this.#drawn = next;
    this.what.classList.toggle("offer", !state && this.first.fix === null);
    this.effect.textContent = isUntouched ? this.#prospect() : this.#result(state, outcomes);
    const canTake = next === null && state !== "fine" && ![null, text].includes(expected) && !this.objection;
    this.buttons.take.hidden = !canTake;
    if (canTake) fill(this.buttons.take, "Use ", written(expected, differences([...text], [...expected])[1], "ins", false));
  }

  #prospect() {
    const { column, row, fix, suggestion, finding, isShared } = this.first;
    if (column === null) {
      const hasOthers = this.desk.table.suspectsIn(row).some((spot) => spot.column !== null);
      const wrong = this.desk.table.isRepeated(row) ? "Wrong drops this row" : "Wrong changes nothing";
      return wrong + (hasOthers ? ". Fine also clears its other suspect cells" : "");
    }
    if (!finding) return "";
    const also = isShared && this.spots.at(-1).row === null ? ". A verdict also goes to the other cells with this text" : "";
    if (fix !== null) return `Safe fix: made unless you mark it fine${also}`;
    return (suggestion === null ? "Wrong alone changes nothing" : "Wrong makes this change") + also;
  }

  #result(state, outcomes) {
    const { row, column } = this.first;
    const open = cellsIn(this.judging.open(this.spots));
    if (open) return `${commas(cellsIn(this.spots) - open)} of them judged`;
    if (state === "mixed" || outcomes.size > 1) return "Judged cell by cell";
    if (this.spots.every((spot) => this.judging.isDropped(spot.row))) return "The row will be dropped";
    const line = this.desk.verdicts.on(this.first);
    if (state === "fine") return column !== null && line.row === row && !line.cause && !line.column ? "Fine, with its whole row" : "Fine: stays as it is";
    if (!outcomes.has(null)) return "Wrong: will be changed";
    return column === null ? "Wrong, but stays" : "Wrong, but stays until you give a value";
  }

  linesFor(verdict, value) {
    return this.judging.linesFor(this.spots, verdict, value);
  }

  judge(verdict, value = null) {
    // To say `wrong` once more must not lose a value that was typed.
    if (value === null && this.isSaid(verdict)) return;
    this.desk.edit(this.linesFor(verdict, value), `Marked ${verdict}.`, this);
  }

  linesToTakeBack() {
    return this.judging.linesToTakeBack(this.spots);
  }

  takeBack() {
    const lines = this.linesToTakeBack();
    if (lines.length) this.desk.edit(lines, "Taken back.", this);
    else say("This has no verdict to take back.");
  }

  #toggle(verdict) {
    if (this.isSaid(verdict)) this.takeBack();
    else this.judge(verdict);
  }

  // Whether there was an expected value to take.
  take() {
    const { expected, column } = this.first;
    const objection = this.objection || (expected === null ? "No value is expected here." : this.desk.table.objectionTo(expected, column));
    if (objection) say(objection);
    else this.judge("wrong", expected);
    this.element.focus({ preventScroll: true });
    return !objection;
  }

  type(then = () => {}) {
    if (this.objection) return say(this.objection);
    const { text, column, isCut } = this.first;
    const start = this.judging.outcomeOf(this.first) ?? offerFor(this.first) ?? (isCut ? "" : text);
    const close = () => {
      this.#editor.remove();
      this.element.focus({ preventScroll: true });
    };
    const save = (value) => {
      close();
      this.judge("wrong", value);
      then();
    };
    this.#editor?.remove();
    const objectionTo = (value) => this.desk.table.objectionTo(value, column);
    this.#editor = editor({ text, start, count: cellsIn(this.spots), objectionTo, save, close });
    find(".choices", this.element).after(this.#editor);
    find("textarea", this.#editor).focus();
    find("textarea", this.#editor).select();
  }

  showCells(isShown = !this.#cells) {
    if (!this.opens || isShown === Boolean(this.#cells)) return;
    this.#cells?.remove();
    this.#cells = null;
    this.buttons.cells.setAttribute("aria-expanded", isShown);
    if (!isShown) return;
    this.#cells = make("div.cells", this.parts());
    this.element.after(this.#cells);
  }

  parts() {
    const held = this.spots.filter((spot) => spot.row !== null);
    const more = cellsIn(this.spots) - held.length;
    const draw = (spot) => make("li", new Item(this.desk, [spot], this.desk.table.placeOf(spot.row)).draw());
    const note = more > 0 && make("p.note", `The page cannot list the other ${commas(more)}.`);
    return [longList(held, draw), note];
  }
}

// All of a finding, or once some of it is judged, the rest.
class FindingItem extends Item {
  constructor(desk, finding) {
    super(desk, desk.judging.judgeable(finding), "");
    this.finding = finding;
    this.element.classList.add("all");
  }

  get #targets() {
    const open = this.judging.open(this.spots);
    return open.length ? open : this.spots;
  }

  get objection() {
    const { values } = this.finding;
    if (!values.length || values[0].column === null) return "This finding has no cell to put a value in.";
    const texts = new Set(values.map((value) => value.text)).size;
    return texts > 1 ? `These cells hold ${commas(texts)} different texts, so give each its own value.` : super.objection;
  }

  describe(state) {
    const { isTaught, isOfTable, isByValue, drops, values } = this.finding;
    const [targets, noun] = [this.#targets, values[0]?.column === null ? "row" : "cell"];
    const isRest = targets.length < this.spots.length;
    const isPart = this.spots.length < this.finding.spots.length;
    const all = `${isRest ? "The other" : "All"} ${counted(cellsIn(targets), noun)}${isPart ? " on this page" : ""}`;
    fill(this.what, make("b", isOfTable ? "The whole table" : all));
    const offered = cellsIn(targets.filter((spot) => offerFor(spot) !== null));
    const changes = offered === cellsIn(targets) ? "makes the changes below" : `changes ${commas(offered)} of them, as below`;
    const isMerge = this.finding.groups.length > 0;
    const label = isTaught ? "Confirm" : isMerge ? "Merge all" : "Wrong";
    const wrong = isMerge ? "keeps the chosen spelling of each" : drops ? "drops these rows" : offered ? changes : "changes nothing";
    const changed = cellsIn(this.spots.filter((spot) => this.judging.outcomeOf(spot) !== null || this.judging.isDropped(spot.row)));
    const result = changed ? `Judged: ${counted(changed, noun)} will be ${drops ? "dropped" : "changed"}` : "Judged: nothing will change";
    const areSafe = targets.every((spot) => spot.fix !== null);
    const prospect = areSafe ? "Safe fixes: made unless you mark them fine" : `${label} ${wrong}`;
    this.effect.textContent = state ? result : `${prospect}. Fine holds for ${isByValue ? "these values in " : ""}later files too`;
    this.buttons.wrong.textContent = label;
    const takers = cellsIn(this.#takers);
    this.buttons.take.hidden = !takers;
    this.buttons.take.textContent = `Use the expected value in ${counted(takers, "cell")}`;
  }

  // Those that have an estimate and nothing better, and are not to be kept or changed already.
  get #takers() {
    return this.spots.filter((spot) => {
      if (spot.column === null || offerFor(spot) !== null || [null, spot.text].includes(spot.expected)) return false;
      if (spot.isShared && spot.value.spots.at(-1).row === null) return false;
      const isSettled = this.desk.verdicts.on(spot)?.verdict === "fine" || this.judging.outcomeOf(spot) !== null;
      return !isSettled && !this.desk.table.objectionTo(spot.expected, spot.column);
    });
  }

  linesFor(verdict, value) {
    if (verdict === "fine") return this.judging.linesForFine(this.finding);
    // A group that is still whole is merged, into the spelling that is chosen in it.
    const targets = new Set(this.#targets);
    const groups = this.finding.groups.filter(({ spots }) => spots.every((spot) => targets.has(spot)));
    const merges = groups.flatMap((group) => linesToMerge(this.judging, group, value ?? keptIn(this.judging, group)));
    for (const { spots } of groups) for (const spot of spots) targets.delete(spot);
    return [...merges, ...this.judging.linesFor([...targets], verdict, value)];
  }

  take() {
    const byValue = groupsOf(this.#takers, (spot) => [spot.text, spot.expected]);
    const lines = byValue.flatMap((spots) => this.judging.linesFor(spots, "wrong", spots[0].expected));
    if (lines.length) this.desk.edit(lines, "Marked wrong.", this);
    else say("No cell here waits with an expected value.");
    this.element.focus({ preventScroll: true });
    return lines.length > 0;
  }

  showCells() {}
}

// A box to type the right value in, above the change that it would make.
function editor({ text, start, count, objectionTo, save, close }) {
  const box = make("textarea", { value: start, rows: 1, spellcheck: false, "aria-label": "Right value" });
  box.setAttribute("autocapitalize", "off");
  const preview = make("p.preview", { "aria-live": "polite" });
  // A browser gives every line end in a box as \n.
  const typed = () => (text.includes("\r\n") ? box.value.replaceAll("\n", "\r\n") : box.value);
  const show = () => fill(preview, objectionTo(typed()) || change(text, typed()));
  const submit = () => objectionTo(typed()) || save(typed());
  box.rows = Math.min(6, Math.ceil((start.length + 1) / 50));
  box.addEventListener("input", show);
  show();
  const onkeydown = (event) => {
    const saves = event.key === "Enter" && event.target === box && !event.shiftKey && !event.isComposing;
    if (!saves && event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    if (saves) submit();
    else close();
  };
  const buttons = [button(`Change ${counted(count, "cell")}`, submit, ".primary"), button("Cancel", close)];
  return make("div.editor", { onkeydown }, box, preview, make("p.actions", buttons));
}
