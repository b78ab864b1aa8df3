// Size and colours: as the reader last chose, unless the link says otherwise.
import { options } from "./options.js";
import { load, store } from "./storage.js";

const [MIN_SIZE, MAX_SIZE, STEP] = [0.5, 4, 1.2];
const root = document.documentElement;
const menu = document.getElementById("theme");
const light = matchMedia("(prefers-color-scheme: light)");
const contrast = matchMedia("(prefers-contrast: more)");
const overlay = options.has("transparent");
const chosen = { size: 1, theme: "auto", ...(overlay ? {} : load("localStorage", "appearance")) };

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

function apply() {
  chosen.size = clamp(chosen.size, MIN_SIZE, MAX_SIZE);
  menu.value = chosen.theme;
  menu.value ||= "auto";
  const automatic = contrast.matches ? "contrast" : light.matches ? "light" : "dark";
  root.dataset.theme = menu.value === "auto" ? automatic : menu.value;
  root.style.setProperty("--size", chosen.size);
}

function choose(change) {
  Object.assign(chosen, change);
  apply();
  store("localStorage", "appearance", chosen);
}

export function setUpAppearance() {
  chosen.size = Number(options.get("size")) / 100 || chosen.size;
  chosen.theme = options.get("theme") ?? chosen.theme;
  root.classList.toggle("transparent", overlay);
  root.style.setProperty("--lines", clamp(parseInt(options.get("lines")) || 2, 1, 10));
  document.getElementById("smaller").onclick = () => choose({ size: chosen.size / STEP });
  document.getElementById("larger").onclick = () => choose({ size: chosen.size * STEP });
  menu.onchange = () => choose({ theme: menu.value });
  light.onchange = contrast.onchange = apply;
  apply();
}
