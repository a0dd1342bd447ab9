// The controls that give a verdict on a finding, or on the cells of a row.

function verdictControls(verdicts, subject, label) {
  const controls = document.querySelector("template.verdict").content.firstElementChild.cloneNode(true);
  const [choice, value] = controls.children;
  choice.ariaLabel = `Verdict on ${label}`;
  value.ariaLabel = `Right value of ${label}`;
  const known = verdicts.of(subject);
  [choice.value, value.value] = [known?.verdict ?? "", known?.value ?? ""];
  value.hidden = choice.value !== "wrong";
  controls.addEventListener("input", () => {
    value.hidden = choice.value !== "wrong";
    verdicts.set(subject, choice.value, value.hidden ? "" : value.value);
  });
  return controls;
}

// Each cell of a record, with what a verdict on it must name and any reason against it.
function cellsOf(record) {
  const headers = [...record.parentElement.querySelectorAll("th[data-column]")];
  return headers.map((header, at) => {
    const cell = record.rows[0].cells[header.cellIndex];
    const shown = cell.querySelector("mark, u") ?? cell;
    const was = shown.querySelector("i") ? "" : shown.textContent;
    return {
      cell,
      name: header.textContent,
      reason: record.querySelector(`[data-at="${at}"]`)?.textContent,
      fix: cell.querySelector("ins")?.textContent,
      subject: { row: Number(record.dataset.row), column: header.dataset.column, was },
    };
  });
}

function cellLine(verdicts, { name, reason, fix, subject }) {
  const part = (tag, textContent, className = "") =>
    Object.assign(document.createElement(tag), { textContent, className });
  const line = part("div", "", "line");
  const value = part(reason ? "mark" : "span", subject.was || "blank", "written");
  line.append(part("b", name), value, verdictControls(verdicts, subject, name));
  if (reason) line.append(part("span", fix ? `${reason}. Fix: ${fix}` : reason, "note"));
  return line;
}

function openRow(dialog, verdicts, record) {
  const cells = cellsOf(record).sort((a, b) => Boolean(b.reason) - Boolean(a.reason));
  const fill = () =>
    dialog.querySelector(".cells").replaceChildren(...cells.map((one) => cellLine(verdicts, one)));
  dialog.querySelector("h3").textContent = record.dataset.place;
  dialog.querySelector(".rest").onclick = () => {
    const open = cells.filter(({ reason, subject }) => !reason && !verdicts.of(subject));
    for (const { subject } of open) verdicts.set(subject, "fine");
    fill();
  };
  fill();
  dialog.showModal();
}

function showVerdicts(table, verdicts) {
  const judged = new Set(verdicts.all.map((one) => one.row));
  for (const record of table.tBodies) {
    if (!judged.has(Number(record.dataset.row)) && !record.querySelector("[data-verdict]")) continue;
    for (const { cell, subject } of cellsOf(record)) {
      const known = verdicts.of(subject);
      if (known) cell.dataset.verdict = known.value ? `→ ${known.value}` : known.verdict;
      else delete cell.dataset.verdict;
    }
  }
}

function enableReview(table, verdicts) {
  const dialog = document.querySelector("dialog");
  for (const card of document.querySelectorAll("[data-cause]")) {
    const { cause } = card.dataset;
    card.querySelector(".actions").append(verdictControls(verdicts, { cause }, cause));
  }
  for (const control of document.querySelectorAll(".actions, .judge")) control.hidden = false;
  table.addEventListener("click", ({ target }) => {
    if (target.closest(".judge, mark")) openRow(dialog, verdicts, target.closest("tbody"));
  });
  verdicts.addEventListener("change", () => showVerdicts(table, verdicts));
  showVerdicts(table, verdicts);
}

const rowsTable = document.querySelector("table.sortable");
if (rowsTable) {
  const verdicts = new Verdicts();
  enableSorting(rowsTable);
  enableFilters(rowsTable, document.querySelector("form.filters"));
  enableReview(rowsTable, verdicts);
  enableDownload(document.querySelector(".verdicts"), verdicts);
}
