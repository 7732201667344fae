// Conveniences only: every page works without them.
/* global addEventListener, document, getSelection, navigator */

for (const button of document.querySelectorAll("[data-copies]")) {
  const source = document.getElementById(button.dataset.copies);
  button.hidden = false;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      // Plain http has no clipboard, but for localhost.
      button.textContent = "Selected: copy it with the keyboard";
    }
  });
}

for (const button of document.querySelectorAll("[data-counts]")) {
  const boxes = [...button.form.elements].filter((box) => box.name === button.dataset.counts);
  const label = button.textContent;
  const update = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    button.textContent = ticked > 0 ? `${label} (${ticked})` : label;
    button.disabled = "exactly" in button.dataset && ticked !== Number(button.dataset.exactly);
  };
  boxes.forEach((box) => box.addEventListener("change", update));
  addEventListener("pageshow", update);
}

for (const select of document.querySelectorAll(".filters select")) {
  select.addEventListener("change", () => select.form.submit());
}
