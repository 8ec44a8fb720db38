// Every change goes through the same two steps: a form with a reason, and a summary to confirm.
import { session } from "./api.js";
import { el, facts, field, fill, problem, word } from "./dom.js";
import { newKey, submit } from "./outbox.js";

const MAX_REASON_BYTES = 256;
const OPERATOR = "bursar-operator";

/**
 * `describe(form)` gives the request's `fields` and the `summary`, as pairs, or throws what is wrong with the form.
 */
export function openDialog({ title, account, op, controls, describe }) {
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  const complaint = el("div");
  const reason = el("input", { name: "reason", required: true, autocomplete: "off" });
  // A named token's writes carry its name, whatever the page says.
  const operator =
    !session.name && el("input", { name: "operator", required: true, value: sessionStorage.getItem(OPERATOR) });
  const heading = (text) => el("h2", { tabindex: -1 }, text, " · ", word(account));

  const form = el(
    "form",
    { onsubmit: review },
    heading(title),
    controls,
    field("Reason", reason, "It stays in the player's history."),
    operator && field("Your name", operator),
    complaint,
    el(
      "div",
      { class: "buttons" },
      el("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
      el("button", { class: "primary" }, "Review"),
    ),
  );

  function edit(failure) {
    fill(complaint, failure && problem(failure));
    fill(dialog, form);
    reason.focus();
  }

  function review(event) {
    event.preventDefault();
    try {
      const notes = { reason: reason.value.trim(), operator: operator ? operator.value.trim() : undefined };
      if (notes.reason === "") throw new Error("Give a reason.");
      if (new TextEncoder().encode(notes.reason).length > MAX_REASON_BYTES)
        throw new Error("The reason is too long. It has room for 256 Latin letters, and fewer of other scripts.");
      if (operator) sessionStorage.setItem(OPERATOR, notes.operator);
      const { fields, summary } = describe(new FormData(form));
      const order = { key: newKey(), account, op, title, body: JSON.stringify({ ...fields, ...notes }) };
      askToConfirm(order, [
        ...summary,
        ["Reason", word(notes.reason)],
        ["Operator", word(session.name ?? notes.operator)],
      ]);
    } catch (failure) {
      fill(complaint, problem(failure));
    }
  }

  function askToConfirm(order, summary) {
    const back = el("button", { type: "button", onclick: () => edit() }, "Back");
    const confirm = el("button", { type: "button", class: "primary", onclick: send }, "Confirm");
    const top = heading(`Confirm: ${title.toLowerCase()}`);
    fill(dialog, el("div", { class: "summary" }, top, facts(summary), el("div", { class: "buttons" }, back, confirm)));
    // Not the button: the key or the double click that opened the summary mustn't also confirm it.
    top.focus();

    async function send(event) {
      if (event.detail > 1) return;
      confirm.disabled = true;
      confirm.textContent = "Sending…";
      back.replaceWith(el("button", { type: "button", onclick: () => dialog.close() }, "Close"));
      try {
        const result = await submit(order);
        if (result && result.status !== "ok") throw new Error(`Nothing changed: ${result.message}.`);
        dialog.close();
      } catch (failure) {
        edit(failure);
      }
    }
  }

  document.body.append(fill(dialog, form));
  dialog.showModal();
  form.querySelector("input, select").focus();
}
