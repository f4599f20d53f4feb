// The tabs, and where the page opens.
const AUDIT_FILTERS = ["taxon", "group_id", "species", "species_type", "min_certainty", "checks", "dismissed"];
const DUPLICATES = { checks: ["duplicate_species"] };
// Each has its title, its sentence, and the function that draws it.
const TABS = {
  proposals: ["Proposals", "Changes that someone has prepared. Nothing happens until you approve them.", showProposals],
  audit: [
    "Suggestions",
    "Faults found in the catalogue, each with what would mend it. The safe ones come ticked. Nothing changes until you approve.",
    (...texts) => showCards({}, ...texts),
  ],
  duplicates: [
    "Duplicates",
    "The suggestions about entries that may be one species. Merging two keeps their names and members' awards under one.",
    (...texts) => showCards(DUPLICATES, ...texts),
  ],
  dismissed: [
    "Dismissed",
    "Suggestions that someone has put aside. Restore one to have it suggested again.",
    (...texts) => showCards({ dismissed: true }, ...texts),
  ],
  history: ["History", "What was changed with this tool, newest first. Edits made in the portal itself are not listed.", showHistory],
};
const inApp = parent !== window;
const host = inApp ? appHost(showResult) : browserHost();
// It fetches again whatever is shown.
let reload = null;
let latestCount = 0;

function show(...parts) {
  view.replaceChildren(...parts);
  view.scrollTop = 0;
  bar.replaceChildren();
}

function failureView(error, again) {
  view.ariaBusy = false;
  return element("div.empty", { role: "alert" }, element("p", {}, inWords(error.message)), button("", "Try again", again));
}

function showProposals(title, about) {
  const statuses = { open: "Waiting", applied: "Approved", rejected: "Rejected" };
  const body = element("div");
  const choice = element("select", { ariaLabel: "Status", onchange: () => load((here.status = choice.value)) },
    Object.entries(statuses).map(([value, text]) => element("option", { value, selected: value === here.status }, text)));
  async function load() {
    const status = choice.value;
    const answer = await host.call({ operation: "review", status, limit: 200 }).catch((error) => error);
    if (status !== choice.value || !body.isConnected) return;
    if (answer instanceof Error) return body.replaceChildren(failureView(answer, load));
    const buttons = answer.results.map((each) =>
      button(".proposal", [element("b", {}, proposalTitle(each)), element("span.small.faint", {}, origin(each))], () => go(`proposal-${each.proposal_id}`)));
    const none = status === "open" ? "No proposal waits for a decision." : `No proposal was ${statuses[status].toLowerCase()}.`;
    body.replaceChildren(...(buttons.length ? buttons : [element("p.empty", {}, none)]));
    view.ariaBusy = false;
  }
  show(element("h1", {}, title), element("p.small.faint", {}, about), element("div.tools.screen", {}, choice), body);
  return load;
}

/** `filters` narrow a tab of suggestions to those that the model asked for. */
function open(address, filters) {
  const [name, proposal_id] = address.split("-");
  const tab = Object.hasOwn(TABS, name) ? name : "proposals";
  const [title, about, draw] = TABS[tab];
  for (const each of tabs.children) each.ariaCurrent = each.name === tab ? "page" : null;
  tabs.hidden = false;
  notice.replaceChildren();
  enterList(address);
  view.ariaBusy = true;
  if (proposal_id) reload = showCards({ proposal_id }, "Proposal", "");
  else reload = filters ? showCards(filters, title, `${about} These are the ones that your assistant asked for.`) : draw(title, about);
  if (!inApp || document.hasFocus()) view.focus();
  reload();
}

function go(address) {
  if (inApp || location.hash === `#${address}`) open(address);
  else location.hash = address;
}

function putCount(name, count) {
  if (!(count >= 0)) return;
  tabs.children[name].replaceChildren(TABS[name][0], ...mark("", number(count)));
  tabs.children[name].dataset.count = count;
}

/** The quick counts come first. One that fails is left out, since its tab says why. */
async function countTabs() {
  const thisCount = ++latestCount;
  const total = (args) => host.call({ ...args, limit: 1 }).catch(() => ({}));
  const suggested = (args) => fetchCards(args, undefined, 0, 1).catch(() => ({}));
  const put = (name, count) => thisCount === latestCount && putCount(name, count);
  put("proposals", (await total({ operation: "review" })).total_count);
  put("history", (await total({ operation: "history" })).total_count);
  const { total_count, summary } = await suggested({});
  put("audit", total_count);
  put("duplicates", summary && (summary.duplicate_species ?? 0));
  put("dismissed", (await suggested({ dismissed: true })).total_count);
}

function refresh() {
  view.ariaBusy = true;
  reload();
  countTabs();
}

/** Beside a call of the tool: the page for what can be reviewed, and one line for anything else. */
function showResult(input, answer) {
  const operation = String(input.operation ?? "").trim().toLowerCase();
  const asked = Object.fromEntries(Object.entries(input).filter(([name]) => AUDIT_FILTERS.includes(name)));
  const isNarrowed = Object.keys(asked).some((name) => name !== "dismissed");
  const proposal_id = operation === "review" ? input.proposal_id : operation !== "decide" && answer.proposal_id;
  const places = {
    review: ["proposals"],
    history: ["history"],
    audit: [input.dismissed ? "dismissed" : "audit", isNarrowed && asked],
    find_duplicates: ["duplicates", isNarrowed && { ...asked, ...DUPLICATES }],
  };
  const place = answer.success && (proposal_id ? [`proposal-${proposal_id}`] : Object.hasOwn(places, operation) && places[operation]);
  if (place) {
    const wishes = { proposals: { status: input.status }, history: { filter: String(input.species ?? "") } };
    enterList(place[0]);
    Object.assign(here, wishes[place[0]]);
    open(...place);
    return countTabs();
  }
  const text = inWords(answer.error ?? answer.message ?? ("total_count" in answer ? counted(answer.total_count, "result") : "Done."));
  show(element(answer.success ? "p.line.faint" : "p.line.bad", { title: text }, text));
}

/** Without an address, it opens on the proposals if any wait, and otherwise on the suggestions. */
async function start() {
  if (!location.hash) {
    const { total_count } = await host.call({ operation: "review", limit: 1 }).catch(() => ({}));
    history.replaceState(null, "", total_count === 0 ? "#audit" : "#proposals");
  }
  addEventListener("hashchange", () => open(location.hash.slice(1)));
  open(location.hash.slice(1));
  countTabs();
}

bar.tabIndex = -1;
tabs.append(...Object.entries(TABS).map(([name, [title]]) => button("", title, () => go(name), { name })));
if (inApp) {
  document.documentElement.classList.add("in-app");
  show(element("p.line.faint", {}, "Working…"));
} else {
  start();
}
