// Follows books that are being read, without touching what is being typed into the search box.
"use strict";

(async () => {
  const shelf = find("#shelf[data-watch]");
  for (let working = shelf; working;) {
    await pause(1.5);
    const focused = shelf.contains(document.activeElement) && document.activeElement;
    if (document.hidden || (focused && !focused.id) || find("form[aria-busy]", shelf)) continue;
    const page = await redraw(shelf.dataset.watch, "#shelf").catch((error) => error);
    if (page.status < 500) return; // the page is gone, or the session is
    if (page instanceof Error) continue;
    if (focused && document.activeElement === document.body) document.getElementById(focused.id)?.focus({ preventScroll: true });
    if (find("#finder").hidden) find("#finder").replaceWith(find("#finder", page));
    working = find("#shelf[data-watch]", page);
  }
})();
