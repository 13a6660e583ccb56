// The page edits documents. After any change it asks the server for them again, with the
// corrections, and shows only what that returns. So the screen is what is copied or downloaded.

import { allOf, answersIn, correct, correctionOf, tableOf, takeOverList, undo } from "./corrections.js";
import { $, element, once, sentenceItem } from "./sentence.js";

const NO_SERVER = "The server does not answer; check that umt serve still runs.";
let model = await (await fetch("card")).json();
let way = model.languages.slice(0, 2); // of the documents that are shown
let documents = []; // each has a name, and its text, its bytes in Base64 or an error; a typed text has no name
let latestRequest = 0;

function say(message, isError = false) {
  Object.assign($("status"), { textContent: message, className: isError ? "error" : "note" });
}

function offer(link, text, type) {
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([text], { type }));
}

function nameOf(language) {
  try {
    const name = new Intl.DisplayNames(navigator.languages, { type: "language", fallback: "none" }).of(language);
    return name ? `${name} (${language})` : language;
  } catch {
    return language; // any label may name a language here
  }
}

function showModel() {
  $("card").replaceChildren(...model.card.filter(Boolean).map((line) => element("p", {}, line)));
  Object.assign($("warning"), { hidden: !model.warning, textContent: `Take care: ${model.warning}.` });
}

async function changing(action, message) {
  try {
    action();
  } catch {
    return say("The browser has no room for this. Download the corrections, and clear its data.", true);
  }
  showCorrections();
  await refresh(message);
}

function correctionItem({ way, source, versions }) {
  const isRemoved = !versions.at(-1);
  const pairs = answersIn(source, versions.findLast(Boolean)).map(([question, answer]) =>
    element("p", {}, element("bdi", {}, question), " → ", element("bdi", {}, answer)),
  );
  const [title, action] = isRemoved
    ? ["Bring back", () => changing(() => undo(way, source), "The correction is back.")]
    : ["Remove", () => changing(() => correct(way, source, null), "The correction is removed.")];
  const button = element("button", { ariaLabel: `${title} the correction of ${source}`, onclick: once(action) }, title);
  return element("li", {}, element(isRemoved ? "del" : "div", {}, ...pairs), button);
}

function showCorrections() {
  const all = allOf(model.languages);
  const focused = [...$("corrections").querySelectorAll("button")].indexOf(document.activeElement);
  $("corrections").replaceChildren(...all.map(correctionItem));
  $("corrections").querySelectorAll("button")[focused]?.focus();
  $("none").hidden = all.length > 0;
  $("saving").hidden = !all.some(({ versions }) => versions.at(-1));
  offer($("table"), tableOf(model.languages), "text/csv");
}

function lineItem(line, way) {
  const change = ({ text, base, word }) => {
    const earlier = correctionOf(way, line.source) ?? { isWhole: false, words: [] };
    const words = word ? [...earlier.words.filter(([question]) => question !== word[0]), word] : earlier.words;
    const version = { text, base, isWhole: earlier.isWhole || !word, words };
    changing(() => correct(way, line.source, version), "The correction is kept.");
  };
  return sentenceItem(line, way, change, () => changing(() => undo(way, line.source), "It is undone."));
}

// A sentence that is as it was keeps its place, and whatever is being typed in it.
function showLines(list, lines) {
  for (const [place, own] of lines.entries()) {
    const line = { ...own, isCorrected: Boolean(correctionOf(way, own.source)) };
    const [state, old] = [JSON.stringify([way, line]), list.children[place]];
    if (old?.state === state) continue;
    const item = Object.assign(lineItem(line, way), { state });
    const hadFocus = old?.contains(document.activeElement);
    if (old) old.replaceWith(item);
    else list.append(item);
    if (hadFocus) item.querySelector("summary").focus();
  }
  while (list.children.length > lines.length) list.lastElementChild.remove();
}

// navigator.clipboard is only for https and for this machine, and a speaker may be at another.
function copy(text) {
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const isDone = document.execCommand("copy");
  document.oncopy = null;
  say(isDone ? "Copied." : "The browser does not allow that; download the translation.", !isDone);
}

function showDocument({ name, section, answer }) {
  const part = (selector) => section.querySelector(selector);
  const [problem, lines] = [answer.error ?? answer.warning, answer.lines ?? []];
  Object.assign(part("h2"), { hidden: !name, textContent: name });
  Object.assign(part(".warning"), { hidden: !problem, textContent: answer.error ?? `Take care: ${problem}.` });
  showLines(part(".lines"), lines);
  part(".taking").hidden = lines.length === 0;
  part(".copy").onclick = () => copy(answer.document ?? lines.map((line) => line.translation).join("\n"));
  part(".download").download = name ? name.replace(/(\.[^.]*)?$/, `.${way[1]}$1`) : `${way[1]}.txt`;
  const content = answer.document ?? Uint8Array.from(atob(answer.file ?? ""), (byte) => byte.charCodeAt(0));
  offer(part(".download"), content, "application/octet-stream");
}

