// The table of rows, to sort and filter. Each record is a tbody: its cells, then its reasons.

function enableSorting(table) {
  const headers = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });
  const keyOf = (record, column) => {
    const cell = record.rows[0].cells[column];
    const text = cell.dataset.key ?? cell.textContent.trim();
    return { record, text, number: text === "" ? NaN : Number(text) };
  };
  // Numbers come before text, and blanks last, in either direction.
  const kindOf = (key) => (key.text === "" ? 2 : Number.isNaN(key.number) ? 1 : 0);
  const compare = (a, b) => (kindOf(a) ? collator.compare(a.text, b.text) : a.number - b.number);

  headers.forEach((header, column) =>
    header.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const keys = [...table.tBodies].map((record) => keyOf(record, column));
      keys.sort((a, b) => kindOf(a) - kindOf(b) || sign * compare(a, b));
      table.append(...keys.map((key) => key.record));
    }),
  );
}

// One suspect cell must meet all of the filters.
function meetsFilters(record, { finding, column, severity }) {
  if (finding === "offered" && !("offered" in record.dataset)) return false;
  const wanted = { finding: finding === "offered" ? "" : finding, at: column, severity };
  const given = Object.entries(wanted).filter(([, value]) => value);
  const suspects = [...record.querySelectorAll("[data-severity]")];
  const meets = (suspect) => given.every(([name, value]) => suspect.dataset[name] === value);
  return !given.length || suspects.some(meets);
}

function enableFilters(table, form, show) {
  const textOf = (record) =>
    [...record.querySelectorAll("tr:first-child td, .why div > span > span")]
      .map((part) => part.textContent)
      .join(" ")
      .toLowerCase();
  const texts = new Map([...table.tBodies].map((record) => [record, textOf(record)]));
  const apply = () => {
    const filters = Object.fromEntries(new FormData(form));
    const words = filters.words.toLowerCase().split(/\s+/);
    texts.forEach((text, record) => {
      record.hidden = !meetsFilters(record, filters) || !words.every((word) => text.includes(word));
    });
    const shown = [...texts.keys()].filter((record) => !record.hidden).length;
    form.querySelector("output").value = `${shown} of ${texts.size} rows`;
  };

  form.hidden = false;
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  // On Back, a browser fills the form in again without an event of its own.
  window.addEventListener("pageshow", () => setTimeout(apply));
  for (const button of document.querySelectorAll("button.open")) {
    button.addEventListener("click", () => {
      form.reset();
      form.elements.finding.value = button.value;
      apply();
      show();
    });
  }
}
