// The cards of one kind. Only an open group draws its cards, and only some at a time, so that thousands stay quick.
const FIRST_CARDS = 50;
const MORE_CARDS = 250;

/** `shown` are cards that the filter lets through. Each comes with the rest of its choice. */
function groupView(kind, shown, list, startsOpen) {
  const title = kindInWords(kind);
  const choices = [...new Set(shown.map((card) => card.choice))];
  const tickable = list.mayTick ? shown.filter(canBeTicked) : [];
  // Ticking a whole group makes no choice for the reader.
  const plain = tickable.filter((card) => card.choice.length === 1);
  const count = element("span.count.faint.small");
  const body = element("div");
  const box = element("input", { type: "checkbox", id: `all-${kind}`, ariaLabel: `Tick all: ${title}`, onchange() {
    if (!here.filter && !here.certainty) here.unticked[kind] = !box.checked;
    list.tick(box.checked ? plain : tickable, box.checked);
  } });

  function choiceView(choice) {
    if (choice.length === 1) return cardView(choice[0], list);
    const text = choice.length === 2 ? "These two exclude each other. Choose one, or neither." : "These cannot all be done. Ticking one unticks those that it rules out.";
    return element("div.choice", { role: "group", ariaLabel: "One choice" }, element("p.small", {}, text), choice.map((card) => cardView(card, list)));
  }
  function drawUpTo(end) {
    body.querySelector(":scope > .more")?.remove();
    const start = body.childElementCount;
    toggle.ariaExpanded = end > 0;
    if (!end) return body.replaceChildren();
    body.append(...choices.slice(start, end).map(choiceView));
    if (end >= choices.length) return;
    body.append(button(".more", `Show more (${number(choices.slice(end).flat().length)} left)`, () => {
      drawUpTo((here.drawn[kind] = end + MORE_CARDS));
      (body.children[end].querySelector(".card") ?? body.children[end]).focus();
    }));
  }
  function update() {
    const ticked = tickable.filter((card) => card.ticked).length;
    const checked = ticked > 0 && plain.every((card) => card.ticked);
    Object.assign(box, { checked, indeterminate: ticked > 0 && !checked, disabled: !plain.length && !ticked });
    count.textContent = tickable.length ? `${number(ticked)} of ${number(shown.length)} ticked` : number(shown.length);
    for (const own of body.querySelectorAll(".card > input")) own.checked = own.parentElement.card.ticked;
  }
  const toggle = button("", [element("span", {}, title), count], () => drawUpTo((here.drawn[kind] = body.childElementCount ? 0 : FIRST_CARDS)), { id: `open-${kind}` });
  drawUpTo(startsOpen ? here.drawn[kind] || FIRST_CARDS : (here.drawn[kind] ?? 0));
  const header = element("header", { id: `group-${kind}`, tabIndex: -1 }, list.mayTick && box, element("h2", {}, toggle));
  return element("section.group", { update, cards: choices.flat() }, header, body);
}

/** A group whose cards are the same is left alone, so that pages can arrive while the reader works. */
function drawGroups(parent, shown, list, startsOpen) {
  const earlier = [...parent.children];
  const groups = [...Map.groupBy(shown, (card) => card.group)].map(([kind, own]) => {
    const cards = [...new Set(own.map((card) => card.choice))].flat();
    const isSame = (group) => group.shownCount === own.length && group.cards.length === cards.length && group.cards.every((card, at) => card === cards[at]);
    return earlier.find(isSame) ?? Object.assign(groupView(kind, own, list, startsOpen(kind)), { shownCount: own.length });
  });
  for (const gone of earlier.filter((group) => !groups.includes(group))) gone.remove();
  groups.forEach((group, at) => parent.children[at] === group || parent.insertBefore(group, parent.children[at]));
}
