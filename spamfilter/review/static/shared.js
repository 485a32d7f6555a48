// Mail reaches the page only through textContent. The server's policy forbids innerHTML.

export const find = (selector, within = document) => within.querySelector(selector);
export const number = (count) => count.toLocaleString("en");

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export async function ask(path, method = "GET") {
  const reply = await fetch(`api/${path}`, { method }).catch(() => {
    throw new Error("spamfilter has stopped. Your lessons are saved; start it again to go on.");
  });
  const found = await reply.json().catch(() => ({}));
  if (!reply.ok) throw new Error(found.error ?? `spamfilter answered ${reply.status}.`);
  return found;
}
