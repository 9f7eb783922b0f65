// What every page does: sends its forms, streams replies and watches for news. Every form also works without it.
// All the HTML that is put on the page here has been rendered, and escaped, by the server.
"use strict";

const find = (selector, within = document) => within.querySelector(selector);
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const settings = document.body.dataset;
const title = document.title;

// The chat does these in its own way.
const hooks = {
  send: sendAndLeave,
  draw: (change) => change(),
  turnEnded: () => location.reload(),
  newsQuery: () => "",
  news: () => {},
};

function complain(text) {
  find("#alert span").textContent = text;
  find("#alert").hidden = !text;
}

async function ask(address, options = {}) {
  const response = await fetch(address, { ...options, headers: { "X-Zapiski-Script": "1" } })
    .catch(() => { throw new Error(settings.offline); });
  if (response.ok) return response;
  const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
  const reason = response.status === 401 ? settings.ended : isOurs ? await response.text() : settings.offline;
  throw Object.assign(new Error(reason), { status: response.status });
}

// Draws a part of the page afresh. Unlike a reload, this keeps what is being typed elsewhere on it.
async function redraw(address, ...selectors) {
  const fresh = new DOMParser().parseFromString(await (await ask(settings.root + address)).text(), "text/html");
  for (const tag of fresh.querySelectorAll("noscript")) tag.remove();
  for (const selector of selectors) find(selector).replaceChildren(...find(selector, fresh).childNodes);
  return fresh;
}

function follow(article) {
  const source = new EventSource(`${settings.root}/turns/${article.dataset.turn}`);
  delete article.dataset.turn;
  source.onmessage = ({ data }) => {
    if (!article.isConnected) return source.close(); // the page was redrawn, and follows the turn anew
    const { html, done, reload } = JSON.parse(data);
    hooks.draw(() => { find(".reply", article).innerHTML = html; });
    if (!done) return;
    source.close();
    article.removeAttribute("aria-busy");
    find(".stop", article)?.remove();
    hooks.turnEnded(reload);
  };
  source.onerror = () => {
    if (source.readyState === EventSource.CLOSED) hooks.turnEnded(true); // otherwise it is about to try again
  };
}

const followAll = () => document.querySelectorAll("[data-turn]").forEach(follow);

// Until the server has answered, the form keeps its nonce, so sending it again cannot make a second message.
async function post(form) {
  const renew = () => { form.elements.nonce.value = crypto.getRandomValues(new Uint32Array(4)).join("-"); };
  form.setAttribute("aria-busy", "true");
  drafts.save(form);
  try {
    const response = await ask(form.action, { method: "POST", body: new FormData(form) });
    const html = await response.text().catch(() => { throw new Error(settings.offline); });
    renew();
    drafts.drop(form);
    return { html, next: response.headers.get("Location") };
  } catch (error) {
    if (error.status === 422) { // it was refused, which a second try may not be
      renew();
      drafts.save(form);
    }
    throw error;
  } finally {
    form.removeAttribute("aria-busy");
  }
}

// The page is left only once the server has the text.
async function sendAndLeave(form) {
  try {
    const { next } = await post(form);
    form.setAttribute("aria-busy", "true");
    location.assign(next ?? `${settings.root}/`);
  } catch (error) {
    if (form.matches(".upload")) form.reset(); // or picking the same file again would not send it
    if (error.status !== 422) return complain(error.message);
    const reason = { id: "refusal", className: "notice failure plain", role: "alert", textContent: error.message };
    form.after(Object.assign(document.createElement("p"), reason));
    find("#refusal").scrollIntoView({ block: "nearest" });
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target, files = [...(find("[type=file]", form)?.files ?? [])];
  const megabytes = files.reduce((sum, file) => sum + file.size, 0) / 2 ** 20;
  if (form.id === "leave") {
    if (drafts.any() && !confirm(form.dataset.question)) return event.preventDefault();
    return drafts.clear();
  }
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  complain("");
  find("#refusal")?.remove();
  if (megabytes > settings.megabytes || files.length > settings.files) complain(settings.tooMuch);
  else if (form.matches(".stop")) ask(form.action, { method: "POST" }).catch((error) => complain(error.message));
  else hooks.send(form);
});
addEventListener("pageshow", () => find("form[aria-busy]")?.removeAttribute("aria-busy"));

document.addEventListener("change", ({ target }) => {
  if (target.matches(".upload [type=file]") && target.files.length) target.form.requestSubmit();
});
document.addEventListener("click", ({ target }) => {
  if (target.closest("#toasts button")) target.closest("p").hidden = true;
});

// A new sign-in in another tab replaces the cookie, and with it this page's session.
addEventListener("storage", ({ key, newValue }) => {
  if (key === "root" && newValue && newValue !== settings.root) location.reload();
});

// What was waiting before the page opened gets only the badge, or it would cover the top of every page.
function showUnseen(texts) {
  const count = find("#badge b"), isMore = count.textContent && texts.length > Number(count.textContent);
  count.textContent = texts.length;
  find("#badge").hidden = !texts.length;
  document.title = texts.length ? `(${texts.length}) ${title}` : title;
  if (isMore) find("#news a").textContent = texts.at(-1);
  if (isMore || !texts.length) find("#news").hidden = !texts.length;
}

async function watchNews() {
  for (;;) {
    const query = hooks.newsQuery();
    try {
      const news = await (await ask(`${settings.root}/news${query}`)).json();
      showUnseen(news.unseen);
      if (query === hooks.newsQuery()) await hooks.news(news);
    } catch (error) {
      if (error.status === 401) return complain(error.message);
    }
    await new Promise((resolve) => {
      setTimeout(resolve, 5000);
      document.onvisibilitychange = window.onfocus = resolve;
    });
  }
}

document.addEventListener("DOMContentLoaded", () => { // by now the page's own script has set its hooks
  followAll();
  watchNews();
  if (!location.hash) find(".outcome")?.focus();
});
