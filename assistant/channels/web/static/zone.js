// Offers the browser's time zone. The server decides whether it differs, and whether it has been declined.
"use strict";

(async ({ root, zone, page }) => {
  const name = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (!name || name === zone) return;
  const greeting = document.querySelector(".greeting .choices"), chatHeader = document.querySelector(".chat > header");
  const query = { name, page: chatHeader ? "/" : page, greeting: greeting ? "1" : "" };
  const response = await fetch(`${root}/zone?${new URLSearchParams(query)}`).catch(() => null);
  if (response?.status !== 200) return;
  const offer = document.createRange().createContextualFragment(await response.text()).firstElementChild;
  if (offer.id !== "zone") greeting.prepend(offer);
  else if (chatHeader) chatHeader.after(offer);
  else document.querySelector("main").prepend(offer);
  // The chat sends a form without leaving the page.
  if (chatHeader) offer.addEventListener("submit", () => { offer.hidden = true; });
})(document.currentScript.dataset);
