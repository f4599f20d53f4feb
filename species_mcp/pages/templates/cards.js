// One card of a suggestion or of a proposal's item.
const CERTAINTIES = { high: [".good", "safe"], medium: [".warn", "check it"], low: ["", "a guess"] };
const STATES = {
  stale: [".bad", "out of date"],
  applied: [".good", "done"],
  skipped: ["", "turned down"],
  rejected: ["", "rejected"],
  undone: [".warn", "done, then undone"],
};

function sideView(side, other, role) {
  const fact = (field, text) => element(side[field] === other[field] ? "span" : "span.differs", {}, text);
  const more = side.name_count - side.names.length;
  return element("div.side", {},
    element("p", {}, element("b", {}, latin(side.canonical_name)), mark(role === "stays" || role === "stayed" ? ".good" : "", role)),
    element("p.small", {},
      side.species_type !== other.species_type && [fact("species_type", side.species_type), " · "],
      fact("program_class", side.program_class || "no class"), " · ",
      fact("base_points", side.base_points === null ? "no points" : `${side.base_points} points`), " · ",
      side.is_cares_species && [fact("is_cares_species", "CARES"), " · "],
      side.times_bred ? `bred ${counted(side.times_bred, "time")}` : "never bred"),
    element("p.small.faint", {}, side.names.join("; ") || "No other names", more > 0 && `; and ${more} more`));
}

/** The card as it reads with the reader's swap. A proposal's merge was only run one way, so it shows just its two entries. */
function faceOf(card) {
  if (!card.swapped) return card;
  const [goes, stays] = card.pair;
  const stakes = goes.times_bred ? [`${counted(goes.times_bred, "award")} will count for ${stays.canonical_name}, with the same points.`] : [];
  return card.other_way ?? { ...card, pair: [stays, goes], changes: [], change_count: 0, stakes };
}

/** What happens to the portal's other records matters less to members, so it comes last, in one quiet line. */
function stakesView(stakes) {
  const { main = [], minor } = Object.groupBy(stakes, (text) => (/\brecords? in /i.test(text) ? "minor" : "main"));
  const lines = [main.map((text) => element("li", {}, text)), minor && element("li.faint", {}, minor.join(" "))];
  return stakes.length > 0 && element("ul.stakes.small", { ariaLabel: "At stake" }, lines);
}

const namesView = (names, between = ", ") => names.map((name, at) => [at > 0 && between, latin(name)]);
const skipButton = () => button(".skip.screen", "Go to Approve", () => (bar.querySelector(".primary:enabled") ?? bar).focus());

function titleOf(card, face) {
  const rule = card.changes.find((change) => change.topic === "rule" && card.kind === "set_rule");
  const names = face.pair?.map((side) => side.canonical_name) ?? card.names;
  return card.title ?? rule?.about ?? (names.length ? namesView(names, face.pair ? " and " : ", ") : (card.changes[0]?.about ?? kindInWords(card.kind)));
}

/** `list` says what the reader may do, and is told what they did. */
function cardView(card, list) {
  const face = faceOf(card);
  const { pair } = face;
  const isNotDone = list.isDecided && card.state !== "applied";
  const id = `card-${card.name}`;
  const box = element("input", { type: "checkbox", id: `${id}-tick`, checked: card.ticked, onchange: () => list.tick([card], box.checked) });
  function swap() {
    list.swap(card);
    keepingPlace(() => article.replaceWith(cardView(card, list)));
  }
  const isTurned = card.swapped || card.was_swapped;
  const reasons = (isTurned ? turnedRound(card.reasons) : card.reasons).map(inWords);
  const roles = !list.isDecided ? ["stays", "goes"] : isNotDone ? ["was to stay", "was to go"] : ["stayed", "went"];
  const state = card.why_stale ? [".bad", list.isDecided ? "left out: out of date" : "out of date"] : STATES[card.state];
  const heads = isNotDone ? ["Before", "Proposed"] : undefined;
  const fetchChanges = changesOf(card, card.swapped ? (each) => each.other_way : undefined);
  const article = element(isNotDone ? "article.card.not-done" : "article.card", { id, tabIndex: -1, card },
    list.mayTick && (canBeTicked(card) ? box : element("span.no-box")),
    element("div", {},
      element("header", {},
        element("h3", {},
          element("label", { htmlFor: box.id }, titleOf(card, face)),
          card.certainty && mark(...CERTAINTIES[card.certainty]),
          card.key && card.id === null && mark("", "needs a person"),
          card.forced && mark(".bad", "overrides a safeguard"),
          state && mark(...state)),
        list.action && button(".plain", list.action, () => list.act([card]))),
      card.group !== card.kind && element("p.small", {}, kindInWords(card.kind)),
      card.why_stale && element("p.small.why", {}, inWords(card.why_stale)),
      isTurned && element("p.small", {}, "Swapped: ", latin(pair[0].canonical_name), " is kept, where ", latin(pair[1].canonical_name), " was suggested."),
      reasons.map((reason) => element("p.small.faint", {}, reason)),
      pair && element("div.pair", {}, sideView(pair[0], pair[1], roles[0]), sideView(pair[1], pair[0], roles[1])),
      pair && list.mayTick && canBeTicked(card) && card.other_way?.id !== null && button(".plain.swap", "Swap which one stays", swap, { id: `${id}-swap` }),
      changeTable(face, { most: pair ? 0 : FIRST_LINES, heads, fetchChanges }),
      !isNotDone && stakesView(face.stakes.map(inWords).filter(Boolean))),
    list.mayTick && skipButton());
  return article;
}
