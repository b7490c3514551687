// Saving figures, marking tables that are wider than the screen, and printing.
for (const button of document.querySelectorAll(".save")) {
  button.onclick = () => {
    const link = { href: button.previousElementSibling.src, download: button.dataset.name };
    Object.assign(document.createElement("a"), link).click();
  };
}

const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    requestAnimationFrame(() => target.previousElementSibling.hidden = target.scrollWidth <= target.clientWidth + 1);
  }
});
document.querySelectorAll(".scroll").forEach((box) => widths.observe(box));

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open])")];
  openedForPrint.forEach((part) => part.open = true);
});
addEventListener("afterprint", () => openedForPrint.forEach((part) => part.open = false));
