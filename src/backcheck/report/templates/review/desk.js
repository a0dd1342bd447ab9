// The page as a whole: its views, the current item, and how far the review is.

class Desk {
  view = "";
  current = null;

  constructor(data) {
    this.table = new Table(data);
    this.verdicts = new Verdicts(this.table);
    this.judging = new Judging(this.table, this.verdicts);
    this.rows = new RowsView(this);
    this.findings = new FindingsView(this);
    this.changes = new ChangesView(this);
    this.record = new RecordView(this);
    this.verdicts.addEventListener("change", () => this.#draw());
    find(".undo").onclick = () => this.undo();
    for (const tab of findAll(".bar nav a, a.to-view")) {
      tab.onclick = (event) => {
        event.preventDefault();
        this.show(tab.hash.slice(1), true);
      };
    }
    for (const one of findAll(".copy")) one.onclick = () => copy(one.previousElementSibling);
    window.addEventListener("popstate", () => this.show(location.hash.slice(1)));
    window.addEventListener("beforeunload", (event) => {
      if (!this.verdicts.isKept && this.verdicts.hasUnsaved) event.preventDefault();
    });
    // On a click, and not on the press before it, so that nothing moves from under the pointer.
    document.addEventListener("click", ({ target }) => {
      const item = Item.of(target);
      if (item && !target.closest(".editor, .context")) this.#selectInPlace(item, Boolean(target.closest("button")));
    });
    this.show(location.hash.slice(1));
    this.findings.start();
  }

  // Whichever of the findings and a row's dialog has the keyboard.
  get inHand() {
    return this.rows.scope.open ? this.rows : this.view === "findings" ? this.findings : null;
  }

  show(name, isChosen = false) {
    const views = findAll("section.view");
    const view = views.find((one) => one.id === name) ?? views[0];
    if (isChosen && view.id !== this.view) history.pushState(null, "", `#${view.id}`);
    this.view = view.id;
    views.forEach((one) => one.classList.toggle("shown", one === view));
    for (const tab of findAll(".bar nav a")) tab.setAttribute("aria-current", tab.hash === `#${view.id}`);
    this.#draw();
    if (!isChosen) return;
    (view.contains(this.current?.element ?? null) ? this.current.element : view).focus({ preventScroll: true });
    if (view.getBoundingClientRect().top < find(".bar").offsetHeight) view.scrollIntoView();
  }

  select(item, moves = true) {
    this.current?.setCurrent(false);
    this.current = item ?? null;
    if (!item) return;
    item.setCurrent(true);
    this.findings.showContext(item);
    if (!moves) return;
    item.element.focus({ preventScroll: true });
    item.element.scrollIntoView({ block: "nearest" });
  }

  #selectInPlace(item, isByButton) {
    const top = item.element.getBoundingClientRect().top;
    this.select(item, false);
    if (isByButton) this.findings.foldContext();
    window.scrollBy(0, item.element.getBoundingClientRect().top - top);
  }

  // The item that is `by` away, or the next that passes `isWanted`. Long lists open as it goes.
  #beside(by, isWanted = () => true) {
    const { scope } = this.inHand;
    const stops = findAll(".item, button.more:not([hidden])", scope);
    const at = stops.indexOf(this.current?.element);
    const ahead = by > 0 ? stops.slice(at + 1) : stops.slice(0, Math.max(at, 0)).reverse();
    const stop = ahead.find((one) => (one.matches(".more") ? by > 0 : isWanted(Item.of(one))));
    if (!stop?.matches(".more")) return Item.of(stop);
    stop.click();
    return this.#beside(by, isWanted);
  }

  move(by) {
    const item = this.#beside(by);
    if (item) this.select(item);
    else this.inHand.step(by);
  }

  // After a verdict by keyboard: to the next thing that waits for one.
  advance() {
    const waits = (item) => item.isOpen && !(item instanceof FindingItem);
    const item = this.#beside(1, waits) ?? Item.within(this.inHand.scope).find(waits);
    if (item) this.select(item);
    else this.inHand.onward(!(this.current instanceof FindingItem) && this.current.first.finding?.values.length > 1);
  }

  edit(lines, message, item) {
    const isInFindings = item && this.findings.scope.contains(item.element);
    const where = isInFindings && { finding: item.first.finding, spots: item.spots, isAll: item instanceof FindingItem };
    this.verdicts.edit(lines, where);
    say(`${message} Now ${planInWords(this.plan)}.`);
  }

  undo = () => this.#stepped(this.verdicts.undo(), "Undone.", "There is nothing to undo.");
  redo = () => this.#stepped(this.verdicts.redo(), "Done again.", "There is nothing to do again.");

  #stepped(step, message, otherwise) {
    if (!step) return say(otherwise);
    if (step.where && !this.rows.scope.open) {
      this.show("findings", this.view !== "findings");
      this.findings.reveal(step.where);
    }
    say(`${message} Now ${planInWords(this.plan)}.`);
  }

  #draw() {
    const { table, verdicts, findings } = this;
    this.plan = this.judging.plan();
    const [judged, all] = [findings.judged, table.findings.length];
    find(".progress span").textContent = `${commas(judged)} of ${commas(all)} judged`;
    Object.assign(find("progress"), { max: all || 1, value: findings.progress });
    find(".progress").hidden = !all;
    find('[href="#changes"] .count').textContent = commas(cellsIn(this.plan.cells) + this.plan.dropped.length + this.plan.unlisted);
    find('[href="#verdicts"] .count').textContent = commas(verdicts.lines.size);
    find(".undo").disabled = !verdicts.canUndo;
    find(".bar .download").classList.toggle("primary", verdicts.hasUnsaved);
    find(".unkept").hidden = verdicts.isKept;
    for (const one of findAll("[data-with]")) one.hidden = (one.dataset.with === "verdicts") !== verdicts.lines.size > 0;
    for (const item of Item.within(document)) item.draw();
    ({ findings, rows: this.rows, changes: this.changes, verdicts: this.record })[this.view]?.draw();
  }
}

async function copy(element) {
  getSelection().selectAllChildren(element);
  try {
    await navigator.clipboard.writeText(element.textContent);
    say("Copied.");
  } catch {
    say("The command is selected, for you to copy.");
  }
}
