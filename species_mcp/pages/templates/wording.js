// Putting the server's texts into a volunteer's words. The tables are in words.py.
const PHRASES = words.phrases.map(([pattern, wording]) => [new RegExp(pattern, "g"), wording]);
const ESCAPE = /\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U(000[0-9a-f]{5})|([nrt])|(['\\]))/g;

/** Names the characters that cannot be seen, since mending one would otherwise look like no change. */
function visible(text) {
  return text.replace(/(?![ \u200c\u200d])[\p{Z}\p{Cc}\p{Cf}]/gu, (found) => (/\s/.test(found) ? "[odd space]" : "[hidden character]"));
}

function unescaped(_, byte, short, long, blank, literal) {
  return literal ?? (blank ? "\t" : String.fromCodePoint(parseInt(byte ?? short ?? long, 16)));
}

/** A word with underscores is the name of a table, a field or a check, unless it is in quotes or in an address. */
function inWords(text) {
  const reworded = PHRASES.reduce((result, [pattern, wording]) => result.replace(pattern, wording), text);
  const named = (name) => words.records[name] ?? (words.labels[name] ?? words.kinds[name] ?? label(name)).replace(/^[A-Z](?=[a-z]+(?: [a-z]|$))/, (first) => first.toLowerCase());
  const plain = reworded.replace(/(?<!\w)'[^']*'|\S+:\/\/\S+|\b([a-z]+(?:_[a-z]+)+)\b/g, (found, name) => (name ? named(name) : found));
  return capital(visible(plain.replace(ESCAPE, unescaped)).trim());
}

const kindInWords = (kind) => words.kinds[kind] ?? label(kind);
const operationInWords = (operation) => words.operations[operation] ?? kindInWords(operation);
const proposalTitle = ({ reason, operation }) => reason ?? operationInWords(operation);

/** The audit gives its reasons for the merge that it suggested. These are the reasons for the other way round. */
function turnedRound(reasons) {
  return reasons
    .filter((reason) => !reason.endsWith("would become a CARES species"))
    .map((reason) => reason.replace(/: (.*) would stay, (.*) would go$/, ": $2 would stay, $1 would go"));
}
