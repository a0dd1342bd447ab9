// Sorting and search for the table of rows. Each record is a tbody: its cells, then its reason.
const table = document.querySelector("table.sortable");
if (table) {
  const records = [...table.tBodies];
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
      const keys = records.map((record) => keyOf(record, column));
      keys.sort((a, b) => kindOf(a) - kindOf(b) || sign * compare(a, b));
      table.append(...keys.map((key) => key.record));
    }),
  );

  const search = document.querySelector(".search");
  const texts = records.map((record) =>
    [...record.querySelectorAll("td")].map((cell) => cell.textContent).join(" ").toLowerCase(),
  );
  search.hidden = false;
  search.addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    records.forEach((record, at) => {
      record.hidden = !words.every((word) => texts[at].includes(word));
    });
    const shown = records.filter((record) => !record.hidden).length;
    search.querySelector("output").value = `${shown} of ${records.length} rows`;
  });
}
