// Added to the end of a probed test file, joined into one line: comments need lines of their own.
/* oxlint-disable no-unused-vars */

/**
 * The assertion `owner[name]`, made to fail if wrong values for argument `side` pass too.
 * @param {number} line
 * @param {number} side
 * @param {any} owner
 * @param {string} name
 */
function provegreenProbe(line, side, owner, name) {
  /** @type {(values: any[], salt: number) => boolean} */
  const holds = (values, salt) => {
    try {
      const wrong = provegreenWrong(values[side], salt);
      owner[name](...values.map((value, index) => (index === side ? wrong : value)));
      return !Object.is(wrong, values[side]);
    } catch {
      return false;
    }
  };
  return (/** @type {any[]} */ ...values) => {
    const result = owner[name](...values);
    if (holds(values, 0) && holds(values, 1)) throw new Error("MARKER" + ":" + line);
    return result;
  };
}

/**
 * A value that certainly differs, or else `value` itself.
 * @param {any} value
 * @param {number} salt
 * @returns {any}
 */
function provegreenWrong(value, salt) {
  if (value === null || value === undefined) return salt + 11;
  if (typeof value === "boolean") return !value;
  if (typeof value === "number") return Math.abs(value) * 2 + 11 + salt;
  if (typeof value === "bigint") return value * value + BigInt(11 + salt);
  if (typeof value === "string") return salt ? "q" + value : value + "q";
  const isList = Array.isArray(value);
  const isRecord = Object.getPrototypeOf(value) === Object.prototype && !value.asymmetricMatch;
  if (!isList && !isRecord) return value;
  const keys = Object.keys(value);
  if (keys.length === 0) return isList ? [salt + 11] : { q: salt + 11 };
  const wrong = isList ? [...value] : { ...value };
  for (const key of keys) wrong[key] = provegreenWrong(value[key], salt);
  return keys.every((key) => Object.is(wrong[key], value[key])) ? value : wrong;
}

function provegreenFail() {
  throw new Error("the end of the test");
}
