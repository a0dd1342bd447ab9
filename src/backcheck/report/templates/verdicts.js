// Verdicts: kept in the browser's storage, and downloaded as the CSV file that backcheck reads.

const VERDICT_COLUMNS = ["cause", "row", "column", "was", "verdict", "value"];
// What no spreadsheet would run or rewrite. verdicts/file.py has the same pattern.
const PLAIN_TEXT = /^'*(?!(true|false)$)[a-z][^0-9]*$/i;

function asCsv(verdicts) {
  const field = (verdict, name) => {
    const text = String(verdict[name] ?? "");
    const isSafe = name === "row" || text === "" || (name === "value" && text === "'");
    return `"${((isSafe || PLAIN_TEXT.test(text) ? "" : "'") + text).replaceAll('"', '""')}"`;
  };
  const lines = verdicts.map((one) => VERDICT_COLUMNS.map((name) => field(one, name)).join(","));
  return `\ufeff${[VERDICT_COLUMNS.join(","), ...lines].join("\r\n")}\r\n`;
}

class Verdicts extends EventTarget {
  #key = `backcheck verdicts ${location.pathname} ${document.title}`;
  #known = new Map();
  isKept = true;

  constructor() {
    super();
    this.#load();
    // Another tab may have the same page open.
    window.addEventListener("storage", () => this.#load());
  }

  get all() {
    return [...this.#known.values()];
  }

  // A verdict on a cell that has since changed is not shown, though it is still downloaded.
  of(subject) {
    const found = this.#known.get(Verdicts.#nameOf(subject));
    return found?.was === subject.was ? found : undefined;
  }

  set(subject, verdict, value = "") {
    const name = Verdicts.#nameOf(subject);
    if (verdict) this.#known.set(name, { ...subject, verdict, value });
    else this.#known.delete(name);
    this.#use(() => localStorage.setItem(this.#key, JSON.stringify([...this.#known])));
  }

  static #nameOf({ cause, row, column }) {
    return JSON.stringify([cause, row, column]);
  }

  #load() {
    this.#use(() => (this.#known = new Map(JSON.parse(localStorage.getItem(this.#key)))));
  }

  #use(storage) {
    try {
      storage();
    } catch {
      this.isKept = false;
    }
    this.dispatchEvent(new Event("change"));
  }
}

function enableDownload(bar, verdicts) {
  const button = bar.querySelector("button");
  const show = () => {
    const count = verdicts.all.length;
    const caveat = verdicts.isKept ? "" : " This browser cannot keep them: download before you leave.";
    bar.querySelector("b").textContent = `${count} verdict${count === 1 ? "" : "s"}.${caveat}`;
    bar.hidden = !count;
  };
  verdicts.addEventListener("change", show);
  show();
  button.addEventListener("click", () => {
    const address = URL.createObjectURL(new Blob([asCsv(verdicts.all)], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href: address, download: "verdicts.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
  });
}
