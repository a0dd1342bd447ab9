// What the page knows of the table, from report/script_data.py.
//
// A finding has values, and a value has spots. A spot is what a verdict lands on: a cell, a whole
// row, or, with no row, all those cells of a value or a finding that do not fit on the page.
// A finding's cause is a family, to which each value may add an ending of its own. Values that are
// spellings of one thing share that ending, and are a group.

const FITS = {
  "whole numbers": /^\s*([-+]?\d+(\.0*)?\s*)?$/,
  numbers: /^\s*([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*)?$/i,
  "true or false": /^\s*((true|false|yes|no)\s*)?$/i,
  dates: /^\s*(\d{4}-\d\d-\d\d\s*)?$/,
  text: /^/,
};
const NO_OFFER = { fix: null, suggestion: null, expected: null };

class Table {
  #suspects = new Map(); // by row
  #groups = new Map(); // by column and text

  constructor(data) {
    this.data = data;
    this.columns = new Map(data.columns.map(([name, mark, holds]) => [name, { mark, holds }]));
    this.places = new Map(data.places.map(([row, line, file, mark]) => [row, { line, file: data.files[file], mark }]));
    this.rows = new Map(data.rows);
    this.findings = data.findings.map((one) => this.#finding(one));
    this.spots = this.findings.flatMap((finding) => finding.spots);
    this.#addGroups(new Map(data.groups));
  }

  #addGroups(spelt) {
    const keyOf = ({ column, text }) => JSON.stringify([column, text]);
    const held = new Map(groupsOf(this.spots, keyOf).map((spots) => [keyOf(spots[0]), cellsIn(spots)]));
    for (const finding of this.findings) {
      const byCause = groupsOf(finding.values, (value) => value.cause).filter(([{ cause }]) => spelt.has(cause));
      finding.groups = byCause.map((values) => this.#group(values, spelt.get(values[0].cause)));
      // Cells that are not suspect, such as the leader's, are there for a merge to change.
      for (const group of finding.groups) {
        for (const spelling of group.spellings) {
          const count = spelling.count - (held.get(keyOf(spelling)) ?? 0);
          held.set(keyOf(spelling), spelling.count);
          if (count > 0) this.spots.push({ ...spelling, count, value: spelling });
        }
      }
    }
    for (const spot of this.spots) {
      for (const group of this.groupsWith(spot.column, spot.listed)) if (!group.values.includes(spot.value)) group.others.push(spot);
    }
  }

  #group(values, counts) {
    const [{ finding, cause, name, column }] = values;
    const common = { ...NO_OFFER, finding, cause, name, column, row: null };
    const spellings = counts.map(([text, count]) => ({ ...common, text, listed: asListed(text), count }));
    const group = { cause, name, column, values, spellings, spots: values.flatMap((value) => value.spots), others: [], kept: null };
    for (const listed of new Set(spellings.map((one) => one.listed))) {
      this.#groups.set(`${listed}\n${column}`, [...this.groupsWith(column, listed), group]);
    }
    return group;
  }

  groupsWith(column, listed) {
    return this.#groups.get(`${listed}\n${column}`) ?? [];
  }

  #finding({ values, rest: [cells, fixes, suggestions], ...own }) {
    const finding = { ...own, name: asListed(own.cause) };
    finding.values = values.map((one) => this.#value(finding, one));
    finding.spots = finding.values.flatMap((value) => value.spots);
    if (cells || finding.isOfTable) {
      finding.rest = { ...NO_OFFER, finding, cause: finding.cause, name: finding.name, row: null, column: null, text: null, count: cells || 1, fixes, suggestions };
      finding.spots.push(finding.rest);
    }
    return finding;
  }

  #value(finding, [at, text, fix, suggestion, expected, reason, rows, more, isShared, ending]) {
    const column = at === null ? null : this.data.columns[at][0];
    const cause = finding.cause + ending;
    const common = { finding, cause, name: asListed(cause), column, text, listed: asListed(text), fix, suggestion, expected, reason, isShared };
    const spots = rows.map((row) => ({ ...common, row, count: 1 }));
    for (const spot of spots) this.#suspects.set(spot.row, [...this.suspectsIn(spot.row), spot]);
    if (more) spots.push({ ...common, row: null, count: more });
    const value = { ...common, spots };
    for (const spot of spots) spot.value = value;
    return value;
  }

  suspectsIn(row) {
    return this.#suspects.get(row) ?? [];
  }

  // In the order of the columns, if the page holds the row.
  cellsIn(row) {
    return (this.rows.get(row) ?? []).map((held, at) => {
      const [column, isCut] = [this.data.columns[at][0], Array.isArray(held)];
      const suspect = this.suspectsIn(row).find((spot) => spot.column === column);
      return suspect ?? { ...NO_OFFER, row, column, text: isCut ? `${held[0]}…` : held, isCut, count: 1 };
    });
  }

  cellAt(row, column) {
    const isIt = (spot) => spot.column === column;
    return this.suspectsIn(row).find(isIt) ?? this.cellsIn(row).find(isIt);
  }

  isRepeated(row) {
    return this.suspectsIn(row).some((spot) => spot.finding.drops);
  }

  fingerprintOf({ row, column }) {
    return this.places.get(row).mark + (column === null ? "" : this.columns.get(column).mark);
  }

  placeOf(row) {
    const place = this.places.get(row);
    if (!place) return row === null ? "a row that is not on this page" : `position ${row}`;
    return `${this.data.hasFiles ? `${place.file} ` : ""}${this.data.unit} ${place.line}`;
  }

  // Why `fix` could not put this text in the column, if it could not.
  objectionTo(text, column) {
    const { holds } = this.columns.get(column);
    return FITS[holds].test(text) ? "" : `This column holds ${holds}${holds === "dates" ? ", as in 2024-12-31" : ""}.`;
  }

  // Lines at the rows that they name now, as verdicts/locating.py finds them. The table may have
  // been sorted or edited since. One that names no row of this page is left for `fix` to find.
  located(lines, known) {
    const rowPart = (line) => line.fingerprint.split("-")[0];
    const marks = new Map([...this.places].map(([row, { mark }]) => [row, mark]));
    for (const line of known) if (line.fingerprint) marks.set(line.row, rowPart(line));
    const equals = new Map();
    for (const rows of groupsOf([...marks.keys()].sort((a, b) => a - b), (row) => marks.get(row))) {
      equals.set(marks.get(rows[0]), rows);
    }
    const judged = groupsOf(lines.filter((line) => line.fingerprint), (line) => [rowPart(line), line.row]);
    const stays = ([line]) => marks.get(line.row) === rowPart(line);
    const taken = new Set(judged.filter(stays).map(([line]) => line.row));
    const rows = new Map();
    for (const own of judged) {
      const equal = equals.get(rowPart(own[0])) ?? [];
      const row = stays(own) ? own[0].row : (equal.findLast((one) => !taken.has(one)) ?? (equal.length === 1 ? equal[0] : null));
      taken.add(row);
      for (const line of own) rows.set(line, row);
    }
    return lines.map((line) => (line.cause ? line : this.#at(line, line.fingerprint ? rows.get(line) : line.row)));
  }

  #at(line, row) {
    const ending = line.fingerprint?.slice(17);
    const column = line.column ?? (ending ? [...this.columns].find(([, { mark }]) => mark === ending)?.[0] : null);
    const cell = this.cellAt(row, column);
    const isFound = line.fingerprint
      ? row !== null && column !== undefined && (!cell || ending === this.fingerprintOf(cell).slice(17))
      : this.places.has(row) && (column === null || (cell && readsAs(cell.text, line.was)));
    if (!isFound) return { ...line, isElsewhere: true };
    const exact = cell && column !== null ? { was: cell.text, fingerprint: this.fingerprintOf(cell) } : {};
    return { ...line, row, column, ...exact, isElsewhere: false };
  }
}

// Files with no fingerprints may have a long text cut short.
function readsAs(text, was) {
  const [now, then] = [asListed(text), asListed(was)];
  return now === then || (then.length > 1 && then.endsWith("…") && now.startsWith(then.slice(0, -1).trimEnd()));
}
