// One message's row.

import { ask, element, find } from "./shared.js";

export function newRow(id) {
  const row = find("#row").content.firstElementChild.cloneNode(true);
  row.dataset.id = id;
  return row;
}

function percent(probability) {
  if (probability > 0.99) return ">99%";
  return probability < 0.01 ? "<1%" : `${Math.round(100 * probability)}%`;
}

export function fillRow(row, message) {
  const isMislabelled = message.group === "mislabelled";
  const isDone = message.group === "done";
  Object.assign(row.dataset, { group: message.group, verdict: message.verdict });
  row.classList.toggle("left", message.has_left);
  find(".verdict b", row).textContent = isMislabelled ? `filed ${message.filed_as}` : message.verdict;
  find(".verdict span", row).textContent = `${percent(message.probability)} spam`;
  find(".subject", row).textContent = message.subject.trim() || "(no subject)";
  // A long name must not push the real address out of sight.
  const name = message.sender.replace(/<[^<>]*>\s*$/, "").replaceAll('"', "").trim();
  const hasName = message.address && name && name.toLowerCase() !== message.address;
  const short = name.length > 60 ? `${name.slice(0, 60)}…` : name;
  find(".sender", row).replaceChildren(
    ...(hasName ? [element("bdi", short, "name"), " "] : []),
    message.address || message.sender || "(no sender)",
  );
  const facts = [message.date, message.decision ?? message.folder].filter(Boolean);
  find(".date", row).textContent = facts.map((fact) => ` · ${fact}`).join("");
  for (const action of ["allow", "block"]) {
    Object.assign(find(`[data-action=${action}]`, row), {
      hidden: isDone,
      disabled: !message.address,
      title: `Always ${action} ${message.address} (${action[0]})`,
    });
  }
  find("[data-action=undo]", row).hidden = !isDone;
}

export function fillReasons(row, reasons) {
  find(".reasons", row).replaceChildren(
    ...reasons.map(({ text, spam }) => element("li", text, spam ? "spam" : "ham")),
  );
}

export async function toggleText(row) {
  const panel = find(".text", row);
  if (panel.hidden) {
    const { text, links, attachments, where } = await ask(`messages/${row.dataset.id}`);
    const facts = [
      ...links.map((link) => `Link: ${link}`),
      ...attachments.map((name) => `Attachment: ${name}`),
      `In: ${where}`,
    ];
    panel.replaceChildren(text || "(no text)", element("small", facts.join("\n")));
  }
  panel.hidden = !panel.hidden;
  find(".subject", row).ariaExpanded = !panel.hidden;
}
