// A card's changes, as lines of a table.
const FIRST_LINES = 8;
const MORE_LINES = 100;

function valueView(tag, field, value) {
  if (value === null) return element("span.faint", {}, "–");
  const text = typeof value === "boolean" ? (value ? "yes" : "no") : [value].flat().join(", ");
  const isLatin = words.latinFields.includes(field) || field === "submissions";
  return element(tag, {}, isLatin ? latin(text) : /_(at|on)$/.test(field) && Date.parse(text) ? day(text) : visible(text));
}

/** A list that was too long to send ends in a text that counts the rest. */
function submissionsView(submissions) {
  const told = ({ submission_id, typed_name, approved_on }) =>
    `No. ${submission_id}, entered as “${visible(typed_name ?? "")}”, ${approved_on ? `approved on ${day(approved_on)}` : "not approved"}`;
  const list = element("ul.faint", {}, submissions.map((each) => element("li", {}, each.submission_id ? told(each) : each)));
  return submissions.length > 5 ? element("details", {}, element("summary", {}, "Which submissions"), list) : list;
}

/** The changes that are a sentence, and not an old and a new value. The first that applies gives a heading and a text. */
const SENTENCES = [
  ({ field, new: now }) => field === "merged_into" && now && ["Merged into", valueView("ins", field, now)],
  ({ field, old }) => field === "merged_into" && old && ["Brought back", ["An entry of its own again, out of ", latin(old)]],
  ({ field, old, twin }) => twin && [`Doubled ${label(field).toLowerCase()}`, `The copy “${visible(old)}” goes. The name stays, as “${visible(twin)}”.`],
  ({ topic, field, old, new: now }) =>
    topic === "rule" && now === null && [label(field), ["The rule no longer sets this (it was ", valueView("span", field, old), "). Every species keeps what it has."]],
  ({ topic, old, new: now }) => topic === "suggestion" && [now ? "Dismissed" : "Restored", `A suggestion under “${kindInWords((now ?? old).split(":")[0])}”`],
  ({ field, old, new: now }) => field === "canonical_name" && !now && ["Deleted", valueView("del", field, old)],
  ({ field, old, new: now }) => field === "canonical_name" && !old && ["New entry", valueView("ins", field, now)],
];

function lineView(change, action) {
  const [heading, sentence] = SENTENCES.map((tell) => tell(change)).find(Boolean) ?? [label(change.field)];
  const cell = (tag, value) => element("td", {}, change.submissions && !value ? "no species" : valueView(tag, change.field, value));
  const cells = sentence ? element("td", { colSpan: 2 }, sentence, " ", action?.(change)) : [cell("del", change.old), cell("ins", change.new)];
  return [
    element("tr", {}, element("th", { scope: "row" }, heading), cells),
    change.submissions && element("tr", {}, element("td"), element("td", { colSpan: 2 }, submissionsView(change.submissions))),
  ];
}

/** An entry that is merged hands its names on, so what leaves it is no loss and is not listed. */
function worthALine(changes) {
  const merged = new Set(changes.filter((each) => each.field === "merged_into" && each.new).map((each) => each.group_id));
  return changes.filter((each) => (each.old !== each.new || each.submissions) && !(merged.has(each.group_id) && each.new === null));
}

/** `fetchChanges` gets the changes that did not come with the card, from a given one on. */
function changeTable(card, { most = FIRST_LINES, heads = ["Before", "After"], fetchChanges, action }) {
  const subjectOf = (change) => change.about ?? change.canonical_name;
  const lines = worthALine(card.changes);
  const subjects = Map.groupBy(lines.slice(0, most), subjectOf);
  const newNames = new Map(lines.filter((each) => each.field === "canonical_name" && each.new).map((each) => [each.old, each.new]));
  const hasSubjects = card.made || new Set([...lines.map(subjectOf), ...card.names.map((name) => newNames.get(name) ?? name)]).size > 1;
  const rows = [...subjects].map(([subject, own]) => [
    hasSubjects && subject && element("tr", {}, element("th.subject", { colSpan: 3 }, own[0].about ?? latin(subject))),
    own.map((change) => lineView(change, action)),
  ]);
  const isWhole = card.changes.length >= card.change_count;
  async function showMore() {
    if (table.ariaBusy) return;
    table.ariaBusy = true;
    try {
      while (card.changes.length < card.change_count && worthALine(card.changes).length < lines.length + MORE_LINES) {
        card.changes.push(...(await fetchChanges(card.changes.length)));
      }
      keepingPlace(() => table.replaceWith(changeTable(card, { most: Infinity, heads, fetchChanges, action })));
    } catch (error) {
      table.ariaBusy = null;
      say(".bad", inWords(error.message));
    }
  }
  const hasValues = lines.slice(0, most).some((change) => !SENTENCES.some((tell) => tell(change)));
  const head = element("thead", {}, element("tr", {}, ["", ...heads].map((text) => element("th", {}, hasValues && text))));
  const more = isWhole ? `Show all ${counted(lines.length, "change")}` : `Show more (${number(card.change_count)} changes in all)`;
  const table = element("div", {},
    rows.length > 0 && element("table", {}, head, element("tbody", {}, rows)),
    (lines.length > most || !isWhole) && button(".plain", more, showMore));
  return table;
}

/** Gives the `fetchChanges` of a card, which knows the call that brought it and its place in that list. */
const changesOf = ({ source }, side = (card) => card) => async (first_change) => {
  const { listing, results } = await host.call({ ...source, limit: 1, first_change });
  if (listing !== source.listing) throw new Error("This list is out of date. Reload the page to see the rest.");
  return side(results[0]).changes;
};

// Calls for suggestions take turns, so that the second finds the audit done and does not run it again.
let lastTurn = Promise.resolve();

async function fetchCards(args, listing, offset, limit) {
  const source = { ...args, operation: "cards" };
  const call = () => host.call({ ...source, listing, offset, limit });
  const page = await (args.history || args.proposal_id ? call() : (lastTurn = lastTurn.then(call, call)));
  page.results.forEach((card, at) => (card.source = { ...source, listing: page.listing, offset: offset + at }));
  return page;
}
