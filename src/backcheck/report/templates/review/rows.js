// The rows: their table, which shows what verdicts have made of each cell, and one row to judge.

class RowsView {
  #row = null;
  #opener = null;

  constructor(desk) {
    this.desk = desk;
    this.element = find("table.sortable");
    this.scope = find("dialog.row");
    this.records = new Map([...this.element.tBodies].map((record) => [Number(record.dataset.row), record]));
    enableSorting(this.element);
    enableFilters(this.element, find("form.filters"), () => desk.show("rows", true));
    this.element.addEventListener("click", ({ target }) => {
      if (target.closest(".judge, mark")) this.open(Number(target.closest("tbody").dataset.row));
    });
    for (const one of findAll("[data-turn]", this.scope)) one.onclick = () => this.step(Number(one.dataset.turn));
    find(".rest", this.scope).onclick = () => this.#clearRest();
    this.scope.addEventListener("close", () => {
      if (this.scope.open) return; // it was opened again before this event came
      desk.select(this.#opener, desk.view === "findings");
      if (desk.view === "rows") find(".judge", this.records.get(this.#row)).focus();
    });
  }

  // A value has the reason of its first cell, and a row that is here has its own.
  reasonFor({ row, column, reason }) {
    const at = this.desk.table.data.columns.findIndex(([name]) => name === column);
    const record = this.records.get(row);
    return (record && find(`[data-at="${at}"] .reason`, record)?.textContent) ?? reason;
  }

  get #shown() {
    return [...this.element.tBodies].filter((record) => !record.hidden).map((record) => Number(record.dataset.row));
  }

  open(row) {
    const { table } = this.desk;
    if (!this.scope.contains(this.desk.current?.element ?? null)) this.#opener = this.desk.current;
    this.#row = row;
    const spots = [...new Set([...table.suspectsIn(row), ...table.cellsIn(row)])];
    const draw = (spot) => {
      const item = new Item(this.desk, [spot], "");
      const about = find(".about", item.element);
      about.prepend(make("p.column", spot.column === null ? "The whole row" : written(spot.column)));
      if (spot.finding && spot.column !== null) about.append(make("p.note.written", this.reasonFor(spot)));
      item.element.classList.toggle("suspect", Boolean(spot.finding));
      return make("li", item.draw());
    };
    const place = table.placeOf(row);
    find("h2", this.scope).textContent = place[0].toUpperCase() + place.slice(1);
    const note = !table.rows.has(row) && make("p.note", "The page does not hold the other cells of this row.");
    fill(find(".of-row", this.scope), longList(spots, draw), note);
    const [shown, isInTurn] = [this.#shown, this.desk.view === "rows"];
    for (const one of findAll("[data-turn]", this.scope)) {
      one.hidden = !isInTurn;
      one.disabled = shown[shown.indexOf(row) + Number(one.dataset.turn)] === undefined;
    }
    if (!this.scope.open) this.scope.showModal();
    this.desk.select(Item.within(this.scope)[0]);
  }

  step(by) {
    const row = this.#shown[this.#shown.indexOf(this.#row) + by];
    if (row !== undefined && this.desk.view === "rows") this.open(row);
  }

  onward() {}

  // From one row's button to the next, while the table is in view.
  move(by) {
    const buttons = findAll("tbody:not([hidden]) .judge", this.element);
    buttons[Math.max(buttons.indexOf(document.activeElement) + by, 0)]?.focus();
  }

  #clearRest() {
    const { table, judging } = this.desk;
    const spots = judging.open(table.cellsIn(this.#row).filter((spot) => !spot.finding));
    if (spots.length) this.desk.edit(judging.linesFor(spots, "fine"), `Marked ${counted(spots.length, "cell")} fine.`);
  }

  draw() {
    const { table, judging, verdicts } = this.desk;
    const first = find("th[data-column]", this.element)?.cellIndex;
    for (const [row, record] of this.records) {
      record.classList.toggle("dropped", judging.isDropped(row));
      table.cellsIn(row).forEach((spot, at) => {
        const [cell, line] = [record.rows[0].cells[first + at], verdicts.on(spot)];
        const next = line ? judging.outcomeOf(spot) : null;
        if (line) cell.dataset.verdict = next === null ? line.verdict : `→ ${next.slice(0, 60) || "blank"}`;
        else delete cell.dataset.verdict;
      });
    }
  }
}
