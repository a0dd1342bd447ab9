// A group of spellings of one thing: all of them with their counts, and which one to keep.

// The one text that all its cells will hold, if verdicts have seen to that.
function mergedInto(judging, { spots, others }) {
  const texts = new Set([...spots, ...others].map((spot) => judging.outcomeOf(spot) ?? spot.text));
  return texts.size === 1 && !judging.open(spots).length ? [...texts][0] : null;
}

const keptIn = (judging, group) => group.kept ?? mergedInto(judging, group) ?? group.spellings[0].text;

// Lines that give `kept` to every other spelling, as verdicts/merges.py applies them.
function linesToMerge(judging, group, kept) {
  const { table, verdicts } = judging;
  const lines = groupsOf(group.spellings, ({ listed }) => listed).flatMap((alike) => {
    const [{ listed }] = alike;
    const line = { ...NO_LINE, cause: group.cause, was: listed };
    // Two groups may share a spelling, and the later word on it stands.
    const earlier = table.groupsWith(group.column, listed).map(({ name }) => verdicts.lines.get(nameOf.text(name, listed)));
    const gone = earlier.filter(Boolean).map(takenBack);
    if (alike.some((one) => one.count && one.text !== kept)) return [...gone, { ...line, verdict: "wrong", value: kept }];
    return group.spots.some((spot) => spot.text === kept && spot.listed === listed) ? [...gone, { ...line, verdict: "fine" }] : gone;
  });
  return [...judging.linesToTakeBack(group.spots, group.others), ...lines];
}

class GroupItem extends Item {
  constructor(desk, group, label) {
    super(desk, group.spots, label);
    this.group = group;
    this.element.classList.add("group");
    this.buttons.fine.textContent = "Keep apart";
    this.buttons.wrong.textContent = "Merge";
    const options = group.spellings.map((one) => this.#option(one));
    fill(this.what, make("div.spellings", { role: "radiogroup", "aria-label": "The spelling to keep" }, options));
    this.setCurrent(false);
  }

  #option({ text, count }) {
    const { cause, spellings: [leader, second = leader] } = this.group;
    const onchange = () => {
      this.group.kept = text;
      this.draw();
    };
    // A verdict cannot tell a text from itself with spaces around it.
    const disabled = text !== leader.text && text !== text.trim();
    const radio = make("input", { type: "radio", name: cause, disabled, onchange });
    const [marks] = differences([...text], [...(text === leader.text ? second : leader).text]);
    const shown = written(text, marks.every(Boolean) ? [] : marks, "del", false);
    return make("label", radio, make("span", shown, " ", make("span.count", commas(count))));
  }

  get #mergedInto() {
    return mergedInto(this.judging, this.group);
  }

  get #kept() {
    return keptIn(this.judging, this.group);
  }

  get state() {
    return this.#mergedInto === null ? super.state : "wrong";
  }

  isSaid(verdict) {
    return verdict === "wrong" ? this.#mergedInto === this.#kept : this.state === verdict;
  }

  get objection() {
    return "";
  }

  setCurrent(isCurrent) {
    super.setCurrent(isCurrent);
    for (const radio of findAll("input", this.what)) radio.tabIndex = isCurrent ? 0 : -1;
  }

  describe(state) {
    const [{ spellings }, kept] = [this.group, this.#kept];
    findAll("input", this.what).forEach((radio, at) => (radio.checked = spellings[at].text === kept));
    const cells = counted(cellsIn(spellings.filter(({ text }) => text !== kept)), "cell");
    const safe = !state && this.spots.every((spot) => spot.fix === kept) ? ". Safe fix: made unless you keep them apart" : "";
    const said = { fine: "Kept apart", wrong: `Merge changes ${cells}`, mixed: "Judged one by one" }[state];
    if (this.isSaid("wrong")) fill(this.effect, `Merged: ${cells} will become `, written(kept, [], "", false));
    else fill(this.effect, said ?? `Merge changes ${cells}${safe}`);
    this.buttons.take.hidden = true;
  }

  linesFor(verdict, value) {
    if (verdict === "wrong") return linesToMerge(this.judging, this.group, value ?? this.#kept);
    const lineFor = ({ cause, text }) => ({ ...NO_LINE, cause, was: text, verdict });
    return [...this.linesToTakeBack(), ...this.group.values.map(lineFor)];
  }

  linesToTakeBack() {
    const { spellings, name } = this.group;
    const merges = spellings.map(({ listed }) => this.desk.verdicts.lines.get(nameOf.text(name, listed)));
    return [...this.judging.linesToTakeBack(this.spots, this.group.others), ...merges.filter(Boolean).map(takenBack)];
  }

  judge(verdict, value = null) {
    super.judge(verdict, value);
    this.group.kept = null; // from here on the verdicts say which is kept, through any undo
    this.draw();
  }

  get opens() {
    return true;
  }

  parts() {
    const draw = ({ spots }) => make("li", new Item(this.desk, spots, whereAre(this.desk.table, spots)).draw());
    return longList(this.group.values, draw);
  }
}
