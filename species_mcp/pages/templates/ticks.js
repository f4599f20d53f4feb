// Which cards are ticked and swapped, and which exclude each other.
const canBeTicked = (card) => card.id !== null && card.state !== "stale";
const claimsOf = (card) => Object.entries((card.swapped ? card.other_way : card)?.claims ?? {});

class Ticks {
  /** Gives each card its `ticked` and `swapped`, and its `choice`: the cards that it excludes, and those that they do. */
  constructor(cards) {
    this.claimants = Map.groupBy(cards.flatMap((card) => Object.keys({ ...card.claims, ...card.other_way?.claims }).map((matter) => ({ matter, card }))), (each) => each.matter);
    for (const card of cards) Object.assign(card, { ticked: false, swapped: false, choice: null });
    const places = new Map(cards.map((card, at) => [card, at]));
    for (const card of cards) {
      if (card.choice) continue;
      const choice = new Set([card]);
      for (const member of choice) for (const rival of this.rivalsOf(member)) choice.add(rival);
      const ordered = [...choice].sort((one, other) => places.get(one) - places.get(other));
      const group = ordered.every((each) => each.kind === card.kind) ? card.kind : "choice";
      for (const member of choice) Object.assign(member, { choice: ordered, group });
    }
    // What the reader chose goes before what comes ticked. A tick holds only for the card as it was shown.
    for (const card of cards.filter((each) => memory.cards[each.name])) {
      const { id, ticked, stays } = memory.cards[card.name];
      card.swapped = Boolean(stays) && [undefined, "waiting"].includes(card.state) && card.pair?.[1].group_id === stays;
      card.ticked = ticked && id === card.id && this.isFree(card);
    }
    for (const card of cards.filter((each) => !memory.cards[each.name])) {
      card.ticked = (card.certainty ?? "high") === "high" && !here.unticked[card.group] && this.isFree(card);
    }
  }

  isFree(card) {
    return canBeTicked(card) && !this.rivalsOf(card).some((rival) => rival.ticked);
  }

  rivalsOf(card) {
    const excludes = (other, matter, outcomes) => claimsOf(other).some(([its, own]) => its === matter && !own.some((each) => outcomes.includes(each)));
    return claimsOf(card).flatMap(([matter, outcomes]) =>
      (this.claimants.get(matter) ?? []).map((each) => each.card).filter((other) => other !== card && other.id !== null && card.id !== null && excludes(other, matter, outcomes)));
  }

  /** Returns the cards that lose their tick by this. */
  set(card, ticked) {
    const losers = ticked ? [...new Set(this.rivalsOf(card))].filter((rival) => rival.ticked) : [];
    for (const loser of losers) this.set(loser, false);
    card.ticked = ticked;
    memory.cards[card.name] = { id: card.id, ticked, stays: card.swapped && card.pair[1].group_id };
    return losers;
  }
}
