/** Where a run tells what it is doing. A winston logger and `console` both fit. */
export interface Log {
  debug(message: string): unknown;
  info(message: string): unknown;
  warn(message: string): unknown;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function seconds(milliseconds: number): string {
  return `${Number((milliseconds / 1000).toFixed(1))} s`;
}

/** A clause with its capital and its full stop. An address or a file's name stays as it is. */
export function sentence(text: string): string {
  return text.replace(/^(?!\S*[./]\w)./, (first) => first.toUpperCase()) + (/[.!?]$/.test(text) ? '' : '.');
}
