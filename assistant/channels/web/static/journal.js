// Makes a calendar one stop for Tab, and lets the arrow keys move among its days.
"use strict";

{
  const days = [...document.querySelectorAll(".days a")];
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7, Home: -days.length, End: days.length };
  const makeStop = (chosen) => days.forEach((day) => { day.tabIndex = day === chosen ? 0 : -1; });
  makeStop(days.find((day) => day.hasAttribute("aria-current")) ?? days[0]);
  document.addEventListener("keydown", (event) => {
    const place = days.indexOf(event.target);
    if (place < 0 || !(event.key in steps) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const next = days[Math.max(0, Math.min(days.length - 1, place + steps[event.key]))];
    makeStop(next);
    next.focus();
  });
}
