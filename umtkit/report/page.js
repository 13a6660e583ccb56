"use strict";
const SHOWN = 15;
const data = document.getElementById("words");
if (data) {
  const lexicons = JSON.parse(data.textContent);
  const [search, way, found] = ["search", "way", "found"].map((id) => document.getElementById(id));
  const body = document.querySelector("#entries tbody");
  const element = (name, text) => Object.assign(document.createElement(name), { textContent: text });

  // The word itself comes first, then words that start so, then words with that translation.
  const matches = (entries, query) => {
    const ranks = [[], [], []];
    for (const entry of entries) {
      const word = entry[0].toLowerCase();
      if (word === query) ranks[0].push(entry);
      else if (word.startsWith(query)) ranks[1].push(entry);
      else if (entry.some((cell, n) => n % 2 && cell.toLowerCase() === query)) ranks[2].push(entry);
    }
    return ranks.flat();
  };

  const show = () => {
    const query = search.value.trim().normalize("NFC").toLowerCase();
    const entries = matches(lexicons[way.selectedIndex], query);
    body.replaceChildren();
    for (const [word, ...candidates] of entries.slice(0, SHOWN)) {
      const row = body.insertRow();
      row.insertCell().append(element("bdi", word));
      for (let n = 0; n < 6; n += 2) {
        row.insertCell().append(element("bdi", candidates[n] ?? ""), element("small", candidates[n + 1] ?? ""));
      }
    }
    found.textContent = `${Math.min(SHOWN, entries.length)} of ${entries.length} words`;
  };
  search.addEventListener("input", show);
  way.addEventListener("change", show);
  show();
}
