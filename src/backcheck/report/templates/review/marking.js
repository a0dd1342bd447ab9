// A cell beside its replacement, with what differs marked and whatever leaves no ink made visible.

const NO_INK = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;
const SIGNS = { "\n": "↵", "\r": "CR", "\t": "TAB", "\u00a0": "NBSP" };
const MOST_COMPARISONS = 250_000; // past that, all between the equal ends is marked
const CONTEXT = 28; // characters that are kept beside a difference in a long text

const codeOf = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

// For each character of each text, whether the other text lacks it.
function differences(old, next) {
  let start = 0;
  let end = 0;
  const shortest = Math.min(old.length, next.length);
  while (start < shortest && old[start] === next[start]) start++;
  while (end < shortest - start && old.at(-1 - end) === next.at(-1 - end)) end++;
  const marks = [old, next].map((text) => text.map((_, at) => at >= start && at < text.length - end));
  const [a, b] = [old, next].map((text) => text.slice(start, text.length - end));
  const shared = a.length * b.length > MOST_COMPARISONS ? [] : commonSubsequence(a, b);
  // A few letters that two texts share by chance are no help to the eye.
  const areAlike = 2 * shared.length >= Math.min(a.length, b.length);
  if (areAlike) for (const [i, j] of shared) marks[0][start + i] = marks[1][start + j] = false;
  const kept = marks[0].filter((differs) => !differs).length;
  return 2 * kept >= shortest ? marks : marks.map((own) => own.fill(true));
}

function commonSubsequence(a, b) {
  const lengths = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i][j] = a[i] === b[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) pairs.push([i++, j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}

// A single space between two words is left alone, unless it is the difference.
function inked(characters, from, to, showsSpaces) {
  const parts = [""];
  for (let at = from; at < to; at++) {
    const own = characters[at];
    const isPlainSpace = [at - 1, at + 1].every((beside) => (characters[beside] ?? " ") !== " ");
    if (own === " " && (showsSpaces || !isPlainSpace)) parts.push(make("span.space", { title: "space" }, own), "");
    else if (own !== " " && NO_INK.test(own)) parts.push(make("span.sign", SIGNS[own] ?? codeOf(own)), "");
    else parts[parts.length - 1] += own;
  }
  return parts;
}

function written(text, marks = [], tag = "", isWhole = true) {
  if (text === "") return make("i.faint", "blank");
  const characters = [...text];
  const isAllMarked = marks.every(Boolean);
  const parts = [];
  for (let from = 0, to = 0; from < characters.length; from = to) {
    while (to < characters.length && marks[to] === marks[from]) to++;
    const context = marks.length ? CONTEXT : 3 * CONTEXT;
    if (marks[from]) {
      // Letters of two alphabets can look the same.
      const title = to - from <= 4 ? characters.slice(from, to).map(codeOf).join(" ") : "";
      parts.push(make(tag, { title }, inked(characters, from, to, !isAllMarked)));
    } else if (isWhole || to - from <= 3 * context) {
      parts.push(inked(characters, from, to));
    } else {
      parts.push(inked(characters, from, from + context), make("span.gap", { title: "Show it all" }, " […] "), inked(characters, to - context, to));
    }
  }
  return make("bdi.cell", parts);
}

// With no `next`, the cell alone. Unless `isWhole`, long stretches that do not differ are left out.
function change(old, next, isWhole = false) {
  const onclick = ({ target, currentTarget }) => {
    if (target.matches(".gap")) fill(currentTarget, [...change(old, next, true).childNodes]);
  };
  if (next === null || next === old) return make("span.change", { onclick }, make("span.old", written(old, [], "", isWhole)));
  const [gone, come] = differences([...old], [...next]);
  return make(
    `span.change${old.length + next.length > 40 ? ".long" : ""}`,
    { onclick },
    make("span.old", written(old, gone, "del", isWhole)),
    make("span.arrow", { role: "img", "aria-label": "to" }, " → "),
    make("span.new", written(next, come, "ins", isWhole)),
  );
}
