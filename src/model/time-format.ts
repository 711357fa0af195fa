// Writes a moment as a request spelt it. The format has the codes of strftime.

/** What the clocks of a zone show at a moment, as if that were a time in UTC. */
export function wallTime(time: number, timeZone: string | undefined): number {
  if (timeZone === undefined) return time;
  const shown = new Date(time).toLocaleString('sv-SE', { timeZone });
  return Date.parse(`${shown.replace(' ', 'T')}Z`) + (((time % 1000) + 1000) % 1000);
}

export function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const named = (date: Date, options: Intl.DateTimeFormatOptions): string =>
  date.toLocaleString('en-US', { ...options, timeZone: 'UTC' });

const CODES: Record<string, (date: Date) => number | string> = {
  Y: (date) => `${date.getUTCFullYear()}`,
  m: (date) => date.getUTCMonth() + 1,
  d: (date) => date.getUTCDate(),
  H: (date) => date.getUTCHours(),
  I: (date) => date.getUTCHours() % 12 || 12,
  M: (date) => date.getUTCMinutes(),
  S: (date) => date.getUTCSeconds(),
  L: (date) => date.toISOString().slice(20, 23),
  p: (date) => (date.getUTCHours() < 12 ? 'AM' : 'PM'),
  a: (date) => named(date, { weekday: 'short' }),
  b: (date) => named(date, { month: 'short' }),
  B: (date) => named(date, { month: 'long' }),
  '%': () => '%',
};

/** `%s` and `%Q` count seconds and milliseconds since 1970. `%(N)` moves what follows it N seconds on. */
export function formatTime(format: string, time: number, zone?: string): string {
  let moment = time;
  return format.replace(/%(?:\((-?\d+)\)|(-?)(.))/g, (whole, shift: string | undefined, bare: string, code: string) => {
    if (shift !== undefined) {
      moment = time + Number(shift) * 1000;
      return '';
    }
    if (code === 's' || code === 'Q') return `${Math.floor(code === 's' ? moment / 1000 : moment)}`;
    const value = CODES[code]?.(new Date(wallTime(moment, zone))) ?? whole;
    return typeof value === 'number' ? `${value}`.padStart(bare ? 1 : 2, '0') : value;
  });
}
