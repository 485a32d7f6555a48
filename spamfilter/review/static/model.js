// The panels on the model's status and history.

import { ask, element, find, number } from "./shared.js";

const counts = (classes) =>
  Object.entries(classes).map(([name, count]) => `${number(count)} ${name}`).join(", ");
const share = (rate) => `${number(rate.count)} of ${number(rate.total)}`;

function tested(test) {
  if (!test) return "Not tested";
  const junked = `${share(test.false_positives)} ham junked`;
  return test.recall?.total ? `${share(test.recall)} spam caught, ${junked}` : junked;
}

export async function showModel() {
  const { status, history, allowed, blocked } = await ask("model");
  const facts = {
    "In use": status.starter ? "The starter" : `Your own, of ${status.trained_at}`,
    "Trained on": counts(status.classes),
    "Its test": tested(status.test.spam),
    Lessons: counts(status.corrections),
    Senders: `${number(allowed)} allowed, ${number(blocked)} blocked`,
  };
  find("#status").replaceChildren(
    ...Object.entries(facts).flatMap(([name, fact]) => [element("dt", name), element("dd", fact)]),
  );
  const advice = status.retraining_reason?.replaceAll("`", "");
  Object.assign(find("#advice"), { textContent: `Retraining is ${advice}`, hidden: !advice });
  const entries = history.map((model) => {
    const entry = element("li", "");
    entry.append(
      element("b", model.trained_at + (model.in_use ? " · in use" : "")),
      element("p", `Trained on ${counts(model.classes)}`),
      element("p", tested(model.test)),
    );
    return entry;
  });
  if (!entries.length) entries.push(element("li", "You have trained no model yet."));
  find("#history").replaceChildren(...entries);
}
