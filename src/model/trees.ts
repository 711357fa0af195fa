// A score from small decision trees, which train/ fits to labelled pages.

/** A leaf's value, or a split: values below the threshold go left. `value` is the mean of the leaves below. */
export type Tree = number | [feature: number, threshold: number, value: number, left: Tree, right: Tree];

export interface Model {
  features: string[];
  trees: Tree[];
}

/** Named functions of a candidate. */
export type Features<T> = Record<string, (candidate: T) => number | boolean>;

const meanOf = (tree: Tree): number => (typeof tree === 'number' ? tree : tree[2]);

const inOrder = new WeakMap<string[], (((candidate: never) => number | boolean) | undefined)[]>();

/** The values that a model was fitted to, in its order. */
export function valuesOf<T>(names: string[], features: Features<T>, candidate: T): number[] {
  const functions = inOrder.get(names) ?? names.map((name) => features[name]);
  inOrder.set(names, functions);
  return functions.map((feature) => Math.fround(Number(feature?.(candidate as never)) || 0));
}

export function scoreOf({ trees }: Model, values: ArrayLike<number>): number {
  let score = 0;
  for (let tree of trees) {
    while (typeof tree !== 'number') tree = (values[tree[0]] as number) < tree[1] ? tree[3] : tree[4];
    score += tree;
  }
  return score;
}

/** What each feature adds to a score. */
export function sharesOf({ features, trees }: Model, values: number[]): Map<string, number> {
  const shares = new Map<string, number>();
  for (let tree of trees)
    while (typeof tree !== 'number') {
      const name = features[tree[0]] as string;
      const next: Tree = (values[tree[0]] as number) < tree[1] ? tree[3] : tree[4];
      shares.set(name, (shares.get(name) ?? 0) + meanOf(next) - tree[2]);
      tree = next;
    }
  return shares;
}

/** The chances of rivals with these scores, which add up to 1. */
export function chancesOf(scores: number[]): number[] {
  const highest = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - highest));
  const sum = odds.reduce((all, one) => all + one, 0);
  return odds.map((one) => one / sum);
}

/** The features that count most, for a log. */
export function strongest(shares: Map<string, number>): string {
  const largest = [...shares].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, 5);
  return largest.map(([name, share]) => `${name} ${share < 0 ? '' : '+'}${share.toFixed(1)}`).join(', ');
}
