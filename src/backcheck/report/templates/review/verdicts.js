// The verdicts, held as the lines of their file, with undo and the browser's storage.
//
// They are those that the scan was given, under the edits made in a browser. An edit is a line, which
// has no `verdict` if it takes one back.

const nameOf = {
  cause: (cause) => `c${cause}`,
  text: (cause, text) => `t${cause}\n${text}`,
  cell: (row, column) => `r${row}${column === null ? "" : ` ${column}`}`,
  line({ cause, was, row, column, fingerprint, isElsewhere }) {
    if (isElsewhere) return JSON.stringify([fingerprint, row, column]);
    if (!cause) return nameOf.cell(row, column);
    return was === null ? nameOf.cause(asListed(cause)) : nameOf.text(asListed(cause), asListed(was));
  },
};

class Verdicts extends EventTarget {
  #table;
  #key;
  #edits = new Map();
  #dormant = []; // edits of other rounds, which the scan's own verdicts have replaced
  #done = [];
  #undone = [];
  given = new Map();
  lines = new Map();
  isKept = true;

  constructor(table) {
    super();
    this.#table = table;
    this.#key = `backcheck verdicts ${table.data.contents}`;
    for (const [isLost, cause, column, was, isWrong, value, places] of table.data.verdicts) {
      for (const [row, mark] of places) {
        const verdict = isWrong ? "wrong" : "fine";
        const line = { cause, row, column, was, verdict, value, fingerprint: mark || null, isLost, isElsewhere: isLost };
        this.given.set(isLost ? `lost ${this.given.size}` : nameOf.line(line), line);
      }
    }
    this.#restore();
    // Another tab may have a page of the same table open.
    window.addEventListener("storage", ({ key }) => key === this.#key && this.#restore());
  }

  // The line that decides a spot. The narrowest comes first, as in verdicts/applying.py.
  on(spot) {
    return this.allOn(spot)[0];
  }

  allOn({ row, column, name, finding, text, listed }) {
    const ofRow = row === null ? undefined : this.lines.get(nameOf.cell(row, null));
    const names = finding ? [name, finding.name] : [];
    const merges = this.#table.groupsWith(column, listed).map((group) => this.lines.get(nameOf.text(group.name, listed)));
    const lines = [
      row !== null && column !== null && this.lines.get(nameOf.cell(row, column)),
      (column === null || ofRow?.verdict === "fine") && ofRow,
      ...merges.filter((line) => line && line.was === listed && line.value !== null && line.value !== text),
      ...names.map((one) => listed !== undefined && this.lines.get(nameOf.text(one, listed))),
      ...names.map((one) => this.lines.get(nameOf.cause(one))),
    ];
    return [...new Set(lines.filter(Boolean))];
  }

  get hasUnsaved() {
    return [...this.#edits.values()].some((edit) => !edit.isSaved);
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  // Causes go before cells, and what is lost before any later word on the same thing. A value that
  // was refused for a cause with several texts is left out, or it would land on the last of them.
  get forFile() {
    const isRefused = (line) => line.isLost && line.cause && line.was === null && line.value !== null;
    const turn = (line) => (line.cause ? 0 : 2) + (line.isElsewhere ? 0 : 1);
    return [...this.lines.values()].filter((line) => !isRefused(line)).sort((a, b) => turn(a) - turn(b));
  }

  located(lines) {
    return this.#table.located(lines, [...this.given.values()].filter((line) => !line.isLost));
  }

  // One step that can be undone. `where` is handed back then.
  edit(lines, where) {
    this.#done.push({ lines: this.#apply(lines), where });
    this.#undone = [];
    this.#store();
  }

  undo = () => this.#move(this.#done, this.#undone);
  redo = () => this.#move(this.#undone, this.#done);

  markSaved() {
    for (const edit of this.#edits.values()) edit.isSaved = true;
    this.#store();
  }

  #move(from, to) {
    const step = from.pop();
    if (!step) return null;
    to.push({ ...step, lines: this.#apply(step.lines) });
    this.#store();
    return step;
  }

  // Gives the edits that would reverse these.
  #apply(lines) {
    const reverse = lines.map((line) => {
      const name = line.isLost ? this.#nameOfLost(line) : nameOf.line(line);
      const before = this.lines.get(name) ?? { ...line, verdict: null };
      this.#put(name, { line, round: this.#table.data.round, isSaved: false });
      return before;
    });
    return reverse.reverse();
  }

  #nameOfLost(line) {
    const isIt = ([, one]) => one.isLost && ["cause", "row", "column", "was", "fingerprint"].every((f) => one[f] === line[f]);
    return [...this.given].find(isIt)?.[0] ?? "lost";
  }

  #put(name, edit) {
    this.#edits.set(name, edit);
    if (edit.line.verdict) this.lines.set(name, edit.line);
    else this.lines.delete(name);
  }

  // A scan's own verdicts are the newest word on whatever had been downloaded before it.
  #restore() {
    const { round } = this.#table.data;
    let stored = [];
    this.#use(() => {
      stored = JSON.parse(localStorage.getItem(this.#key) ?? "[]").map(([round, isSaved, isLost, ...fields]) => {
        const line = Object.fromEntries(VERDICT_COLUMNS.map((name, at) => [name, fields[at]]));
        return { round, isSaved, line: { ...line, isLost, isElsewhere: isLost } };
      });
    });
    const isLive = (edit) => edit.round === round || (!edit.line.isLost && (!round || !edit.isSaved));
    const live = stored.filter(isLive);
    [this.#dormant, this.#edits, this.lines] = [stored.filter((edit) => !isLive(edit)), new Map(), new Map(this.given)];
    this.located(live.map((edit) => edit.line)).forEach((line, at) => {
      if (line.isLost) this.#put(this.#nameOfLost(live[at].line), live[at]);
      else this.#put(nameOf.line(line), { ...live[at], line });
    });
    this.dispatchEvent(new Event("change"));
  }

  #store() {
    const edits = [...this.#dormant, ...this.#edits.values()];
    const packed = edits.map(({ round, isSaved, line }) => {
      return [round, +isSaved, +Boolean(line.isLost), ...VERDICT_COLUMNS.map((name) => line[name])];
    });
    this.#use(() => localStorage.setItem(this.#key, JSON.stringify(packed)));
    this.dispatchEvent(new Event("change"));
  }

  #use(storage) {
    try {
      storage();
      this.isKept = true;
    } catch {
      this.isKept = false;
    }
  }
}
