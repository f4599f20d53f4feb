// A list of cards to decide on: suggestions, dismissed suggestions, or the items of a proposal.
const PAGE_CARDS = 250;
const FEW_CARDS = 30;
const PAGE_REASON = "Approved on the review page";

function origin({ proposal_id, item_count, proposed_by, at, status, decided_by, decided_at, verdict }) {
  const decision = decided_by ? ` ${status === "applied" ? "Approved" : "Rejected"} by ${decided_by} on ${day(decided_at)}${verdict ? `: ${verdict}` : "."}` : "";
  return `Proposal ${proposal_id}, with ${counted(item_count, "item")}, from ${proposed_by} on ${day(at)}.${decision}`;
}

/** Adds the name by which a card is remembered, and the text in which the filter looks. */
function prepared(card, proposal) {
  const values = card.changes.flatMap((change) => [change.canonical_name, change.about, change.old, change.new]);
  const text = fold([card.title, card.names, card.reasons, values, card.pair?.map((side) => side.names), STATES[card.state]?.[1]].join(" "));
  return Object.assign(card, { name: card.key ?? `${proposal.proposal_id}-${card.id ?? `row-${card.source.offset}`}`, text });
}

/** Draws the list, and returns the function that fetches its cards again. */
function showCards(args, title, about) {
  let [cards, shown, head, ticks, isLoading, latestLoad] = [[], [], null, null, true, 0];
  const [heading, intro, groups, status] = [element("h1", {}, title), element("p.small.faint", {}, about), element("div"), element("div")];
  const refilter = () => {
    Object.assign(here, { filter: filter.value, certainty: certainty.value });
    notice.querySelector(".ask")?.remove();
    draw();
  };
  const filter = element("input", { type: "search", ariaLabel: "Filter", placeholder: "Filter by name", value: here.filter, oninput: refilter });
  const certainty = element("select", { ariaLabel: "Certainty", hidden: Boolean(args.proposal_id), onchange: refilter },
    [["", "All"], ["high", "Safe"], ["medium", "To check"]].map(([value, text]) => element("option", { value, selected: value === here.certainty }, text)));
  const ticked = (among = cards) => among.filter((card) => card.ticked);
  const skip = Object.assign(skipButton(), { hidden: true });
  const list = {
    tick(chosen, isTicked) {
      const losers = chosen.flatMap((card) => ticks.set(card, isTicked).filter((loser) => loser.choice !== card.choice));
      notice.querySelector(".ask")?.remove();
      if (losers.length) say(".warn", "That unticked what it rules out.", losers.map((card) => card.names.join(" and ")));
      drawBar();
    },
    swap(card) {
      card.swapped = !card.swapped;
      list.tick([card], true);
    },
    act: (chosen) => busy(() => dismiss(chosen)),
  };

  /** The earlier cards stay until the new ones have all come, so that the reader keeps their place. */
  async function load() {
    const [thisLoad, earlier] = [++latestLoad, cards];
    let [fresh, page] = [[], { next_offset: 0 }];
    isLoading = true;
    draw();
    try {
      while (isLoading) {
        const { listing, next_offset } = page;
        page = await fetchCards(args, listing, next_offset, PAGE_CARDS);
        if (thisLoad !== latestLoad || !groups.isConnected) return;
        if (listing && page.listing !== listing) return load();
        head = page;
        fresh.push(...page.results.map((card) => prepared(card, page.proposal)));
        isLoading = "next_offset" in page;
        const names = new Set(fresh.map((card) => card.name));
        cards = [...fresh, ...earlier.filter((card) => isLoading && !names.has(card.name) && !page.proposal)];
        settle(fresh.length);
      }
    } catch (error) {
      if (thisLoad === latestLoad) status.replaceChildren(failureView(error, load));
    }
  }

  function settle(loaded) {
    const { proposal, unchanged, may_decide, warnings = [] } = head;
    const isDecided = Boolean(proposal) && proposal.status !== "open";
    const action = may_decide && !proposal && (args.dismissed ? "Restore" : "Dismiss");
    Object.assign(list, { isDecided, action, mayTick: may_decide && !isDecided && !args.dismissed });
    const idle = unchanged ? ` Not shown, since they change nothing: ${counted(unchanged, "item")}.` : "";
    if (proposal) heading.textContent = proposalTitle(proposal);
    intro.textContent = [proposal ? origin(proposal) + idle : about, ...warnings.map(inWords)].join(" ");
    skip.hidden = !list.mayTick;
    head.loaded = loaded;
    ticks = new Ticks(cards);
    draw();
  }

  function draw() {
    const wanted = fold(here.filter).split(/\s+/).filter(Boolean);
    shown = cards.filter((card) => wanted.every((word) => card.text.includes(word)) && ["", card.certainty].includes(here.certainty));
    const isShort = head?.total_count <= FEW_CARDS || Object.keys(head?.summary ?? {}).length === 1;
    const hasStale = (kind) => shown.some((card) => card.group === kind && card.why_stale);
    const startsOpen = (kind) => (wanted.length > 0 && shown.length <= FEW_CARDS) || (here.drawn[kind] !== 0 && (isShort || hasStale(kind)));
    const none = cards.length ? "Nothing matches the filter." : "Nothing to review here.";
    keepingPlace(() => {
      drawGroups(groups, shown, list, startsOpen);
      status.replaceChildren(shown.length ? "" : isLoading ? element("p.empty.loading", {}, "Checking the catalogue…") : element("p.empty", {}, none));
      drawBar();
    }, !isLoading);
  }

  function drawBar() {
    for (const group of groups.children) group.update();
    view.ariaBusy = isLoading;
    if (!cards.length || list.isDecided || args.dismissed) return bar.replaceChildren();
    if (!head.may_decide) {
      const command = element("code", {}, "species-mcp review");
      return bar.replaceChildren(element("p.small.faint", {}, "This connection may not decide. Someone with write access can, by running ", command, "."));
    }
    const [count, inSight] = [ticked().length, ticked(shown)];
    const stale = cards.filter((card) => card.why_stale).length;
    const other = head.proposal
      ? button("", "Reject", askToReject, { id: "other", disabled: isLoading })
      : button("", `Dismiss ${number(inSight.length)}`, () => askToDismiss(inSight), { id: "other", disabled: isLoading || !inSight.length });
    const main = button(".primary", `Approve ${number(count)}`, () => busy(head.proposal ? approve : accept), { id: "approve", disabled: isLoading || !count });
    const tally = [
      `${number(count)} of ${number(cards.filter((card) => card.kind !== "refused").length)} ticked`,
      count > inSight.length && `${number(count - inSight.length)} of them hidden by the filter`,
      stale && `${number(stale)} out of date`,
    ];
    const progress = `Loading: ${number(head.loaded)} of ${number(head.total_count)}`;
    bar.replaceChildren(isLoading ? element("p.small.loading", {}, progress) : element("p.small", {}, tally.filter(Boolean).join(", ")), main, other);
  }

  function takeOut(gone) {
    const leaving = new Set(gone);
    cards = cards.filter((card) => !leaving.has(card));
    settle(0);
  }

  function accept() {
    const chosen = ticked();
    const ids = (swapped) => chosen.filter((card) => card.swapped === swapped).map((card) => card.id);
    return write({ operation: "accept", keys: ids(false), keep_other: ids(true), reason: PAGE_REASON }, ({ applied, skipped, skipped_suggestions }) => {
      const left = skipped_suggestions.map(({ key, reason }) => [chosen.find((card) => card.key === key.split("@")[0]), reason]);
      takeOut(chosen.filter((card) => !left.some(([each]) => each === card)));
      const notes = left.map(([card, reason]) => `Left out ${card.names.join(" and ")} (${kindInWords(card.kind)}). ${inWords(reason)}`);
      return [`Approved ${counted(applied, "suggestion")}.${skipped ? ` ${number(skipped)} had to be left out.` : ""}`, ...notes];
    });
  }

  function dismiss(chosen) {
    return write({ operation: "dismiss", keys: chosen.map((card) => card.key), remove: Boolean(args.dismissed) }, () => {
      // A pair is dismissed and restored under every check. The new audit takes seconds, so the page does not wait for it.
      const pairOf = (card) => card.pair?.map((side) => side.group_id).sort().join() || card.name;
      const pairs = new Set(chosen.map(pairOf));
      const gone = cards.filter((card) => pairs.has(pairOf(card)));
      takeOut(gone);
      if (args.dismissed) putCount("dismissed", tabs.children.dismissed.dataset.count - gone.length);
      const what = counted(chosen.length, "suggestion");
      return [args.dismissed ? `Restored ${what}.` : `Dismissed ${what}. Look under Dismissed to restore any.`];
    });
  }

  function askToDismiss(chosen) {
    const hidden = ticked().length > chosen.length ? " Those that the filter hides are not included." : "";
    ask(`Dismiss ${counted(chosen.length, "ticked suggestion")}, so as not to be asked again?${hidden}`, `Yes, dismiss ${number(chosen.length)}`, () => dismiss(chosen));
  }

  /** A proposal is decided once, so the reader first learns which of their ticks would be left out. */
  async function approve() {
    const numbers = (test) => cards.filter((card) => card.id !== null && test(card)).map((card) => card.id);
    const decision = { operation: "decide", proposal_id: args.proposal_id, approve: true, swap: numbers((card) => card.ticked && card.swapped) };
    const { stale, why_stale } = await host.call({ ...decision, skip: numbers((card) => !card.ticked && !card.why_stale), preview: true, limit: 1 });
    const surprises = ticked().filter((card) => stale.includes(card.id));
    if (!surprises.length) {
      // An item that is out of date is recorded as that, and not as turned down.
      const skip = numbers((card) => !card.ticked && !stale.includes(card.id));
      const [chosen, all] = [ticked(), numbers(() => true)];
      return write({ ...decision, skip }, (answer) => {
        const late = chosen.filter((card) => answer.stale.includes(card.id));
        const notes = late.map((card) => `Left out. ${inWords(answer.why_stale[card.id] ?? "It is no longer as shown.")}`);
        return [`Approved ${number(chosen.length - late.length)} of ${counted(all.length, "item")}.`, ...notes];
      });
    }
    for (const card of surprises) {
      card.why_stale = why_stale[card.id] ?? "It is no longer as shown.";
      ticks.set(card, false);
    }
    keepingPlace(() => {
      groups.replaceChildren();
      draw();
    });
    const why = "would no longer do what is shown, because the catalogue has changed or an earlier item is unticked";
    say(".warn", `Nothing was approved yet. ${counted(surprises.length, "item")} ${why}. Approve again for the others.`, surprises.map((card) => inWords(card.why_stale)));
  }

  function askToReject() {
    const reject = () => write({ operation: "decide", proposal_id: args.proposal_id, approve: false }, () => ["The proposal is rejected."]);
    ask("Reject the whole proposal? It cannot be approved afterwards.", "Yes, reject it", reject);
  }

  show(skip, heading, intro, element("div.tools.screen", {}, filter, certainty), groups, status);
  return load;
}
