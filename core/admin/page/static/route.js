// The view and the chosen component are in the address, so that links and Back work.

/** @typedef {{view: string, path: string}} Route */

/** @returns {Route} */
export function currentRoute() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  return { view: fragment.get("view") ?? "flow", path: fragment.get("path") ?? "" };
}

/**
 * @param {string} view
 * @param {string} [path]
 */
export const link = (view, path) => `#${new URLSearchParams(path ? { view, path } : { view })}`;
