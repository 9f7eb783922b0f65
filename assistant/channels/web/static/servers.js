// The page does not wait for a slow server, so its state is filled in when it comes.
"use strict";

(async () => {
  while (find("[data-trying]")) {
    await pause(1);
    const page = await redraw("/servers").catch((error) => error);
    if (page.status < 500) return; // the page is gone, or the session is
    if (page instanceof Error) continue;
    for (const old of document.querySelectorAll("[data-trying]")) {
      const fresh = find(`[data-state="${CSS.escape(old.dataset.state)}"]`, page);
      if (!fresh) old.remove();
      else if (!fresh.hasAttribute("data-trying")) old.replaceWith(fresh);
    }
  }
})();