function correctionsFor(lines = []) {
  const sources = [...new Set(lines.map((line) => line.source))];
  const found = sources.map((source) => [source, correctionOf(way, source)]).filter(([, own]) => own);
  return found.map(([source, { text, base }]) => [source, text, base]);
}

// Only the server knows a document's sentences, so the first answer shows which corrections count.
async function answerFor({ name, text, file, error, answer }) {
  if (error) return { error };
  if (text?.length > model.limit) return { error: `That is over ${model.limit} characters; use umt translate for it.` };
  const corrections = correctionsFor(answer?.lines);
  const body = JSON.stringify({ q: text, file, name, source: way[0], target: way[1], corrections });
  const found = await fetch("doubts", { method: "POST", headers: { "Content-Type": "application/json" }, body })
    .then((response) => response.json())
    .catch(() => ({ error: NO_SERVER }));
  const isWhole = found.error || JSON.stringify(correctionsFor(found.lines)) === JSON.stringify(corrections);
  return isWhole ? found : answerFor({ name, text, file, answer: found });
}

async function refresh(message) {
  const request = ++latestRequest;
  $("documents").ariaBusy = "true";
  const answers = await Promise.all(documents.map(answerFor));
  if (request !== latestRequest) return;
  for (const [place, own] of documents.entries()) showDocument(Object.assign(own, { answer: answers[place] }));
  $("documents").ariaBusy = "false";
  $("legend").hidden = !answers.some((answer) => answer.lines?.length);
  model = answers.find((answer) => answer.model)?.model ?? model;
  showModel();
  const failed = documents.find(({ answer }) => answer.error);
  if (failed) say(`${failed.name}${failed.name && ": "}${failed.answer.error}`, true);
  else if (message) say($("legend").hidden && documents.length ? "There is nothing to translate." : message);
}

async function translate(given) {
  way = [$("source").value, $("target").value];
  const section = () => $("document").content.firstElementChild.cloneNode(true);
  documents = given.map(({ name, text, file, error }) => ({ name, text, file, error, section: section() }));
  for (const own of documents) showDocument({ ...own, answer: {} });
  $("documents").replaceChildren(...documents.map((own) => own.section));
  try {
    const kept = documents.map(({ name, text, file, error }) => ({ name, text, file, error }));
    sessionStorage.setItem("shown", JSON.stringify({ way, documents: kept }));
  } catch {
    sessionStorage.removeItem("shown"); // after a reload they must be opened again
  }
  say("Translating…");
  await refresh(`Translated ${given.map(({ name }) => name || "the text").join(", ")}.`);
}

async function opened(file) {
  const { name } = file;
  if (file.size > model.fileLimit) return { name, error: "It is too large; use umt translate." };
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return { name, text: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes) };
  } catch {
    return { name, file: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
  }
}

const open = async (files) => files.length && translate(await Promise.all([...files].map(opened)));

for (const [place, id] of ["source", "target"].entries()) {
  const other = $(place ? "source" : "target");
  $(id).append(...model.languages.map((language) => new Option(nameOf(language), language)));
  $(id).selectedIndex = place;
  $(id).onchange = () => {
    if (other.value === $(id).value) other.value = model.languages.find((own) => own !== other.value);
  };
}
$("swap").onclick = () => {
  const [shown] = documents;
  const isOfTheText = shown?.name === "" && shown.text === $("text").value && shown.answer?.document;
  const goesBack = way[0] === $("source").value && !shown?.answer?.warning?.includes("swap");
  if (isOfTheText && goesBack) $("text").value = shown.answer.document;
  [$("source").value, $("target").value] = [$("target").value, $("source").value];
  if (shown?.name) translate(documents);
  else if ($("text").value.trim()) $("form").requestSubmit();
};
$("form").onsubmit = (event) => {
  event.preventDefault();
  const isOfFiles = documents[0]?.name && !$("text").value.trim();
  translate(isOfFiles ? documents : [{ name: "", text: $("text").value }]);
};
$("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
};
$("open").onclick = () => $("file").click();
$("file").onchange = async () => {
  await open($("file").files);
  $("file").value = "";
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  open(event.dataTransfer.files);
};
$("cancel").onclick = () => $("dialog").close();
addEventListener("storage", () => changing(() => {})); // another tab has made a correction

takeOverList(model.languages);
showModel();
showCorrections();
const earlier = JSON.parse(sessionStorage.getItem("shown"));
if (earlier?.way.every((language) => model.languages.includes(language))) {
  [$("source").value, $("target").value] = earlier.way;
  if (earlier.documents[0].name === "") $("text").value = earlier.documents[0].text;
  translate(earlier.documents);
}
