// The page follows the system's theme until the other one is chosen.

const key = "millrace.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export const otherTheme = () => ((localStorage.getItem(key) ?? systemTheme()) === "dark" ? "light" : "dark");

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(key) ?? "";
}

export function switchTheme() {
  if (otherTheme() === systemTheme()) localStorage.removeItem(key);
  else localStorage.setItem(key, otherTheme());
  applyTheme();
}
