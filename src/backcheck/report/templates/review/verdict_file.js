// The file of verdicts, as verdicts/file.py reads it. Each of its lines is an object, whose fields
// are null where the file's are empty.

const VERDICT_COLUMNS = ["cause", "row", "column", "was", "verdict", "value", "fingerprint"];
const NO_LINE = Object.fromEntries(VERDICT_COLUMNS.map((name) => [name, null]));
// What no spreadsheet would run or rewrite. Any other text gets an apostrophe.
const PLAIN_TEXT = /^'*(?!(true|false)\n?$)[a-z][^0-9]*$/i;
const FINGERPRINT = /^r[0-9a-f]{16}(-[0-9a-f]{6})?$/;
const LARGEST_FILE = 50e6; // bytes

class BadFile extends Error {}

// A cause or a text as backcheck compares it: `as_listed` in checks/suspects.py.
function asListed(text) {
  const named = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };
  const spelt = (character) => {
    const code = character.charCodeAt(0).toString(16);
    return named[character] ?? (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`);
  };
  return text
    .replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, spelt)
    .replaceAll("\u00a0", " ")
    .replace(/^\p{Zs}+|(?<!\p{Zs})\p{Zs}+$/gu, "");
}

function asCsv(lines) {
  const field = (line, name) => {
    const text = line[name];
    if (text === null || (name === "was" && !text && !line.cause)) return "";
    if (["row", "verdict", "fingerprint"].includes(name)) return text;
    return `"${PLAIN_TEXT.test(text) ? "" : "'"}${text.replaceAll('"', '""')}"`;
  };
  const rows = lines.map((line) => VERDICT_COLUMNS.map((name) => field(line, name)));
  return `\ufeff${[VERDICT_COLUMNS, ...rows].map((fields) => `${fields.join(",")}\r\n`).join("")}`;
}

// As we wrote it, or as a spreadsheet saved it again.
async function readVerdictFile(file) {
  if (file.size > LARGEST_FILE) throw new BadFile("it is larger than 50 MB");
  const bytes = new Uint8Array(await file.arrayBuffer());
  let text;
  try {
    text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new BadFile("it is not CSV in UTF-8. Save it as that, or give it to scan --verdicts");
  }
  const [header = [], ...records] = recordsOf(text);
  const names = header.map((name) => name.trim().toLowerCase());
  if (!names.includes("verdict") || !["cause", "row", "fingerprint"].some((name) => names.includes(name))) {
    throw new BadFile(`it needs the columns ${VERDICT_COLUMNS.join(",")}`);
  }
  const fieldsOf = (record) => VERDICT_COLUMNS.map((name) => unprotected(record[names.indexOf(name)]));
  return records.map((record, at) => lineOf(fieldsOf(record), at + 2)).filter(Boolean);
}

function recordsOf(text) {
  const separator = text.match(/^[^\r\n]*?([,;\t])/)?.[1] ?? ",";
  const field = new RegExp(`(?: *"([^"]*(?:""[^"]*)*)"|(?! *")([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "y");
  const records = [[]];
  while (field.lastIndex < text.length) {
    const found = field.exec(text);
    if (!found) throw new BadFile(`line ${records.length} has a quotation mark that is not closed`);
    records.at(-1).push(found[1]?.replaceAll('""', '"') ?? found[2]);
    if (found[3] !== separator) records.push([]);
  }
  return records;
}

function unprotected(field = "") {
  const text = field.replace(/^ +/, "");
  return text[0] === "'" && !PLAIN_TEXT.test(text) ? text.slice(1) : text || null;
}

function lineOf([cause, position, column, was, said, given, mark], number) {
  const [verdict, row, fingerprint] = [said, position, mark].map((text) => text?.trim().toLowerCase() || null);
  const refuse = (fault) => {
    throw new BadFile(`line ${number} ${fault}`);
  };
  if (!verdict && given === null) return null;
  if (verdict !== "fine" && verdict !== "wrong") refuse("needs the verdict fine or wrong");
  if (row && !/^[0-9]{1,15}(\.0)?$/.test(row)) refuse("has a row that is not a position from 0");
  if (fingerprint && !FINGERPRINT.test(fingerprint)) refuse("has a fingerprint that is not whole");
  const value = verdict === "wrong" ? given : null;
  if (!row && !fingerprint) {
    if (!cause?.trim()) refuse("names no cause and no cell");
    return { ...NO_LINE, cause, was, verdict, value };
  }
  const place = { row: row && Number(row), column: column?.trim() ? column : null, fingerprint };
  return { ...NO_LINE, ...place, was: was ?? "", verdict, value };
}
