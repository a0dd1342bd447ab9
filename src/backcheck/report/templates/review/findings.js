// The findings: a list of them, the one in hand with its values, and the row of the current cell.

class FindingsView {
  #at = -1;
  #context = find("aside.context") ?? make("aside");
  #isWide = matchMedia("(min-width: 72rem)");

  constructor(desk) {
    this.desk = desk;
    this.findings = desk.table.findings;
    this.cards = findAll(".card");
    this.scope = find("#findings") ?? make("section"); // a clean table has none
    this.links = this.findings.map((finding, at) => this.#link(finding, at));
    if (!this.findings.length) return;
    fill(find(".finding-list"), this.links.map((link) => make("li", link)));
    for (const one of findAll("[data-step]")) one.onclick = () => this.step(Number(one.dataset.step));
    find(".all-findings").onclick = () => this.#showList(!this.scope.classList.contains("listing"));
    find(".next").onclick = () => this.onward();
    find(".accept").onclick = () => this.accept();
    this.#isWide.addEventListener("change", () => this.showContext(desk.current));
  }

  start() {
    if (this.findings.length) this.open(Math.max(this.findings.findIndex((one) => this.#isOpen(one)), 0), { moves: false });
  }

  get judged() {
    return this.findings.filter((finding) => !this.#isOpen(finding)).length;
  }

  // With the findings that are begun, each by its share.
  get progress() {
    const shareOf = ({ values }) => values.filter((value) => this.desk.judging.stateOf(value.spots)).length / (values.length + 1);
    return this.findings.reduce((sum, finding) => sum + (this.#isOpen(finding) ? shareOf(finding) : 1), 0);
  }

  #stateOf(finding) {
    const spots = this.desk.judging.judgeable(finding);
    const state = this.desk.judging.stateOf(spots.length ? spots : finding.spots);
    // The spelling that a merge keeps is fine, but its group was not.
    const merged = state ? finding.groups.filter((group) => mergedInto(this.desk.judging, group) !== null) : [];
    return merged.length ? (merged.length === finding.groups.length ? "wrong" : "mixed") : state;
  }

  #isOpen(finding) {
    return !this.#stateOf(finding);
  }

  #link(finding, at) {
    const title = make("span.title", find(".cause", this.cards[at]).textContent);
    const parts = [make("span.mark", { "aria-hidden": "true" }), title, make("span.count", commas(cellsIn(finding.spots)))];
    const link = button(parts, () => this.open(at));
    link.dataset.severity = this.cards[at].dataset.severity;
    return link;
  }

  #showList(isShown) {
    this.scope.classList.toggle("listing", isShown);
    find(".all-findings").setAttribute("aria-expanded", isShown);
  }

  open(at, { moves = true, byValue = false } = {}) {
    const [finding, card] = [this.findings[at], this.cards[at]];
    this.scope.lastElementChild.append(this.#context);
    find(".judged", this.scope)?.remove();
    this.#at = at;
    this.#showList(false);
    this.cards.forEach((one) => one.classList.toggle("in-hand", one === card));
    this.links.forEach((link, own) => {
      link.setAttribute("aria-current", own === at);
      link.tabIndex = own === at ? 0 : -1;
    });
    find(".all-findings").textContent = `Finding ${at + 1} of ${this.findings.length}`;
    const grouped = new Set(finding.groups.flatMap((group) => group.values));
    const lines = [...finding.groups, ...finding.values.filter((value) => !grouped.has(value))];
    const draw = (one) => {
      const where = whereAre(this.desk.table, one.spots);
      return make("li", (one.spellings ? new GroupItem(this.desk, one, where) : new Item(this.desk, one.spots, where)).draw());
    };
    // One value is judged as itself, so that `fine` does not also accept all others in later files.
    const hasAll = lines.length > 1 || (finding.rest && this.desk.judging.judgeable(finding).length > 0);
    const all = hasAll && new FindingItem(this.desk, finding).draw();
    card.append(make("div.judged", this.#restOf(finding), all, longList(lines, draw)));
    const items = Item.within(card);
    const first = (byValue && items.find((item) => item.isOpen && !(item instanceof FindingItem))) || items[0];
    if (moves && card.getBoundingClientRect().top < find(".bar").offsetHeight) this.scope.scrollIntoView();
    this.desk.select(first, moves);
    const list = find(".finding-list");
    list.scrollTop = this.links[at].offsetTop - list.clientHeight / 2;
    this.draw();
  }

  #restOf({ rest, isOfTable, isByValue, drops }) {
    if (!rest || isOfTable) return null;
    const reach = isByValue ? "No verdict here covers them." : "Fine on all covers them too, and wrong does not.";
    const advice = drops ? "" : ` ${reach} Scan again with your verdicts to see them.`;
    return make("p.caution", `The page cannot hold ${commas(rest.count)} more.${advice}`);
  }

  step(by) {
    if (this.findings[this.#at + by]) this.open(this.#at + by);
  }

  // To the next finding that waits, or when none does, to what comes of it all.
  // Someone who goes value by value is not handed a whole finding under the same key.
  onward(byValue = false) {
    const turn = [...this.findings.slice(this.#at + 1), ...this.findings.slice(0, this.#at + 1)];
    const next = turn.find((finding) => this.#isOpen(finding));
    if (next) this.open(this.findings.indexOf(next), { byValue });
    else this.desk.show("changes", true);
  }

  accept() {
    const lines = this.desk.judging.linesForFine(this.findings[this.#at]);
    this.desk.edit(lines, "Accepted.", this.desk.current);
  }

  // Puts in view what an edit was about.
  reveal({ finding, spots, isAll }) {
    if (finding !== this.findings[this.#at]) this.open(this.findings.indexOf(finding));
    const isIt = (item) => item instanceof FindingItem === isAll && item.first === spots[0];
    const items = Item.within(this.scope);
    const holder = items.findLast((item) => item.spots.includes(spots[0]));
    this.desk.select(items.find((item) => isIt(item) && item.spots.length === spots.length) ?? holder);
  }

  draw() {
    const { judging } = this.desk;
    this.findings.forEach((finding, at) => {
      const state = this.#stateOf(finding);
      const isBegun = judging.open(finding.spots).length < finding.spots.length;
      this.links[at].dataset.state = state || (isBegun ? "begun" : "");
      this.links[at].firstChild.textContent = STATE_SIGNS[state];
      this.links[at].title = `${this.links[at].dataset.severity}, ${state ? "judged" : "not yet judged"}`;
    });
    if (this.#at < 0) return;
    const { values, groups, name, isByValue, isOfVerdicts } = this.findings[this.#at];
    const isFineLater = (line) => Boolean(line?.cause) && line.verdict === "fine";
    const isAccepted = isByValue
      ? values.length > 0 && values.every(({ spots }) => isFineLater(this.desk.verdicts.on(spots.at(-1))))
      : isFineLater(this.desk.verdicts.lines.get(nameOf.cause(name)));
    find(".accept").textContent = `Accept this ${isByValue ? "value" : "finding"}, in later files too`;
    find(".accept").hidden = isAccepted || isOfVerdicts || Boolean(find(".item:is(.all, .group)"));
    const [parts, noun] = groups.length ? [groups, "group"] : [values, "value"];
    const done = parts.filter(({ spots }) => judging.stateOf(spots)).length;
    find(".onward span").textContent = parts.length > 1 ? `${commas(done)} of ${counted(parts.length, noun)} judged` : isAccepted && !groups.length ? "Accepted, in later files too" : "";
    find(".onward span").hidden = !find(".onward span").textContent;
    find(".next").textContent = this.judged < this.findings.length ? "Next to judge" : "See the changes";
    find(".next").classList.toggle("primary", !this.#isOpen(this.findings[this.#at]));
  }

  // On a narrow screen the row stands in the list, where it would push the next button away.
  foldContext() {
    this.#context.hidden ||= !this.#isWide.matches;
  }

  // Why the current cell is suspect, and the row that it stands in.
  showContext(item) {
    if (!item || !this.scope.contains(item.element)) return;
    const { table } = this.desk;
    const spot = item.spots.find((one) => table.rows.has(one.row)) ?? item.first;
    const isAll = item instanceof FindingItem;
    this.#context.hidden = spot.row === null || (isAll && !this.#isWide.matches);
    (this.#isWide.matches ? this.scope.lastElementChild : item.element).append(this.#context);
    if (spot.row === null) return;
    const pair = ({ column, text }, isOwn) =>
      make(isOwn ? "div.own" : "div", make("dt", written(column, [], "", false)), make("dd", written(text, [], "", isOwn)));
    const others = table.cellsIn(spot.row).filter((cell) => cell !== spot);
    const named = others.filter((cell) => spot.reason.includes(cell.column));
    const place = table.placeOf(spot.row);
    const cells = [spot.column !== null && pair(spot, true), [...new Set([...named, ...others])].map((cell) => pair(cell, false))];
    const reason = this.desk.rows.reasonFor(spot);
    const isNews = spot.column !== null && reason !== find(".written", this.cards[this.#at]).textContent;
    fill(
      this.#context,
      item.spots.length > 1 ? make("h4", `For example, ${place}`) : make("h4.place", place[0].toUpperCase() + place.slice(1)),
      isNews && make("p.note.written", reason),
      make("dl", cells),
      others.length
        ? button("Judge the whole row", () => this.desk.rows.open(spot.row), ".link")
        : make("p.note", "The page does not hold the rest of this row."),
    );
  }
}
