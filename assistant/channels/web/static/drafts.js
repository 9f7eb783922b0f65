// Keeps what is typed into a form until the server has it, so that a reload or a lost session loses nothing.
"use strict";

const drafts = (() => {
  const PREFIX = "draft ", WEEK = 7 * 86400e3;
  const KEPT = "textarea[name], select[name], input[name]:not([type=hidden], [type=file], [type=password], [autocomplete=off])";
  const fieldsOf = (form) => form.matches("[action$='/send']") ? [...form.querySelectorAll(KEPT)] : [];
  const isTick = (field) => ["checkbox", "radio"].includes(field.type);
  const valueOf = (field) => isTick(field) ? field.checked : field.value;
  // A date alone is no draft: days later it would backdate a new entry.
  const isTyped = (field) => field.matches("input:not([type=date]), textarea") && !isTick(field) && field.value !== field.defaultValue;
  const isPrivate = (form) => form.elements.private?.disabled === false;
  const mayHoldKey = (field) => /^\s*\/mcp\b/i.test(field.value);

  // A correction holds stored text, which /forget cannot reach here, so it lasts only as long as the tab.
  const storeOf = (form) => form.querySelector("textarea:not(:empty)") ? sessionStorage : localStorage;

  function nameOf(form) {
    const commands = [...form.querySelectorAll("[type=hidden][name=text]")].map((field) => field.value);
    return PREFIX + JSON.stringify([document.body.dataset.user, form.id, ...commands]);
  }

  // Storage may be full or switched off, and the page must work all the same.
  const safely = (work) => (...values) => { try { return work(...values); } catch {} };

  const drop = safely((form) => storeOf(form).removeItem(nameOf(form)));

  // The nonce goes with it: sent again after a reload, it is still the same message.
  const save = safely((form) => {
    const fields = fieldsOf(form);
    if (!fields.length || isPrivate(form)) return;
    if (!fields.some(isTyped) || fields.some(mayHoldKey)) return drop(form);
    const draft = { time: Date.now(), nonce: form.elements.nonce.value, values: fields.map(valueOf) };
    storeOf(form).setItem(nameOf(form), JSON.stringify(draft));
  });

  const restore = safely((form) => {
    const fields = fieldsOf(form), draft = JSON.parse(storeOf(form).getItem(nameOf(form)));
    if (!draft || isPrivate(form) || fields.some(isTyped)) return;
    // The form for an entry gains and loses scales, which come after its text.
    fields.slice(0, draft.values.length).forEach((field, n) => { field[isTick(field) ? "checked" : "value"] = draft.values[n]; });
    form.elements.nonce.value = draft.nonce;
    for (let folded = form; (folded = folded.parentElement.closest("details"));) folded.open = true;
  });

  const clear = safely((before = Infinity) => {
    for (const store of [localStorage, sessionStorage]) {
      for (const [name, draft] of Object.entries(store)) {
        if (name.startsWith(PREFIX) && JSON.parse(draft).time < before) store.removeItem(name);
      }
    }
  });

  const any = safely(() => Object.keys({ ...localStorage, ...sessionStorage }).some((name) => name.startsWith(PREFIX)));

  clear(Date.now() - WEEK);
  for (const form of document.forms) restore(form);
  document.addEventListener("input", ({ target }) => target.form && save(target.form));
  return { save, drop, restore, clear, any };
})();
