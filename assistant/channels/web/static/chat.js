// The chat page: it sends and shows messages without leaving the page.
"use strict";

const thread = find("#thread"), composer = find("#composer"); // a page of older messages has no composer
const field = find("#composer textarea"), picker = find("#composer [type=file]");
const toEnd = () => scrollTo(0, document.body.scrollHeight);
const hasUnsent = () => Boolean(field.value.trim() || picked.length);
let picked = [];
let mayBeSent = Boolean(field?.value); // what is in the composer: the server's response to it may have been lost

// Follows new text, unless the reader has scrolled up.
function grow(change) {
  const atEnd = document.body.scrollHeight - scrollY - innerHeight < 120;
  change();
  if (!atEnd) return;
  toEnd();
  for (const image of thread.querySelectorAll("img")) if (!image.complete) image.onload = toEnd;
}

// One at a time, or a redraw could drop or double a message that was sent while it was on its way.
let queue = Promise.resolve();
const inTurn = (work) => (queue = queue.then(work, work));

async function redrawChat() {
  const address = document.hidden ? "/?hidden=1" : "/";
  const fresh = await redraw(address, "main > header", "#thread").catch((error) => complain(error.message));
  if (!fresh) return;
  Object.assign(thread.dataset, find("#thread", fresh).dataset);
  field.placeholder = find("#composer textarea", fresh).placeholder;
  if (thread.dataset.private) drafts.drop(composer);
  followPrivacy();
  followAll();
  toEnd();
  if (document.activeElement === document.body) focusComposer();
}

// What was begun under the private banner stays marked as private until its writer says otherwise.
function followPrivacy() {
  const mark = composer.elements.private, isPrivate = Boolean(thread.dataset.private);
  mark.disabled = !isPrivate && (mark.disabled || !hasUnsent());
  find("#was-private").hidden = isPrivate || mark.disabled;
}

function discard() {
  field.value = "";
  pick([]);
}

function pick(files) {
  const chosen = new DataTransfer();
  picked = [...new Map(files.map((file) => [[file.name, file.size, file.lastModified].join(), file])).values()];
  find("#picked").replaceChildren(...picked.map((file) => {
    const row = find("#file").content.firstElementChild.cloneNode(true), button = find("button", row);
    chosen.items.add(file);
    find("span", row).textContent = file.name;
    button.ariaLabel += `: ${file.name}`;
    button.onclick = () => {
      pick(picked.filter((other) => other !== file));
      focusComposer();
    };
    return row;
  }));
  find("#picked").hidden = !picked.length;
  picker.files = chosen.files;
  followPrivacy();
}

async function send(form) {
  if (form.elements.page && form.elements.page.value !== "/") return sendAndLeave(form);
  const typed = field.value, files = picked, mayRepeat = form === composer && mayBeSent;
  try {
    const { html } = await post(form);
    if (form === composer) { // more may have been typed or attached meanwhile
      if (field.value.startsWith(typed)) field.value = field.value.slice(typed.length);
      pick(picked.filter((file) => !files.includes(file)));
      drafts.save(composer);
      mayBeSent = false;
    } else if (thread.dataset.private && find("[value='/private off']", form)) discard();
    find(".menu").open = false;
    if (mayRepeat) return await redrawChat(); // the message may be on the page already
    if (find("[value^='/retry']", form)) form.closest(".unanswered, article")?.remove();
    thread.insertAdjacentHTML("beforeend", html);
    followAll();
    toEnd();
  } catch (error) {
    if (form === composer) mayBeSent = true;
    complain(error.message); // what was typed is still there
    if (error.status === 409) await redrawChat();
  }
}

const hasKeyboard = !matchMedia("(pointer: coarse)").matches;
const focusComposer = () => hasKeyboard && field.focus({ preventScroll: true });

function setUpComposer() {
  const attach = (event, { files }) => {
    if (!files.length) return;
    event.preventDefault();
    pick([...picked, ...files]);
  };
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
    event.preventDefault();
    composer.requestSubmit();
  };
  field.oninput = followPrivacy;
  // Cells copied from a spreadsheet come with a picture of themselves.
  field.onpaste = (event) => { if (!event.clipboardData.getData("text")) attach(event, event.clipboardData); };
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => attach(event, event.dataTransfer);
  picker.onchange = () => pick([...picked, ...picker.files]);
  find("#was-private").onclick = ({ target }) => {
    if (!target.name) return;
    if (target.name === "discard") discard();
    composer.elements.private.disabled = true;
    followPrivacy();
    drafts.save(composer);
    complain("");
    focusComposer();
  };
  // Files and private words are not among the drafts.
  onbeforeunload = (event) => {
    if (picked.length || (hasUnsent() && !composer.elements.private.disabled)) event.preventDefault();
  };
  focusComposer();
}

async function showNews({ view, html, after }) {
  // Elsewhere, another conversation was opened, the private chat begun or ended, or something forgotten.
  if (view !== thread.dataset.view) return composer ? inTurn(redrawChat) : location.replace(`${settings.root}/`);
  if (!html) return;
  thread.dataset.after = after;
  grow(() => thread.insertAdjacentHTML("beforeend", html));
}

document.addEventListener("click", ({ target }) => {
  if (!target.closest(".menu")) find(".menu").open = false;
});
document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape" || !find(".menu").open) return;
  find(".menu").open = false;
  find(".menu summary").focus();
});

history.scrollRestoration = "manual";
toEnd();
addEventListener("load", toEnd);
hooks.news = showNews;
if (composer) {
  Object.assign(hooks, {
    send(form) {
      if (form === composer && !hasUnsent()) return;
      form.setAttribute("aria-busy", "true");
      inTurn(() => send(form));
    },
    draw: grow,
    turnEnded: (outdated) => outdated && inTurn(redrawChat),
    newsQuery: () => document.hidden ? "" : `?after=${thread.dataset.after}`,
  });
  setUpComposer();
}
