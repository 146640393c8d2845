const cards = [...document.querySelectorAll(".card")].map((element) => ({
  element,
  words: element.textContent.toLowerCase(),
  state: [element.dataset.state],
  area: element.dataset.areas.split("\n"),
}));
const query = document.getElementById("query");
const chosen = { state: null, area: null };

function filter() {
  const words = query.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const card of cards) {
    const picked = Object.entries(chosen).every(([key, value]) => !value || card[key].includes(value));
    card.element.hidden = !(picked && words.every((word) => card.words.includes(word)));
    shown += !card.element.hidden;
  }
  const place = chosen.area ? `, in ${chosen.area}` : "";
  document.getElementById("count").textContent = `${shown} of ${cards.length}${place}`;
}

for (const key of Object.keys(chosen)) {
  const buttons = document.querySelectorAll(`button[data-${key}]`);
  for (const button of buttons) {
    button.addEventListener("click", () => {
      chosen[key] = chosen[key] === button.dataset[key] ? null : button.dataset[key];
      buttons.forEach((one) => one.setAttribute("aria-pressed", one.dataset[key] === chosen[key]));
      filter();
    });
  }
}
query.addEventListener("input", filter);
filter();
