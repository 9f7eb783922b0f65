// A token or a link that is shown once: it can be copied, and is gone when Back returns to its page.
"use strict";

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".secret button")) return;
  const text = target.closest(".secret").querySelector("pre");
  try {
    await navigator.clipboard.writeText(text.textContent);
    target.textContent = target.dataset.done;
  } catch {
    getSelection().selectAllChildren(text); // to copy by hand: a page without TLS has no clipboard
  }
});
addEventListener("pagehide", () => {
  for (const secret of document.querySelectorAll(".secret")) secret.replaceChildren(secret.dataset.gone);
});
