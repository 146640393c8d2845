const { files, scopes, groups, privateCards } = JSON.parse(document.getElementById("data").textContent);
const FIXES_AT_FIRST = 10;
const MATCHES_AT_FIRST = 10;
const SUGGESTIONS = 20;
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const listed = (some, every) => (some === every ? `${every}` : `the first ${some} of ${every}`);
const foldersOf = (file) => [...file.matchAll(/\//g)].map((slash) => file.slice(0, slash.index));
const places = [...new Set(files.flatMap((file) => [...foldersOf(file), file]))];

// Only what people wrote is searched, with ids and tags, and not the page's own labels.
function itemOf(element) {
  const parts = [...element.querySelectorAll(".own")].map((part) => part.textContent);
  const words = [...parts, element.dataset.keys ?? ""].join(" ").toLowerCase().replace(/\s+/g, " ");
  return { element, words, ...element.dataset };
}

const cards = all(".card").map(itemOf);
const fixes = all(".fix").map(itemOf);
const cardOf = (element) => cards.find((card) => card.id === element.closest(".found").dataset.id);
const matches = all(".match").map((element) => ({ ...itemOf(element), card: cardOf(element) }));

// These two follow `Scope.covers` and `cards_for`, so that the page agrees with `git mem list`.
function covers(scope, path) {
  if (!scope.compiled.length) {
    const lower = `${path.toLowerCase()}/`;
    return scope.everywhere || scope.literals.some((name) => lower.startsWith(`${name}/`));
  }
  let matched = false;
  for (const [source, include] of scope.compiled) {
    const found = new RegExp(source, "i").exec(path);
    if (!found) continue;
    const end = found.index + found[0].length;
    const wholeFolder = end < path.length && path[end - 1] === "/";
    if (wholeFolder && include) return true;
    if (!wholeFolder) matched = include;
  }
  return matched;
}

function concerns(scope, path, inside) {
  if (covers(scope, path)) return true;
  const named = scope.literals.some((name) => name.startsWith(`${path.toLowerCase()}/`));
  return inside.length > 0 && (named || (scope.compiled.length > 0 && inside.some((file) => covers(scope, file))));
}

const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function choose(changes, replace = false) {
  const given = Object.entries({ ...chosen(), card: "", ...changes }).filter(([, value]) => value);
  history[replace ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(given)}`);
  show();
}

// What was typed may be part of a path, a longer one, or a line of an error message.
function resolve(typed) {
  const named = places.includes(typed) ? typed : typed.trim().replace(/(:\d|#L\d|\(\d+[,)]|", line ).*|:$|^(File )?"|"$/g, "");
  const path = named.replaceAll("\\", "/").replace(/^(\.?\/)+|\/+$|^\.$/g, "");
  const lower = path.toLowerCase();
  const endings = places.map((place) => place.toLowerCase()).filter((place) => lower.endsWith(`/${place}`));
  const [longestEnding] = endings.sort((a, b) => b.length - a.length);
  const tests = [
    (place) => place === lower,
    (place) => place.endsWith(`/${lower}`),
    (place) => place.includes(lower),
    // A new file in a known folder is not the file of that name at the root.
    (place) => !places.includes(path.split("/")[0]) && place === longestEnding,
  ];
  if (!path || places.includes(path)) return { path, candidates: [] };
  const found = tests.map((test) => places.filter((place) => test(place.toLowerCase()))).find((some) => some.length) ?? [];
  return found.length === 1 ? { path: found[0], candidates: [] } : { path, candidates: found };
}

// An agent that opens a file gets the whole of each rule file that has a card for it.
function toldAt(isHere) {
  return new Set(groups.filter((group) => group.some(isHere)).flat());
}

function answer(path, candidates, told, privately) {
  if (!path) return "";
  const choice = candidates.length > SUGGESTIONS ? `Type more, or choose one of the first ${SUGGESTIONS}` : "Choose one";
  if (candidates.length) return `${candidates.length} paths have “${path}”. ${choice}:`;
  const where = places.includes(path) ? path : `${path}, which is not in this checkout`;
  const unwritten = !groups.length && cards.some((card) => card.state.startsWith("told") && !card.route);
  const remedy = " This clone has no rule files. git mem sync writes them, and so does a connected agent as it starts.";
  const others = privately ? `, and up to ${privately} private` : "";
  return `${told.size} told at ${where}${others}.${unwritten ? remedy : ""}`;
}

function searchFor(query) {
  const terms = [...query.toLowerCase().replaceAll("`", "").matchAll(/["“]([^"”]+)["”]?|[^\s"“”]+/g)];
  return (words) => terms.every(([word, phrase]) => words.includes(phrase?.replace(/\s+/g, " ") ?? word));
}

function showOnly(items, visible) {
  const wanted = new Set(visible);
  for (const item of items) item.element.hidden = !wanted.has(item);
}

function linkTo(path) {
  const item = document.createElement("li");
  const link = item.appendChild(document.createElement("a"));
  link.href = `#${new URLSearchParams({ ...chosen(), path })}`;
  link.textContent = path;
  return item;
}

function show() {
  const { q = "", path: typed = "", state = "", card: only = "" } = chosen();
  const { path: wanted, candidates } = resolve(typed);
  const path = candidates.length ? "" : wanted;
  const inside = files.filter((file) => file.startsWith(`${path}/`));
  const isHere = (id) => !path || concerns(scopes[id], path, inside);
  const isUnder = (item) => !path || item.paths.split("\n").some((file) => `${file}/`.startsWith(`${path}/`));
  const hasWords = searchFor(q);
  const told = toldAt(isHere);
  byId("answer").textContent = answer(wanted, candidates, told, privateCards.filter(isHere).length);
  byId("candidates").replaceChildren(...candidates.slice(0, SUGGESTIONS).map(linkTo));

  const isLinked = (id) => id.startsWith(only);
  const shown = cards.filter(
    (card) =>
      isLinked(card.id) &&
      (!state || card.state.split(" ").includes(state)) &&
      (isHere(card.id) || told.has(card.id)) &&
      hasWords(card.words),
  );
  showOnly(cards, shown);
  byId("count").textContent = `${shown.length} of ${cards.length}`;
  byId("no-cards").textContent = only ? `This report has no card ${only}. It may be private or retired.` : "No card fits.";
  byId("no-cards").hidden = shown.length > 0 || !(cards.length || only);
  byId("cards").hidden = ["fixes", "matches"].includes(state);

  const open = matches.filter((match) => isLinked(match.card.id) && isUnder(match) && hasWords(`${match.words} ${match.card.words}`));
  showOnly(matches, state || only ? open : open.slice(0, MATCHES_AT_FIRST));
  for (const lesson of all(".found")) lesson.hidden = !lesson.querySelector(".match:not([hidden])");
  byId("match-count").textContent = listed(all(".match:not([hidden])").length, open.length);
  byId("all-matches").hidden = all(".match:not([hidden])").length === open.length;
  byId("no-matches").hidden = open.length > 0;
  byId("matches").hidden = !["", "matches"].includes(state) || (Boolean(only) && !open.length);

  const guarded = fixes.filter((fix) => isUnder(fix) && hasWords(fix.words));
  const first = state === "fixes" ? guarded : guarded.slice(0, FIXES_AT_FIRST);
  showOnly(fixes, first);
  byId("fix-count").textContent = guarded.length ? `${listed(first.length, guarded.length)}, newest first` : "none here";
  byId("all-fixes").hidden = first.length === guarded.length;
  byId("fixes").hidden = Boolean(only) || !["", "fixes"].includes(state);

  byId("clear").hidden = !(q || typed || state || only);
  for (const [id, value] of [["q", q], ["path", typed]]) if (byId(id).value !== value) byId(id).value = value;
  for (const button of all("[aria-pressed]")) button.setAttribute("aria-pressed", button.dataset.state === state);
  if (only) {
    shown[0]?.element.querySelector("details").setAttribute("open", "");
    (shown[0]?.element ?? byId("no-cards")).scrollIntoView();
  }
}

for (const id of ["q", "path"]) {
  // One step of the browser's history for each spell of typing, not for each key.
  let typing = false;
  byId(id).addEventListener("input", () => {
    choose({ [id]: byId(id).value }, typing);
    typing = true;
  });
  byId(id).addEventListener("blur", () => (typing = false));
  addEventListener("popstate", () => (typing = false));
}
for (const button of all("[aria-pressed]")) {
  const { state } = button.dataset;
  button.addEventListener("click", () => choose({ state: chosen().state === state ? "" : state }));
}
byId("all-fixes").addEventListener("click", () => choose({ state: "fixes" }));
byId("all-matches").addEventListener("click", () => choose({ state: "matches" }));
for (const link of all(".tree a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault(); // Following the link would drop the search and the filter.
    choose({ path: new URLSearchParams(link.hash.slice(1)).get("path") });
    byId("lookup").scrollIntoView({ block: "nearest" }); // On a phone the tree is below the cards.
  });
}
byId("to-cost").addEventListener("click", (event) => {
  event.preventDefault();
  byId("cost").scrollIntoView();
});
addEventListener("popstate", show);
show();
