// JSON whose numbers keep their digits. JavaScript would round 9007199254740993, and turn 1.0 into 1.

// Such a number passes through the built-in parser and writer as a string that starts with this unguessable mark.
const MARK = `exact-${crypto.getRandomValues(new Uint32Array(4)).join("-")}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

class ExactNumber {
  constructor(digits) {
    this.digits = digits;
  }

  toJSON() {
    return MARK + this.digits;
  }
}

export function parse(text) {
  const plain = JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token[0] === '"' || String(Number(token)) === token ? token : `"${MARK}${token}"`,
  );
  if (marked === text) return plain;
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(MARK) ? new ExactNumber(value.slice(MARK.length)) : value,
  );
}

export function stringify(value, indent) {
  return JSON.stringify(value, null, indent).replace(MARKED, "$1");
}

export function isContainer(value) {
  return typeof value === "object" && value !== null && !(value instanceof ExactNumber);
}

/** The JSON Pointer that these keys spell. */
export function pointerOf(keys) {
  return keys.map((key) => `/${`${key}`.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

export function keysOf(pointer) {
  return pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}
