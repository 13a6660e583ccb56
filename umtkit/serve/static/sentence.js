// One sentence on the screen. All text reaches the page as text nodes, never as markup.

const UNSURE = 0.5;
const DOUBTFUL = 0.2;

export const $ = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const tidied = (text) => text.trim().replace(/\s+/g, " ");

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// The second click of a double one would land on whatever took the button's place.
export const once = (action) => (event) => event.detail > 1 || action();

function cut(text, start, end) {
  const letters = [...text]; // the server counts code points
  return [letters.slice(0, start), letters.slice(start, end), letters.slice(end)].map((own) => own.join(""));
}

function correctWord(line, word, change) {
  const [before, own, after] = cut(line.translation, ...word.span);
  const sureness = word.confidence === null ? "" : `The model is ${percent(word.confidence)} sure of this word.`;
  $("sentence").textContent = line.source;
  $("context").replaceChildren(before, element("mark", {}, own), after);
  $("sureness").textContent = sureness;
  $("question").value = word.source;
  $("answer").value = own;
  $("word-form").onsubmit = () => {
    const [question, answer] = [$("question").value, $("answer").value].map(tidied);
    change({ text: before + answer + after, base: line.base, word: [question, answer] });
  };
  $("dialog").showModal();
  $("answer").select();
}

function wordNode(line, word, change) {
  const sureness = word.confidence ?? 1;
  const className = sureness < DOUBTFUL ? "doubtful" : sureness < UNSURE ? "unsure" : "";
  const title = `${word.source} (${word.confidence === null ? "yours" : percent(sureness)})`;
  const properties = { className, title, role: "button", tabIndex: word === line.words[0] ? 0 : -1 };
  const node = element("span", properties, cut(line.translation, word.start, word.end)[1]);
  node.onclick = () => correctWord(line, word, change);
  node.onkeydown = (event) => {
    const isForward = (event.key === "ArrowRight") === node.matches(":dir(ltr)");
    if (event.key === "Enter" || event.key === " ") node.click();
    else if (event.key !== "ArrowRight" && event.key !== "ArrowLeft") return;
    else (isForward ? node.nextElementSibling : node.previousElementSibling)?.focus();
    event.preventDefault();
  };
  return node;
}

function markedWords(line, change) {
  const nodes = [];
  let end = 0;
  for (const word of line.words) {
    nodes.push(cut(line.translation, end, word.start)[1], wordNode(line, word, change));
    end = word.end;
  }
  return [...nodes, cut(line.translation, 0, end)[2]];
}

// `change` takes the new text, its base, and the word's answer if only a word was corrected.
export function sentenceItem(line, [source, target], change, undo) {
  const item = $("line").content.firstElementChild.cloneNode(true);
  const part = (selector) => item.querySelector(selector);
  Object.assign(part(".source"), { lang: source, textContent: line.source });
  part(".output").lang = target;
  part(".output").append(...markedWords(line, change));
  const state = line.isCorrected ? "Corrected" : `${percent(line.confidence)} sure`;
  part("summary").textContent = `${state}. Pick another, or correct it`;
  for (const { text, base, parts } of line.alternatives) {
    const nodes = parts.map(([own, isNew]) => (isNew ? element("mark", {}, own) : own));
    const onclick = once(() => change({ text, base }));
    part(".alternatives").append(element("button", { dir: "auto", lang: target, onclick }, ...nodes));
  }
  part("textarea").value = line.translation;
  part("textarea").onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    part("form").requestSubmit();
  };
  part("form").onsubmit = (event) => {
    event.preventDefault();
    part("textarea").value = tidied(part("textarea").value);
    if (part("form").reportValidity()) change({ text: part("textarea").value, base: line.base });
    part("details").open = !part("textarea").value;
  };
  Object.assign(part(".undo"), { hidden: !line.isCorrected, onclick: once(undo) });
  return item;
}
