// What the reader has chosen, and where they were. It outlasts a reload wherever the browser lets the page store it.
const memory = { cards: {}, lists: {} };
try {
  Object.assign(memory, JSON.parse(sessionStorage.getItem("review")));
  addEventListener("pagehide", () => {
    notePlace();
    sessionStorage.setItem("review", JSON.stringify(memory));
  });
} catch {
  // A client's frame may have no storage.
}

// The memory of the list that is shown.
let here = {};
// Where the reader was when they last left this list, until that much of it has come.
let awaitedPlace = null;
for (const name of ["wheel", "touchmove", "keydown", "pointerdown"]) view.addEventListener(name, () => (awaitedPlace = null), { passive: true });

function enterList(name) {
  notePlace();
  here = memory.lists[name] ??= { filter: "", certainty: "", drawn: {}, unticked: {} };
  awaitedPlace = here.place;
}

function notePlace() {
  here.place = awaitedPlace ?? presentPlace();
}

/** The first cards and groups in sight, each with its height on the screen. Later ones stand in if the first has gone. */
function presentPlace() {
  if (!view.scrollTop) return [];
  const top = view.getBoundingClientRect().top;
  const marks = [...view.querySelectorAll(".card, .group > header")].map((each) => [each.id, each.getBoundingClientRect()]);
  return marks.filter(([, box]) => box.bottom > top).slice(0, 60).map(([id, box]) => [id, box.top - top]);
}

/** Draws, and keeps in place both what the reader sees and the focus. If its card has gone, the next one gets the focus. */
function keepingPlace(draw, isComplete = true) {
  const active = document.activeElement;
  const stops = [...view.querySelectorAll(".card, .group > header")];
  const at = stops.indexOf(active.closest(".card, .group > header"));
  const near = at < 0 ? [] : [...stops.slice(at), ...stops.slice(0, at).reverse()];
  const place = presentPlace();
  draw();
  const find = (id) => id && document.getElementById(id);
  const isThere = awaitedPlace && (isComplete || find(awaitedPlace[0]?.[0]));
  const [id, top] = (isThere ? awaitedPlace : place).find(([id]) => find(id)) ?? [];
  if (id) view.scrollTop += find(id).getBoundingClientRect().top - view.getBoundingClientRect().top - top;
  if (isComplete) awaitedPlace = null;
  if (!active.isConnected) ([active, ...near].map((each) => find(each.id)).find(Boolean) ?? view).focus({ preventScroll: true });
}
