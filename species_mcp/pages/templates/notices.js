// Writing, and telling the reader how it went. The notices are made from an answer's figures, never from its message.
let isBusy = false;
// Where the reader last was in the list. The focus goes back there from a notice.
let lastFocus = view;
view.addEventListener("focusin", ({ target }) => (lastFocus = target.matches(".skip") ? target.parentElement : target));
// The ticks that a write was given stay as they are until it ends.
view.addEventListener("click", (event) => isBusy && (event.preventDefault(), event.stopPropagation()), { capture: true });

function backToTheList() {
  (document.getElementById(lastFocus.id) ?? (lastFocus.isConnected ? lastFocus : view)).focus({ preventScroll: true });
}

function closeNotice() {
  notice.replaceChildren();
  backToTheList();
}

function say(tone, text, details = [], ...buttons) {
  const list = element("ul.small", {}, details.map((each) => element("li", {}, each)));
  const more = details.length > 0 && element("details", { open: details.length <= 3 }, element("summary.small", {}, counted(details.length, "note")), list);
  const inSight = () => lastFocus.getBoundingClientRect().bottom <= view.getBoundingClientRect().bottom;
  const wasInSight = inSight();
  notice.replaceChildren(element(`div.notice${tone}`, {}, element("div", {}, text, more), buttons, button(".plain", tone === ".ask" ? "Cancel" : "Close", closeNotice)));
  if (wasInSight && !inSight()) lastFocus.scrollIntoView({ block: "nearest" });
}

function ask(question, yes, work) {
  const confirm = button("", yes, () => busy(work));
  say(".ask", question, [], confirm);
  confirm.focus();
}

/** No second write can start while one runs. */
async function busy(work) {
  if (isBusy) return;
  isBusy = bar.inert = tabs.inert = true;
  backToTheList();
  notice.replaceChildren(element("p.notice.loading", {}, "Working…"));
  try {
    await work();
  } catch (error) {
    say(".bad", `Nothing was changed. ${inWords(error.message)}`);
  } finally {
    isBusy = bar.inert = tabs.inert = false;
  }
}

/** `outcome` gives the notice's sentence for an answer, and then what was left out. */
async function write(args, outcome) {
  const answer = await host.call(args);
  host.tell(answer);
  const [text, ...leftOut] = outcome(answer);
  const mayUndo = answer.change_id && args.operation !== "undo";
  const warnings = (answer.warnings ?? []).map(inWords).filter(Boolean);
  say(leftOut.length ? ".warn" : ".good", text, [...leftOut, ...warnings], mayUndo && button("", "Undo", () => busy(() => undo(answer.change_id))));
  refresh();
}

async function undo(change_id, force = false) {
  try {
    await write({ operation: "undo", change_id, force }, () => [`Change ${change_id} is undone.`]);
  } catch (error) {
    const { requires, submissions_affected, later_changes, rows, undone, pruned } = error.details ?? {};
    if (requires === "force") {
      const moving = `${counted(submissions_affected, "submission")} approved since this change would count for another species.`;
      return ask(`${moving} Undo it all the same?`, "Yes, undo it anyway", () => undo(change_id, true));
    }
    const why = [
      [undone, "It has been undone already."],
      [pruned, "It is too old: what it replaced is no longer kept."],
      [later_changes?.length, `The same species were changed again later. In History, first undo change ${later_changes?.join(", then ")}.`],
      [rows, "What it changed has been edited or used since, for instance in the portal. Ask your assistant to put the values right."],
    ].find(([applies]) => applies);
    say(".bad", `Change ${change_id} cannot be undone. ${why?.[1] ?? inWords(error.message)}`);
  }
}
