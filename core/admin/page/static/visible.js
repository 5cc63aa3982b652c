// Characters that draw nothing, or that reorder their neighbours, can make an event read as
// another. They are spelt out, and marked so that they differ from text that looks the same.

const hidden = /([\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]+)/u;

/** @type {Record<string, string>} */
const names = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** @param {string} character */
function spell(character) {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16).toUpperCase();
  return names[character] ?? (code < 0x80 ? `\\x${hex.padStart(2, "0")}` : `\\u{${hex}}`);
}

/**
 * @param {string} text
 * @returns {Node[]}
 */
export function visible(text) {
  return text.split(hidden).flatMap(/** @returns {Node[]} */ (part, i) => {
    if (i % 2 === 0) return part ? [new Text(part)] : [];
    const mark = document.createElement("span");
    mark.className = "escape";
    mark.textContent = Array.from(part, spell).join("");
    return part.includes("\n") ? [mark, document.createElement("br")] : [mark];
  });
}
