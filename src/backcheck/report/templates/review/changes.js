// Every change that `fix` will make with the verdicts as they stand.

function planInWords({ cells, dropped, unlisted }) {
  const changed = cellsIn(cells) + unlisted;
  const parts = [changed && `change ${counted(changed, "cell")}`, dropped.length && `drop ${counted(dropped.length, "row")}`];
  return `fix will ${parts.filter(Boolean).join(" and ") || "change nothing"}`;
}

// "line 4, line 9 and 12 more", which opens to them all.
function placesOf(table, spots) {
  const places = spots.filter((spot) => spot.row !== null).map((spot) => table.placeOf(spot.row));
  const firstOf = (most) => {
    const more = cellsIn(spots) - Math.min(most, places.length);
    return places.slice(0, most).join(", ") + (more ? `${places.length ? " and " : ""}${commas(more)} more` : "");
  };
  const element = make("span.places", firstOf(3));
  if (places.length > 3) fill(element, button(firstOf(3), () => fill(element, firstOf(Infinity)), ".link"));
  return element;
}

class ChangesView {
  constructor(desk) {
    this.desk = desk;
    this.element = find("#changes .plan");
  }

  draw() {
    const { table, verdicts, plan } = this.desk;
    find("#changes h2").textContent = planInWords(plan).replace("fix", "Fix");
    const alike = (changes) => groupsOf(changes, (one) => [one.column, one.text, one.next]);
    const [asked, unasked] = [true, false].map((has) => plan.cells.filter((one) => Boolean(one.line) === has));
    const shown = findAll(".lines", this.element).reduce((most, list) => Math.max(most, list.childElementCount), 0);
    const part = (title, note, groups, draw) =>
      groups.length > 0 && [make("h3", title), make("p.note", note), longList(groups, draw, shown)];
    const isBack = [...verdicts.given].some(([name, line]) => !line.isLost && !verdicts.lines.has(name));
    redraw(
      this.element,
      plan.unlisted > 0 &&
        make("p.caution", `The page cannot list ${commas(plan.unlisted)} of these. Add --diff to the command, in place of --out, to see them all.`),
      isBack &&
        make("p.caution", "You took back verdicts that this scan was given. If one of them hid a safe fix that is not listed here, it will be made too. Scan again to be sure."),
      part("By your verdicts", counted(cellsIn(asked), "cell"), alike(asked), (own) => this.#line(own)),
      part("Rows that repeat another", counted(plan.dropped.length, "row"), plan.dropped, (spot) => this.#drop(spot)),
      part("Safe fixes", `${counted(cellsIn(unasked), "cell")}, changed in form alone. They need no verdict.`, alike(unasked), (own) => this.#line(own)),
      part(
        "Cells that are not on this page",
        "Not counted above. Each is changed if fix finds it, and reported if not.",
        alike(plan.elsewhere),
        (own) => this.#line(own),
      ),
      !plan.cells.length && !plan.dropped.length && table.findings.length > 0 && make("p", "A cell that you mark wrong shows here, once it has a value to take."),
    );
  }

  #line(changes) {
    const { judging, table } = this.desk;
    const [{ column, text, next, line }, spots] = [changes[0], changes.map((one) => one.spot).filter(Boolean)];
    const takeBack = () => {
      const own = changes.filter((one) => !one.spot).map((one) => takenBack(one.line));
      this.desk.edit([...judging.linesToTakeBack(spots), ...own], "Taken back.");
    };
    const keep = () => this.desk.edit(judging.linesFor(spots, "fine"), "Marked fine.");
    const where = line?.isElsewhere ? counted(changes.length, "cell") : placesOf(table, changes);
    const about = make("div.about", make("p.column", written(column ?? "")), change(text, next), make("p.note", where));
    return make("li.entry", about, line ? button("Take back", takeBack) : button("Keep as it is", keep));
  }

  #drop(spot) {
    const takeBack = () => this.desk.edit(this.desk.judging.linesToTakeBack([spot]), "Taken back.");
    const about = make("div.about", spot.reason, make("p.note", placesOf(this.desk.table, [spot])));
    return make("li.entry.drop", about, button("Take back", takeBack));
  }
}
