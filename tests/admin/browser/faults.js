// What makes the open page hard to read or to use, as a list of sentences.
/* global document, getComputedStyle, innerWidth */

globalThis.faultsOfPage = () => {
  const faults = [];
  const all = (selector) => [...document.querySelectorAll(selector)];
  all("main details").forEach((fold) => (fold.open = true));
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");

  const hidden = all("td").filter((cell) => cell.textContent.trim() && !cell.checkVisibility());
  faults.push(...hidden.map((cell) => `a cell is hidden: ${cell.textContent}`));
  const vague = all("time").filter((time) => !/\d\d:\d\d:\d\d UTC/.test(time.innerText));
  faults.push(...vague.map((time) => `a time is not exact: ${time.innerText}`));
  const names = all("[type=checkbox]").map((box) => box.ariaLabel);
  faults.push(...names.filter((name, nth) => !name || names.indexOf(name) < nth).map((name) => `a box has no name of its own: ${name}`));
  for (const chart of all(".chart")) {
    const shown = [...chart.querySelectorAll(":scope > svg")].filter((picture) => picture.checkVisibility());
    const bars = shown.flatMap((picture) => [...picture.querySelectorAll("rect[fill]")]);
    if (shown.length !== 1 || bars.length === 0 || !chart.querySelector("td")) faults.push("a chart lacks its bars or its table");
    if (bars.some((bar) => getComputedStyle(bar).fill.startsWith("rgb(0, 0,"))) faults.push("a bar has no colour");
  }

  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminances = new Map();
  const luminanceOf = (layers) => {
    if (!luminances.has(layers.join())) {
      for (const colour of layers) {
        canvas.fillStyle = colour;
        canvas.fillRect(0, 0, 1, 1);
      }
      const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
      const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((part) => linear(part / 255));
      luminances.set(layers.join(), 0.2126 * red + 0.7152 * green + 0.0722 * blue);
    }
    return luminances.get(layers.join());
  };
  const behind = (it) => (it.parentElement ? [...behind(it.parentElement), getComputedStyle(it).backgroundColor] : []);
  const hasText = (it) => [...it.childNodes].some((child) => child.nodeValue?.trim());
  for (const element of all("body :not(svg *, option, :disabled)").filter(hasText)) {
    const layers = behind(element);
    const both = [layers, [...layers, getComputedStyle(element).color]].map((it) => luminanceOf(it) + 0.05);
    const contrast = Math.max(...both) / Math.min(...both);
    if (contrast < 4.5) faults.push(`${element.localName}.${element.className} has a contrast of ${contrast.toFixed(1)}`);
  }
  return [...new Set(faults)];
};
