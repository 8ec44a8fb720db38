// Every change goes through the same two steps: a form with a reason, and the engine's dry run of it to confirm.
import { STORAGE, preview, session } from "./api.js";
import { el, facts, field, fill, problem, word } from "./dom.js";
import { effectsOf, fallsShort } from "./effects.js";
import { refusalText } from "./format.js";
import { newKey, submit } from "./outbox.js";
import { readStaffWrites, staffLine } from "./staff.js";

const MAX_REASON_BYTES = 256;
const MAX_STAFF_LINES = 3;
const MAX_PREVIEWS = 3;
const OPERATOR = `${STORAGE} operator`;
const OUTDATED = "Nothing changed: other staff have just changed this player. See what they did before you confirm.";

/** The dry run, with what staff had done by then. The `fields` that it gives are refused after any more of that. */
async function foresee({ account, op, fields: wanted }) {
  for (let seen = 0, tries = 1; ; ++tries) {
    const staff = await readStaffWrites(account);
    const fields = { ...wanted, unless_staff_after: Math.max(seen, staff[0]?.version ?? 0) };
    const result = await preview({ account, op, fields });
    if (result.status === "ok") return { fields, staff, result };
    if (result.error !== "version_changed" || tries === MAX_PREVIEWS)
      throw new Error(`This would be refused: ${refusalText(result)}.`);
    seen = result.details.version;
  }
}

function lately({ fields, staff }) {
  if (staff.length !== 0) return staff.slice(0, MAX_STAFF_LINES).map(staffLine);
  return fields.unless_staff_after !== 0 && "Staff have changed this player before. Your token can't read how.";
}

/**
 * `describe(form)` gives or promises the request's `fields` and, as pairs, a `summary` of what was chosen. It throws what is wrong
 * with the form. `subject` stands for the account, if there may be none.
 */
export function openDialog({ title, account, subject = account, op, controls, describe }) {
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  const complaint = el("div");
  const reason = el("input", { name: "reason", required: true, autocomplete: "off" });
  // A named token's writes carry its name, whatever the page says.
  const operator =
    !session.name &&
    el("input", { name: "operator", required: true, autocomplete: "off", value: sessionStorage.getItem(OPERATOR) });
  const heading = (text) => el("h2", { tabindex: -1 }, text, " · ", word(subject));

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

  async function review(event) {
    event.preventDefault();
    if (form.hasAttribute("aria-busy")) return;
    form.setAttribute("aria-busy", "true");
    try {
      const notes = { reason: reason.value.trim(), operator: operator ? operator.value.trim() : undefined };
      if (notes.reason === "") throw new Error("Give a reason.");
      if (new TextEncoder().encode(notes.reason).length > MAX_REASON_BYTES)
        throw new Error("The reason is too long. It has room for 256 Latin letters, and fewer of other scripts.");
      if (operator) sessionStorage.setItem(OPERATOR, notes.operator);
      const { fields, summary } = await describe(new FormData(form));
      await askToConfirm({ ...fields, ...notes }, summary);
    } catch (failure) {
      fill(complaint, problem(failure));
    }
    form.removeAttribute("aria-busy");
  }

  async function askToConfirm(fields, summary, warning) {
    const foreseen = await foresee({ account, op, fields });
    const effects = effectsOf(foreseen.result);
    const goodsText = effects.map((each) => each.textContent).join(" ");
    const order = { key: newKey(), account, subject, op, title, fields: foreseen.fields, goodsText };
    const back = el("button", { type: "button", onclick: () => edit() }, "Back");
    const confirm = el("button", { type: "button", class: "primary", onclick: send }, "Confirm");
    const top = heading(`Confirm: ${title.toLowerCase()}`);
    const shown = facts([
      ...summary,
      ["Changes", effects],
      ["Reason", word(fields.reason)],
      ["Operator", word(session.name ?? fields.operator)],
      ["Staff lately", lately(foreseen)],
    ]);
    const warnings = [warning, fallsShort(foreseen.result) && "This does only part of it: some goods won't come back."];
    fill(
      dialog,
      el(
        "div",
        { class: "summary" },
        top,
        warnings.map((text) => text && problem(new Error(text))),
        shown,
        el("div", { class: "buttons" }, back, confirm),
      ),
    );
    // Not the button: the key or the double click that opened the summary mustn't also confirm it.
    top.focus();

    async function send(event) {
      if (event.detail > 1) return;
      confirm.disabled = true;
      confirm.textContent = "Sending…";
      back.replaceWith(el("button", { type: "button", onclick: () => dialog.close() }, "Close"));
      try {
        const result = await submit(order);
        if (result?.error === "version_changed") return await askToConfirm(fields, summary, OUTDATED);
        if (result && result.status !== "ok") throw new Error(`Nothing changed: ${refusalText(result)}.`);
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
