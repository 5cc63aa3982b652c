// The token lasts as long as the tab, and is never left in the address bar.

const key = "millrace.token";

export const token = () => sessionStorage.getItem(key) ?? "";

export const forgetToken = () => sessionStorage.removeItem(key);

/** @param {string} typed a token, or the whole link that holds one */
export function keepToken(typed) {
  const bare = new URLSearchParams(/#(\S*)/.exec(typed)?.[1]).get("token") ?? typed.trim();
  // No header can carry other characters, so fetch would fail before the agent could refuse them.
  sessionStorage.setItem(key, bare.replace(/[^ -~]/g, "?"));
}

/** Takes the token from the address, and reports whether there was one. */
export function takeTokenFromAddress() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (!fragment.has("token")) return false;
  keepToken(location.hash);
  fragment.delete("token");
  history.replaceState(null, "", fragment.size > 0 ? `#${fragment}` : location.pathname);
  return true;
}
