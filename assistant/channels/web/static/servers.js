// The page does not wait for a slow server, so its state is filled in when it comes.
"use strict";

(async () => {
  while (document.querySelector("[data-trying]")) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const response = await fetch(`${document.body.dataset.root}/servers`).catch(() => null);
    if (!response) continue;
    if (!response.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const old of document.querySelectorAll("[data-trying]")) {
      const fresh = page.querySelector(`[data-state="${CSS.escape(old.dataset.state)}"]`);
      if (!fresh) old.remove();
      else if (!fresh.hasAttribute("data-trying")) old.replaceWith(fresh);
    }
  }
})();
