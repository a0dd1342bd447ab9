// The verdicts as their file has them: to look over, take back, load and download.

class RecordView {
  #isWhole;

  constructor(desk) {
    this.desk = desk;
    this.element = find("#verdicts .record");
    this.#isWhole = !desk.table.data.unheld;
    const picker = find("input[type=file]");
    picker.onchange = async () => {
      if (picker.files.length) await this.#load(picker.files[0]);
      picker.value = "";
    };
    find(".load").onclick = () => picker.click();
    find(".forget").onclick = () => desk.edit([...desk.verdicts.lines.values()].map(takenBack), "All verdicts taken back.");
    for (const one of findAll(".download")) one.onclick = () => this.download();
  }

  download() {
    if (!this.#isWhole) {
      this.desk.show("verdicts", true);
      return say("Load your earlier verdicts first, or the download would lack some.");
    }
    const lines = this.desk.verdicts.forFile;
    if (!lines.length) return say("There are no verdicts to download yet.");
    const address = URL.createObjectURL(new Blob([asCsv(lines)], { type: "text/csv" }));
    make("a", { href: address, download: "verdicts.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
    this.desk.verdicts.markSaved();
    say(`Downloaded ${counted(lines.length, "verdict")}. The command to run is under Changes.`);
  }

  async #load(file) {
    const report = (message) => {
      find("#verdicts .loaded").textContent = message;
      say(message);
    };
    try {
      const { kept, refused } = this.desk.judging.linesFromFile(await readVerdictFile(file));
      const elsewhere = kept.filter((line) => line.isElsewhere).length;
      // The scan's own verdicts are here already, and may have been changed since.
      const { given } = this.desk.verdicts;
      const isNew = (line) => ["verdict", "value"].some((name) => given.get(nameOf.line(line))?.[name] !== line[name]);
      this.desk.edit(this.#isWhole ? kept : kept.filter(isNew), "");
      this.#isWhole ||= kept.length >= this.desk.table.data.unheld;
      this.draw();
      const notes = [
        `Loaded ${counted(kept.length, "verdict")} from ${file.name}.`,
        elsewhere && `Of cells that this page does not hold: ${commas(elsewhere)}.`,
        refused.length && `Left out, for giving one value to a cause that has several texts or none: ${commas(refused.length)}.`,
      ];
      report(notes.filter(Boolean).join(" "));
    } catch (error) {
      if (!(error instanceof BadFile || error instanceof DOMException)) throw error;
      report(`Nothing was loaded from ${file.name}: ${error.message}.`);
    }
  }

  draw() {
    const { verdicts, table } = this.desk;
    const [lines, given] = [[...verdicts.lines.values()], new Set(verdicts.given.values())];
    find("#verdicts h2").textContent = lines.length ? counted(lines.length, "verdict") : "No verdicts yet";
    find(".forget").hidden = !lines.length;
    const shown = findAll(".lines", this.element).reduce((most, list) => Math.max(most, list.childElementCount), 0);
    const part = (title, note, isOwn) => {
      const groups = groupsOf(lines.filter(isOwn), (one) => [one.cause, one.column, one.was, one.verdict, one.value]);
      return groups.length > 0 && [make("h3", title), note && make("p.note", note), longList(groups, (own) => this.#line(own), shown)];
    };
    const unheld = `The scan was given ${commas(table.data.unheld)} more verdicts than this page can hold. Load that file, so that the download has them all.`;
    redraw(
      this.element,
      !this.#isWhole && make("p.caution", unheld),
      part("That found nothing", "The scan was given these, but their cells or causes are gone or have changed.", (line) => line.isLost),
      part("New", "", (line) => !given.has(line) && !line.isElsewhere),
      part("Of cells that are not on this page", "Fix will look for them.", (line) => line.isElsewhere && !line.isLost),
      part("Given to this scan", "They are downloaded again, with the new ones.", (line) => given.has(line) && !line.isLost),
    );
  }

  #line(lines) {
    const [{ cause, column, was, verdict, value, isElsewhere }] = lines;
    const subject = cause ?? column ?? "The whole row";
    const spots = lines.map(({ row }) => ({ row, count: 1 }));
    const reach = was === null ? "the whole finding" : "every cell of the finding with this text";
    const where = cause ? reach : isElsewhere ? counted(lines.length, column ? "cell" : "row") : placesOf(this.desk.table, spots);
    const about = make(
      "div.about",
      make("p.column", written(subject)),
      (cause ? was !== null : column !== null) ? change(was, value) : value !== null && make("span", "→ ", written(value)),
      make("p.note", make("b", verdict), ": ", where),
    );
    return make("li.entry", about, button("Take back", () => this.desk.edit(lines.map(takenBack), "Taken back.")));
  }
}
