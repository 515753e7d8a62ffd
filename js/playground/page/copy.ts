import { byId } from "./dom.js";

const CONFIRM_MS = 1500;

/** Makes the button `id` copy a text, and say whether that worked. */
export function copyOnClick(id: string, text: () => string): void {
  const button = byId(id);
  const label = button.textContent;
  let timer: number | undefined;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = "Copied";
    } catch {
      button.textContent = "Select and copy it";
    }
    clearTimeout(timer);
    timer = setTimeout(() => button.replaceChildren(label), CONFIRM_MS);
  });
}
