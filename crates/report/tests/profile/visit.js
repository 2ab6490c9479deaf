// Uses the page as a reader would, and then replaces it with a JSON account of what was seen.
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const seen = { errors, text: {}, strangers: 0, elements: all("*").length, painted: 0 };
  seen.requests = performance.getEntriesByType("resource").length;

  function look() {
    seen.strangers += all("img, [src], [href], main script").length;
    for (const section of all("header, section")) {
      const labels = all(`#${section.id} [aria-label]`).map((node) => node.getAttribute("aria-label"));
      seen.text[section.id] = [seen.text[section.id], section.textContent, ...labels].join("\n");
    }
  }

  // A click may redraw what the selector finds.
  function clickEach(selector, then) {
    for (let index = 0; index < all(selector).length; index++) {
      all(selector)[index].dispatchEvent(new MouseEvent("click"));
      look();
      then?.();
    }
  }

  for (const canvas of all("canvas")) {
    const { data } = canvas.getContext("2d").getImageData(canvas.width / 4, 24, canvas.width * 0.75, 18);
    seen.painted = data.filter((value, index) => index % 4 === 3 && value > 0).length;
    const { left, top, width } = canvas.getBoundingClientRect();
    canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: left + width / 2, clientY: top + 30 }));
  }
  look();
  clickEach("#timeline button");
  clickEach("#devices tr[tabindex]", () => clickEach("#kernels tr[tabindex]", () => clickEach("#source tr[tabindex]")));
  clickEach("#roofline circle");

  const account = document.createElement("output");
  account.textContent = JSON.stringify(seen).replace(/[<>&\u00a0]/g, (letter) =>
    "\\u" + letter.charCodeAt(0).toString(16).padStart(4, "0"));
  document.documentElement.replaceChildren(account);
});
