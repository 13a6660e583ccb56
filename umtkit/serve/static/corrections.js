// The corrections, in the browser's storage. Each sentence has a key of its own and is read anew
// each time, so no tab can write over another's work.
//
// A sentence has a list of versions, of which the last one counts. A version is null where the
// correction was removed, and else holds:
//   text     the corrected translation
//   base     the model's wording from which it started
//   isWhole  whether the speaker vouches for all of it, and not only for some words
//   words    those words, each as a question and its answer

const PREFIX = "correction ";
const keyOf = (way, source) => PREFIX + JSON.stringify([...way, source]);
const stored = (key) => JSON.parse(localStorage.getItem(key)) ?? { time: Date.now(), versions: [] };

export const versionsOf = (way, source) => stored(keyOf(way, source)).versions;
export const correctionOf = (way, source) => versionsOf(way, source).at(-1) ?? null;

export function correct(way, source, version) {
  const { time, versions } = stored(keyOf(way, source));
  // A word's answer that a later edit took out of the sentence must not be taught.
  const words = version?.words.filter(([, answer]) => version.text.includes(answer));
  versions.push(version && { ...version, words });
  localStorage.setItem(keyOf(way, source), JSON.stringify({ time, versions }));
}

export function undo(way, source) {
  const { time, versions } = stored(keyOf(way, source));
  versions.pop();
  if (versions.length) localStorage.setItem(keyOf(way, source), JSON.stringify({ time, versions }));
  else localStorage.removeItem(keyOf(way, source));
}

// All sentences of these languages that have been corrected, the oldest first.
export function allOf(languages) {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => {
      const [from, to, source] = JSON.parse(key.slice(PREFIX.length));
      return { way: [from, to], source, ...stored(key) };
    })
    .filter(({ way }) => way.every((language) => languages.includes(language)))
    .sort((one, other) => one.time - other.time || one.source.localeCompare(other.source));
}

// What a version teaches, as questions and answers.
export const answersIn = (source, { text, isWhole, words }) => [
  ...(isWhole ? [[source, text]] : []),
  ...words,
];

// A spreadsheet would run a cell that starts like a formula.
const cell = (text) => `"${text.replace(/(?<=^|[;,\t|]"?)(?=[=+@＝＋－＠-])/g, "'").replaceAll('"', '""')}"`;

export function tableOf(languages) {
  const rows = allOf(languages).flatMap(({ way, source, versions }) =>
    (versions.at(-1) ? answersIn(source, versions.at(-1)) : []).map(([question, answer]) =>
      [question, way[0], answer, "yes"].map(cell).join(","),
    ),
  );
  return `\ufeff${["question,from,answer,exact", ...new Set(rows)].join("\r\n")}\r\n`;
}

// An earlier release kept all corrections in one list.
export function takeOverList(languages) {
  const key = `corrections ${languages.join(" ")}`;
  for (const [source, from, text] of JSON.parse(localStorage.getItem(key)) ?? []) {
    const way = [from, languages.find((language) => language !== from)];
    if (source && text) correct(way, source, { text, base: "", isWhole: true, words: [] });
  }
  localStorage.removeItem(key);
}
