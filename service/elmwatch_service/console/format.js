// Numbers and times as people read them. Times are seconds since 1970, shown in the browser's zone.

const numbers = (options) => new Intl.NumberFormat("en", options).format;
export const count = numbers({ maximumFractionDigits: 0 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = numbers({ style: "percent", maximumFractionDigits: 2 });
export const score = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const significant = numbers({ maximumSignificantDigits: 3 });

export const measure = (value) => (Math.abs(value) >= 100 ? count(value) : significant(value));
// In significant digits, so that a few drops never read as 0%.
export const droppedShare = ({ dropped, offered }) =>
  `${significant(offered && (100 * dropped) / offered)}%`;
export const plural = (number, one, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;
export const sentence = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** `value` in the largest of the `[size, name]` units that it fills. */
function inUnits(value, units, format) {
  const [size, name] = units.findLast(([size]) => value >= size) ?? units[0];
  return `${format(value / size)} ${name}`;
}

export const bytes = (value) =>
  inUnits(
    value,
    ["B", "KiB", "MiB", "GiB", "TiB"].map((name, power) => [1024 ** power, name]),
    measure,
  );

export const duration = (seconds) =>
  inUnits(
    seconds,
    [
      [1e-3, "ms"],
      [1, "s"],
      [60, "min"],
      [3600, "h"],
      [86400, "d"],
    ],
    (value) => (value < 10 ? Number(value.toFixed(1)) : count(value)),
  );

export const now = () => Date.now() / 1000;

// Swedish writes dates the ISO way, which no reader takes for another day.
export const date = (time) => new Date(time * 1000).toLocaleDateString("sv");
export const clock = (time) => new Date(time * 1000).toLocaleTimeString("sv");
export const moment = (time) => `${date(time)} ${clock(time)}`;

export function endpoint(address, port) {
  if (!port) return address;
  return address.includes(":") ? `[${address}]:${port}` : `${address}:${port}`;
}
