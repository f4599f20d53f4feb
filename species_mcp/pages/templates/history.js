// The History tab: what changed, when and by whom, and taking it back.
const PAST_CARDS = 20;

function pastTitle({ kind, names, species_count, changes, made }) {
  if (made.reason && made.reason !== PAGE_REASON) return made.reason;
  const rule = changes.find((change) => change.topic === "rule" && kind === "set_rule");
  const isRestoring = kind === "dismiss" && changes.some((change) => change.topic === "suggestion" && !change.new);
  const shown = names.slice(0, 3);
  const more = Math.max(species_count, names.length) - shown.length;
  return rule?.about ?? [operationInWords(isRestoring ? "restore" : kind), shown.length > 0 && ": ", namesView(shown), more > 0 && ` and ${number(more)} more`];
}

function pastView(card, mayDecide) {
  const { at, actor, undone, pruned, proposal_id, proposed_by } = card.made;
  const who = proposal_id ? `proposed by ${proposed_by} and approved by ${actor}` : `by ${actor}`;
  const whole = here.filter ? " That takes back the whole change, also for species that your search does not show." : "";
  const askToUndo = () => ask(`Undo change ${card.id}?${whole}`, "Yes, undo it", () => undo(card.id));
  function unmergeButton({ field, state, group_id, canonical_name }) {
    const unmerge = () => write({ operation: "unmerge", defunct_group_id: group_id }, (answer) =>
      [`${answer.canonical_name} is an entry of its own again, with ${counted(answer.submissions_moved, "submission")}.`]);
    const question = `Make ${canonical_name} an entry of its own again? It gets its names and submissions back.`;
    return mayDecide && field === "merged_into" && state === "applied" && button(".plain", "Unmerge", () => ask(question, "Yes, unmerge", unmerge));
  }
  return element(undone ? "article.card.not-done" : "article.card", { id: `change-${card.id}`, tabIndex: -1 },
    element("div", {},
      element("header", {},
        element("h3", {}, pastTitle(card), Boolean(undone) && mark(".warn", "undone"), Boolean(pruned) && mark("", "too old to undo")),
        mayDecide && !undone && !pruned && button(".plain", "Undo", askToUndo)),
      element("p.small.faint", {}, `Change ${card.id}, on ${moment(at)}, ${who}.`),
      changeTable(card, { fetchChanges: changesOf(card), action: unmergeButton }),
      stakesView(card.stakes.map(inWords))));
}

/** Draws the tab, and returns the function that fetches it again. */
function showHistory(title, about) {
  let [latestLoad, timer] = [0, 0];
  const body = element("div", {}, element("p.empty.loading", {}, "Loading the history…"));
  const search = element("input", { type: "search", ariaLabel: "Species", placeholder: "Search by a species' name", value: here.filter, oninput() {
    Object.assign(here, { filter: search.value.trim(), pastCards: PAST_CARDS });
    clearTimeout(timer);
    timer = setTimeout(load, 250);
  } });

  async function load(views = [], page = { next_offset: 0 }) {
    const thisLoad = ++latestLoad;
    view.ariaBusy = true;
    try {
      do {
        const { listing, next_offset } = page;
        page = await fetchCards({ history: true, query: here.filter || undefined }, listing, next_offset, PAST_CARDS);
        if (thisLoad !== latestLoad || !body.isConnected) return;
        if (listing && page.listing !== listing) return load();
        views.push(...page.results.map((card) => pastView(card, page.may_decide)));
      } while (page.next_offset < (here.pastCards ?? PAST_CARDS));
    } catch (error) {
      return body.replaceChildren(failureView(error, () => load()));
    }
    const older = "next_offset" in page && button(".more", "Show older changes", () => {
      older.disabled = true;
      here.pastCards = views.length + PAST_CARDS;
      load(views, page);
    }, { id: "older" });
    const none = here.filter ? "No change concerns a species of that name." : "Nothing has been changed yet.";
    keepingPlace(() => body.replaceChildren(views.length ? element("section.group", {}, views, older) : element("p.empty", {}, none)));
    view.ariaBusy = false;
  }

  show(element("h1", {}, title), element("p.small.faint", {}, about), element("div.tools.screen", {}, search), body);
  return load;
}
