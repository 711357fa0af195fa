// Loaded with --import, it sets the process's calendar on by DAYS_LATER days.

const shift = Number(process.env.DAYS_LATER ?? 0) * 86_400_000;
const now = Date.now;

globalThis.Date = new Proxy(Date, {
  construct: (real, given) => new real(...(given.length > 0 ? given : [now() + shift])),
  get: (real, name) => (name === 'now' ? () => now() + shift : real[name]),
});
