// Building the page. Text only ever becomes text nodes, so no stored name can be markup.
const words = JSON.parse(document.getElementById("words").textContent);
const [view, notice, bar, tabs] = ["view", "notice", "bar", "tabs"].map((id) => document.getElementById(id));

/** `tag` may have classes, as in "p.faint". Children that are false or missing are left out. */
function element(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = Object.assign(document.createElement(name), properties);
  made.classList.add(...classes);
  made.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return made;
}

const button = (kind, text, onclick, more) => element(`button${kind}`, { type: "button", onclick, ...more }, text);
const mark = (tone, text) => [" ", element(`span.mark${tone}`, {}, text)];
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const day = (moment) => new Date(moment).toLocaleDateString("en-GB", { dateStyle: "long" });
const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" });
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const label = (name) => words.labels[name] ?? capital(words.records[name] ?? name.replaceAll("_", " "));

function latin(name) {
  return visible(name).split(new RegExp(words.upright)).map((part, at) => (at % 2 ? part : element("i", {}, part)));
}

