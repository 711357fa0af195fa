export const sum = (values: number[]): number => values.reduce((all, one) => all + one, 0);
export const mean = (values: number[]): number => sum(values) / (values.length || 1);
export const median = (values: number[]): number => new Float64Array(values).sort()[values.length >> 1] ?? 0;
export const most = (values: number[]): number => values.reduce((all, one) => Math.max(all, one), 0);
export const least = (values: number[]): number => values.reduce((all, one) => Math.min(all, one), values[0] ?? 0);
export const distinctShare = (values: unknown[]): number => new Set(values).size / (values.length || 1);

/** The share of the values that equal the commonest. */
export function agreement(values: unknown[]): number {
  const counts = new Map<unknown, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return most([...counts.values()]) / (values.length || 1);
}
