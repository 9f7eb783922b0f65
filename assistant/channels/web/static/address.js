// Moves the session's key from the address to storage, which unlike a cookie belongs to this port alone.
// So an address that is copied, bookmarked or given another port holds no secret, and still opens here.
"use strict";

try {
  const { root, onward } = document.currentScript.dataset;
  const given = location.pathname.match(/^\/s\/\w+/)?.[0] ?? "", kept = localStorage.getItem("root");
  if (root) localStorage.setItem("root", root);
  else if (kept === given) localStorage.removeItem("root"); // that session has ended
  else if (kept) location.replace(kept + onward + location.search + location.hash);
  if (given) history.replaceState(null, "", location.href.replace(given, ""));
} catch {
  // Storage is switched off, so the key stays in the address.
}
