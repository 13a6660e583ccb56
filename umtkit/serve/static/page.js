// All text reaches the page as text nodes, never as markup.

const UNSURE = 0.5;
const DOUBTFUL = 0.2;
const NUMBERED_TAG = /<\/?\d{1,3}\/?>/g; // stands for a document's inline markup
const $ = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const plain = (text) => text.replace(NUMBERED_TAG, "");

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function say(message, isError = false) {
  Object.assign($("status"), { textContent: message, className: isError ? "error" : "note" });
}

function offer(link, text, type) {
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([text], { type }));
}

const model = await (await fetch("card")).json();
const STORE = `corrections ${model.languages.join(" ")}`;
let corrections = JSON.parse(localStorage.getItem(STORE) ?? "[]");
let latestRequest = 0;

// A spreadsheet would run a cell that starts like a formula.
const cell = (text) => `"${text.replace(/^(?=[=+@＝＋－＠-])/, "'").replaceAll('"', '""')}"`;

function setCorrections(rows) {
  corrections = rows;
  localStorage.setItem(STORE, JSON.stringify(rows));
  $("corrections").replaceChildren(...rows.map(correctionItem));
  $("none").hidden = rows.length > 0;
  $("saving").hidden = rows.length === 0;
  const lines = rows.map((row) => row.map(cell).join(","));
  offer($("table"), `\ufeff${["question,from,answer", ...lines].join("\r\n")}\r\n`, "text/csv");
}

function correctionItem(row) {
  const [question, , answer] = row;
  const pair = element("span", {}, element("bdi", {}, question), " → ", element("bdi", {}, answer));
  const remove = element("button", { ariaLabel: `Remove the correction of ${question}` }, "Remove");
  remove.onclick = () => setCorrections(corrections.filter((other) => other !== row));
  return element("li", {}, pair, remove);
}

function keep(question, language, answer) {
  const others = corrections.filter((row) => row[0] !== question || row[1] !== language);
  setCorrections([...others, [question, language, answer]]);
  say("The correction is kept.");
}

function correctWord(word, node, language) {
  $("sureness").textContent = `The model is ${percent(word.confidence)} sure of this word.`;
  $("question").value = word.source.join(" ");
  $("answer").value = node.textContent;
  $("word-form").onsubmit = () => {
    keep($("question").value.trim(), language, $("answer").value.trim());
    Object.assign(node, { textContent: $("answer").value, className: "" });
    node.closest("li").querySelector("input").value = node.parentNode.textContent;
  };
  $("dialog").showModal();
  $("answer").select();
}

function wordNode(word, language) {
  const className = word.confidence < DOUBTFUL ? "doubtful" : word.confidence < UNSURE ? "unsure" : "";
  const title = `${word.source.join(" ")} (${word.copied ? "copied, " : ""}${percent(word.confidence)})`;
  const node = element("span", { className, title, role: "button", tabIndex: 0 }, word.word);
  node.onclick = () => correctWord(word, node, language);
  node.onkeydown = (event) => {
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      node.click();
    }
  };
  return node;
}

function markedWords(line, language) {
  const letters = [...line.translation]; // the server counts code points
  const nodes = [];
  let end = 0;
  for (const word of line.words.filter((own) => plain(own.word) === own.word)) {
    nodes.push(plain(letters.slice(end, word.start).join("")), wordNode(word, language));
    end = word.end;
  }
  return [...nodes, plain(letters.slice(end).join(""))];
}

function lineItem(line, source, target) {
  const item = $("line").content.firstElementChild.cloneNode(true);
  const part = (selector) => item.querySelector(selector);
  const choose = (text) => {
    keep(plain(line.source), source, text);
    part(".output").textContent = part("input").value = text;
    part("details").open = false;
    part("summary").focus();
  };
  Object.assign(part(".source"), { lang: source, textContent: plain(line.source) });
  part(".output").lang = target;
  part(".output").append(...markedWords(line, source));
  part("summary").textContent = `${percent(line.confidence)} sure. Pick another, or correct it`;
  for (const text of line.n_best.slice(1).map((other) => plain(other.translation))) {
    const button = element("button", { dir: "auto", lang: target, onclick: () => choose(text) }, text);
    part(".alternatives").append(button);
  }
  part("input").value = plain(line.translation);
  part("form").onsubmit = (event) => {
    event.preventDefault();
    choose(part("input").value.trim());
  };
  return item;
}

async function translate(q, name = "") {
  const [source, target] = [$("source").value, $("target").value];
  const request = ++latestRequest;
  if (q.length > model.limit) {
    return say(`That is over ${model.limit} characters; use umt translate for it.`, true);
  }
  say("Translating…");
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify({ q, name, source, target });
  const answer = await fetch("doubts", { method: "POST", headers, body })
    .then((response) => response.json())
    .catch(() => ({ error: "The server does not answer; check that umt serve still runs." }));
  if (request !== latestRequest) return;
  if (answer.error) return say(`${name} ${answer.error}`.trim(), true);
  $("lines").replaceChildren(...answer.lines.map((line) => lineItem(line, source, target)));
  $("legend").hidden = $("document").hidden = answer.lines.length === 0;
  $("document").download = name ? name.replace(/(\.[^.]*)?$/, `.${target}$1`) : `${target}.txt`;
  offer($("document"), answer.document, "application/octet-stream");
  say(answer.lines.length ? `Translated ${name || "the text"}.` : "There is nothing to translate.");
}

async function open(file) {
  if (file.size > 4 * model.limit) return say(`${file.name} is too large; use umt translate.`, true);
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    await translate(text, file.name);
  } catch {
    say(`${file.name} is not UTF-8 text; save it as that.`, true);
  }
}

for (const [place, id] of ["source", "target"].entries()) {
  const other = $(place ? "source" : "target");
  $(id).append(...model.languages.map((language) => new Option(language)));
  $(id).selectedIndex = place;
  $(id).onchange = () => {
    if (other.value === $(id).value) other.value = model.languages.find((own) => own !== other.value);
  };
}
$("swap").onclick = () => {
  [$("source").value, $("target").value] = [$("target").value, $("source").value];
};
$("form").onsubmit = (event) => {
  event.preventDefault();
  translate($("text").value);
};
$("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
};
$("open").onclick = () => $("file").click();
$("file").onchange = async () => {
  await open($("file").files[0]);
  $("file").value = "";
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (event.dataTransfer.files.length) {
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  }
};
$("cancel").onclick = () => $("dialog").close();
$("card").append(...model.card.filter(Boolean).map((line) => element("p", {}, line)));
Object.assign($("warning"), { hidden: !model.warning, textContent: `Take care: ${model.warning}.` });
setCorrections(corrections);
