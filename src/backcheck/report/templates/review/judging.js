// From what a person says of some spots to lines of the file, and from those to what `fix` will do.
//
// What verdicts teach shifts from round to round. So a `wrong` is written for each cell, with its
// value, and `fix` then does what the page showed whatever it has learned in between.

const offerFor = (spot) => spot.fix ?? spot.suggestion;
const takenBack = (line) => ({ ...line, verdict: null });

class Judging {
  constructor(table, verdicts) {
    Object.assign(this, { table, verdicts });
  }

  // The text that `fix` will put in a cell, or null if it leaves it.
  outcomeOf(spot) {
    const line = this.verdicts.on(spot);
    if (spot.column === null || line?.verdict === "fine") return null;
    const text = line ? (line.value ?? offerFor(spot)) : spot.fix;
    return text === spot.text ? null : text;
  }

  isDropped(row) {
    const isWrong = (spot) => spot.finding.drops && this.verdicts.on(spot)?.verdict === "wrong";
    return this.table.suspectsIn(row).some(isWrong);
  }

  open(spots) {
    return spots.filter((spot) => !this.verdicts.on(spot));
  }

  // "fine" or "wrong" if that is said of all the spots, "mixed" if each has one of them, or "".
  stateOf(spots) {
    const said = new Set(spots.map((spot) => this.verdicts.on(spot)?.verdict));
    return said.has(undefined) ? "" : said.size > 1 ? "mixed" : [...said][0];
  }

  // Cells whose values are not on the page cannot be called wrong, for no one would see what changes.
  judgeable(finding) {
    return finding.spots.filter((spot) => spot !== finding.rest || finding.isOfTable || finding.drops);
  }

  // `value` is what was typed. With none, each cell takes what it was offered.
  linesFor(spots, verdict, value = null) {
    // The examples of a value that is too large for the page go with the rest of it.
    const large = new Set(spots.filter((spot) => spot.row === null && spot.value).map((spot) => spot.value));
    const isCovered = (spot) => spot.row !== null && large.has(spot.value) && !this.#hasNarrow(spot);
    return spots.filter((spot) => !isCovered(spot)).map((spot) => this.#lineFor(spot, verdict, value));
  }

  // Lines that also serve later files. What has a verdict of its own keeps it, unless all has.
  linesForFine(finding) {
    if (finding.isByValue) return this.#linesForFineValues(finding);
    const isOver = !this.open(finding.spots).length;
    const own = isOver ? this.linesToTakeBack(finding.spots) : [];
    // Such a cause is gone with the verdicts that made it.
    if (finding.isOfVerdicts) return this.linesFor(isOver ? this.judgeable(finding) : this.open(this.judgeable(finding)), "fine");
    return [...own, { ...NO_LINE, cause: finding.cause, verdict: "fine" }];
  }

  // A line on the family would also hide every misspelling that is yet to come.
  #linesForFineValues(finding) {
    const open = finding.values.filter((value) => this.open(value.spots).length);
    const own = open.length ? [] : this.linesToTakeBack(this.judgeable(finding));
    const lineFor = ({ cause, text }) => ({ ...NO_LINE, cause, was: text, verdict: "fine" });
    return [...own, ...(open.length ? open : finding.values).map(lineFor)];
  }

  // A broader verdict that covers these spots is broken up, so that the others keep it,
  // unless they go `along`.
  linesToTakeBack(spots, along = []) {
    const [freed, gone] = [new Set([...spots, ...along]), new Set(spots.flatMap((spot) => this.verdicts.allOn(spot)))];
    const freedTexts = new Set(spots.filter((spot) => spot.value).map((spot) => nameOf.text(spot.name, spot.listed)));
    const canBeNamed = (spot) => spot.row !== null || (spot.value && !freedTexts.has(nameOf.text(spot.name, spot.listed)));
    const others = this.table.spots.filter((spot) => !freed.has(spot) && gone.has(this.verdicts.on(spot)) && canBeNamed(spot));
    const kept = others.map((spot) => {
      const { verdict, value } = this.verdicts.on(spot);
      return this.#lineFor(spot, verdict, value);
    });
    // A row that is fine would clear its cells again.
    const names = new Set([...gone].map(nameOf.line));
    return [...[...gone].map(takenBack), ...kept.filter((line) => !names.has(nameOf.line(line)))];
  }

  // A file's lines with their values spelt out, and those that give one value to several texts.
  linesFromFile(lines) {
    const [kept, refused] = [[], []];
    for (const line of this.verdicts.located(lines)) {
      if (line.cause && line.was === null && line.value !== null) {
        const name = asListed(line.cause);
        const named = this.table.spots.filter((spot) => spot.name === name || spot.finding.name === name);
        const texts = new Set(named.map((spot) => spot.listed));
        if (texts.size === 1 && !texts.has(undefined)) kept.push({ ...line, was: [...texts][0] });
        else refused.push(line);
      } else {
        const cell = line.verdict === "wrong" && !line.cause && !line.isElsewhere && this.table.cellAt(line.row, line.column);
        kept.push(cell ? this.#lineFor(cell, "wrong", line.value) : line);
      }
    }
    return { kept, refused };
  }

  // All that `fix` will do: spots, each with its `next` text and the `line` that asks for it, if any.
  plan() {
    const suspects = this.table.spots.filter((spot) => spot.value);
    const changes = suspects.map((spot) => ({ ...spot, spot, next: this.outcomeOf(spot), line: this.verdicts.on(spot) }));
    const decided = new Set(changes.map((one) => one.line));
    const elsewhere = [];
    for (const line of this.verdicts.lines.values()) {
      if (line.isLost || line.verdict !== "wrong" || decided.has(line)) continue;
      if (line.value === null || line.value === line.was) continue;
      const own = { row: line.row, column: line.column, text: line.was ?? "", next: line.value, line, count: 1 };
      if (line.isElsewhere) elsewhere.push(own);
      else if (!line.cause && line.column !== null) changes.push(own);
    }
    const dropped = suspects.filter((spot) => spot.finding.drops && this.isDropped(spot.row));
    const cells = changes.filter((one) => one.next !== null && !this.isDropped(one.row));
    return { cells, dropped, elsewhere, unlisted: this.#unlisted() };
  }

  // Changes to cells that do not fit on the page.
  #unlisted() {
    const counts = this.table.findings.map(({ rest, drops }) => {
      const verdict = rest && this.verdicts.on(rest)?.verdict;
      if (!rest || verdict === "fine") return 0;
      return verdict ? (drops ? rest.count : rest.fixes + rest.suggestions) : rest.fixes;
    });
    return counts.reduce((sum, count) => sum + count, this.table.data.rest[1]);
  }

  #hasNarrow(spot) {
    return this.verdicts.allOn(spot).some((line) => !line.cause);
  }

  #lineFor(spot, verdict, typed) {
    const { cause, row, column, text } = spot;
    // Its own text as the value says to leave a cell. Texts that differ in their spaces share a line.
    const isOwnOffer = column === null || spot.isCut || (row === null && spot.isShared);
    const offer = isOwnOffer ? null : (offerFor(spot) ?? text);
    const said = { ...NO_LINE, verdict, value: verdict === "wrong" && column !== null ? (typed ?? offer) : null };
    if (row === null) return { ...said, cause, was: text };
    return { ...said, row, column, was: text, fingerprint: this.table.fingerprintOf(spot) };
  }
}
