// Streams replies and keeps pages fresh. Every form also works without it.
// All the HTML that is put on the page here has been rendered, and escaped, by the server.
"use strict";

const find = (selector, within = document) => within.querySelector(selector);
const settings = document.body.dataset;
const thread = find("#thread"), composer = find("#composer");
const live = thread?.dataset.after === undefined ? null : thread; // not a page of older messages
const title = document.title;
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

function complain(text) {
  Object.assign(find("#alert"), { textContent: text, hidden: !text });
}

async function ask(address, options = {}) {
  const response = await fetch(address, { ...options, headers: { "X-Zapiski-Script": "1" } })
    .catch(() => { throw new Error(settings.offline); });
  if (response.ok) return response;
  const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(isOurs ? await response.text() : settings.offline);
}

const toEnd = () => scrollTo(0, document.body.scrollHeight);

// Follows new text, unless the reader has scrolled up.
function grow(change) {
  const atEnd = live && document.body.scrollHeight - scrollY - innerHeight < 120;
  change();
  if (!atEnd) return;
  toEnd();
  for (const image of live.querySelectorAll("img")) if (!image.complete) image.onload = toEnd;
}

// Draws a part of the page afresh. Unlike a reload, this keeps what is being typed.
async function redraw(address, ...selectors) {
  const page = new DOMParser().parseFromString(await (await ask(settings.root + address)).text(), "text/html");
  for (const tag of page.querySelectorAll("noscript")) tag.remove();
  for (const selector of selectors) find(selector).replaceChildren(...find(selector, page).childNodes);
  return page;
}

async function redrawChat() {
  const page = await redraw("/", "main > header", "#thread").catch((error) => complain(error.message));
  if (!page) return;
  Object.assign(live.dataset, find("#thread", page).dataset);
  find("textarea", composer).placeholder = find("textarea", page).placeholder;
  followAll();
  toEnd();
}

function follow(article) {
  const source = new EventSource(`${settings.root}/turns/${article.dataset.turn}`);
  delete article.dataset.turn;
  source.onmessage = ({ data }) => {
    const { html, done, reload } = JSON.parse(data);
    grow(() => { find(".reply", article).innerHTML = html; });
    if (!done) return;
    source.close();
    article.removeAttribute("aria-busy");
    find(".stop", article)?.remove();
    if (!live) location.reload();
    else if (reload) redrawChat();
  };
  source.onerror = () => {
    if (source.readyState !== EventSource.CLOSED) return; // it is about to try again
    if (live) redrawChat();
    else location.reload();
  };
}

const followAll = () => document.querySelectorAll("[data-turn]").forEach(follow);

async function send(form) {
  form.setAttribute("aria-busy", "true");
  const field = find("textarea", form), typed = field?.value;
  try {
    const html = await (await ask(form.action, { method: "POST", body: new FormData(form) })).text();
    if (form === composer) {
      field.value = field.value.startsWith(typed) ? field.value.slice(typed.length) : field.value;
      pick([]);
    }
    find(".menu").open = false;
    live.insertAdjacentHTML("beforeend", html);
    followAll();
    toEnd();
  } catch (error) {
    complain(error.message); // what was typed is still there
  } finally {
    form.removeAttribute("aria-busy");
  }
}

// The page is left only once the server has the text.
async function sendAndLeave(form) {
  form.setAttribute("aria-busy", "true");
  try {
    const { headers } = await ask(form.action, { method: "POST", body: new FormData(form) });
    location.assign(headers.get("Location") ?? `${settings.root}/`);
  } catch (error) {
    complain(error.message);
    form.removeAttribute("aria-busy");
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target, files = [...(find("[type=file]", form)?.files ?? [])];
  const megabytes = files.reduce((sum, file) => sum + file.size, 0) / 2 ** 20;
  complain("");
  if (megabytes > settings.megabytes || files.length > settings.files) {
    event.preventDefault();
    complain(settings.tooMuch);
  } else if (form.hasAttribute("aria-busy")) {
    event.preventDefault();
  } else if (form.matches(".stop")) {
    event.preventDefault();
    ask(form.action, { method: "POST" }).catch((error) => complain(error.message));
  } else if (live && form.action.endsWith("/send")) {
    event.preventDefault();
    if (form !== composer || files.length || find("textarea", form).value.trim()) send(form);
  } else if (form.action.endsWith("/send")) {
    event.preventDefault();
    sendAndLeave(form);
  } else if (form.method === "post") {
    form.setAttribute("aria-busy", "true");
  }
});
addEventListener("pageshow", () => find("form[aria-busy]")?.removeAttribute("aria-busy"));

document.addEventListener("change", ({ target }) => {
  if (target.matches(".upload input") && target.files.length) target.form.requestSubmit();
});
document.addEventListener("click", ({ target }) => {
  if (!target.closest(".menu")) find(".menu[open]")?.removeAttribute("open");
  if (target.id === "alert") complain("");
});
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") find(".menu[open]")?.removeAttribute("open");
});

function pick(files) {
  const chosen = new DataTransfer();
  for (const file of files) chosen.items.add(file);
  find("#picked span").textContent = [...chosen.files].map((file) => file.name).join(", ");
  find("#picked").hidden = !chosen.files.length;
  find("[type=file]", composer).files = chosen.files;
}

function setUpComposer() {
  const field = find("textarea", composer), input = find("[type=file]", composer);
  const hasKeyboard = !matchMedia("(pointer: coarse)").matches;
  const attach = (event, { files }) => {
    if (!files.length) return;
    event.preventDefault();
    pick([...input.files, ...files]);
  };
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
    event.preventDefault();
    composer.requestSubmit();
  };
  // Cells copied from a spreadsheet come with a picture of themselves.
  field.onpaste = (event) => { if (!event.clipboardData.getData("text")) attach(event, event.clipboardData); };
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => attach(event, event.dataTransfer);
  input.onchange = () => pick([...input.files]);
  find("#picked button").onclick = () => pick([]);
  if (hasKeyboard) field.focus();
}

async function watchNotifications() {
  document.onvisibilitychange = () => { document.title = title; };
  for (;;) {
    await pause(5);
    const asked = live.dataset.after;
    const fresh = await ask(`${settings.root}/news?after=${asked}`).then((response) => response.json()).catch(() => null);
    if (!fresh || asked !== live.dataset.after) continue;
    if (fresh.view !== live.dataset.view) { // in another channel, the private chat was ended or something forgotten
      await redrawChat();
      continue;
    }
    if (!fresh.html) continue;
    live.dataset.after = fresh.after;
    grow(() => live.insertAdjacentHTML("beforeend", fresh.html));
    if (document.hidden) document.title = `● ${title}`;
  }
}

async function watchShelf() {
  for (let working = true; working;) {
    await pause(1.5);
    if (document.hidden) continue;
    const page = await redraw(find("#shelf").dataset.refresh, "#shelf").catch(() => null);
    working = !page || find("#shelf[data-refresh]", page);
  }
}

followAll();
if (thread) {
  history.scrollRestoration = "manual";
  toEnd();
  addEventListener("load", toEnd);
}
if (live) {
  setUpComposer();
  watchNotifications();
}
if (find("#shelf[data-refresh]")) watchShelf();
