// Fits small trees, one after another, so that the right candidates of each page get the highest scores.

import { scoreOf, type Tree } from '../src/model/trees.ts';

/** The candidates of one page. One more, with the score 0, stands for "none of these". */
export interface Contest {
  values: ArrayLike<number>[];
  /** How right each candidate is, from 0 to 1, and last how right "none" is. */
  gains: number[];
  weight: number;
}

export interface Settings {
  trees: number;
  depth: number;
  rate: number;
  /** Pulls the leaves towards 0. */
  shrinkage: number;
  /** The share of the features and of the pages that each tree may use. */
  featureShare: number;
  pageShare: number;
  /** For each feature: 1 if more of it can only help, -1 if it can only hurt. */
  directions: number[];
}

const BINS = 32;
/** Candidates that pull less than this are left out of a round. */
const NEGLIGIBLE = 3e-4;

function randomFrom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Thresholds between the values of one feature, at even shares of the right candidates and of some others. */
function thresholdsOf(values: number[]): number[] {
  const sorted = values.sort((a, b) => a - b);
  const distinct = [...new Set(sorted)];
  const atShare = (_: unknown, bin: number): number => sorted[Math.floor(((bin + 1) * sorted.length) / BINS)] as number;
  const tops = distinct.length < BINS ? distinct : [...new Set(Array.from({ length: BINS - 1 }, atShare))];
  const cuts = tops.flatMap((top) => {
    const below = distinct[distinct.indexOf(top) - 1];
    return below === undefined ? [] : Number(((below + top) / 2).toPrecision(3));
  });
  return [...new Set(cuts)];
}

class Booster {
  readonly #contests: Contest[];
  readonly #odds: number[] = [];
  readonly #values: ArrayLike<number>[];
  readonly #settings: Settings;
  readonly #thresholds: number[][];
  /** By feature, each candidate's bin. */
  readonly #bins: Uint8Array[];
  readonly #scores: Float64Array;
  readonly #slopes: Float64Array;
  readonly #curves: Float64Array;
  readonly #random = randomFrom(1);

  constructor(contests: Contest[], settings: Settings) {
    const all = contests.flatMap(({ values }) => values);
    const typical = contests.flatMap(({ values, gains }) => values.filter((_, at) => gains[at] || at % 60 === 1));
    this.#contests = contests;
    this.#values = all;
    this.#settings = settings;
    this.#thresholds = settings.directions.map((_, feature) =>
      thresholdsOf(typical.map((one) => one[feature] as number)),
    );
    this.#bins = this.#thresholds.map(() => new Uint8Array(all.length));
    for (const [at, one] of all.entries())
      this.#thresholds.forEach((cuts, feature) => {
        let bin = 0;
        while (bin < cuts.length && (one[feature] as number) >= (cuts[bin] as number)) bin++;
        (this.#bins[feature] as Uint8Array)[at] = bin;
      });
    this.#scores = new Float64Array(all.length);
    this.#slopes = new Float64Array(all.length);
    this.#curves = new Float64Array(all.length);
  }

  nextTree(): Tree {
    const { depth, featureShare, directions } = this.#settings;
    const features = [...directions.keys()].filter(() => this.#random() < featureShare);
    const tree = this.#grow(this.#active(), features, depth, -Infinity, Infinity);
    const model = { features: [], trees: [tree] };
    for (let at = 0; at < this.#values.length; at++)
      (this.#scores[at] as number) += scoreOf(model, this.#values[at] as ArrayLike<number>);
    return tree;
  }

  /** The loss of a page is the negative logarithm of the gain that it can expect. */
  #active(): number[] {
    const active: number[] = [];
    let start = 0;
    for (const contest of this.#contests) {
      if (this.#random() < this.#settings.pageShare) this.#weigh(contest, start, active);
      start += contest.values.length;
    }
    return active;
  }

  #weigh({ values: { length }, gains, weight }: Contest, start: number, active: number[]): void {
    const odds = this.#odds;
    let [all, gained] = [1, gains[length] as number];
    for (let at = 0; at < length; at++) {
      odds[at] = Math.exp(this.#scores[start + at] as number);
      all += odds[at] as number;
      gained += (odds[at] as number) * (gains[at] as number);
    }
    for (let at = 0; at < length; at++) {
      const chance = (odds[at] as number) / all;
      const slope = ((odds[at] as number) * (gains[at] as number)) / gained - chance;
      if (Math.abs(slope) < NEGLIGIBLE) continue;
      this.#slopes[start + at] = slope * weight;
      this.#curves[start + at] = Math.max(chance * (1 - chance), Math.abs(slope) / 4) * weight;
      active.push(start + at);
    }
  }

  #grow(members: number[], features: number[], depth: number, low: number, high: number): Tree {
    const { shrinkage, rate, directions } = this.#settings;
    const leafOf = (slope: number, curve: number): number => Math.min(high, Math.max(low, slope / (curve + shrinkage)));
    const gainOf = (slope: number, curve: number): number => {
      const value = leafOf(slope, curve);
      return 2 * slope * value - (curve + shrinkage) * value * value;
    };
    const slope = members.reduce((sum, at) => sum + (this.#slopes[at] as number), 0);
    const curve = members.reduce((sum, at) => sum + (this.#curves[at] as number), 0);
    const value = Number((leafOf(slope, curve) * rate).toFixed(3));
    let best = { gain: gainOf(slope, curve) + 0.05, feature: -1, bin: 0, middle: 0 };
    for (const feature of depth > 0 ? features : []) {
      const [slopes, curves] = this.#histograms(members, feature);
      const cuts = this.#thresholds[feature]?.length ?? 0;
      let [leftSlope, leftCurve] = [0, 0];
      for (let bin = 0; bin < cuts; bin++) {
        leftSlope += slopes[bin] as number;
        leftCurve += curves[bin] as number;
        const [left, right] = [leafOf(leftSlope, leftCurve), leafOf(slope - leftSlope, curve - leftCurve)];
        const gain = gainOf(leftSlope, leftCurve) + gainOf(slope - leftSlope, curve - leftCurve);
        if (
          gain > best.gain &&
          (right - left) * (directions[feature] as number) >= 0 &&
          Math.min(leftCurve, curve - leftCurve) > 0.1
        )
          best = { gain, feature, bin, middle: (left + right) / 2 };
      }
    }
    const { feature, bin, middle } = best;
    if (feature < 0) return value;
    const [bins, direction] = [this.#bins[feature] as Uint8Array, directions[feature] as number];
    const side = (sign: number): Tree =>
      this.#grow(
        members.filter((at) => ((bins[at] as number) > bin ? 1 : -1) === sign),
        features,
        depth - 1,
        sign * direction > 0 ? middle : low,
        sign * direction < 0 ? middle : high,
      );
    return [feature, this.#thresholds[feature]?.[bin] as number, value, side(-1), side(1)];
  }

  #histograms(members: number[], feature: number): [slopes: Float64Array, curves: Float64Array] {
    const [bins, slopes, curves] = [this.#bins[feature] as Uint8Array, new Float64Array(BINS), new Float64Array(BINS)];
    for (const at of members) {
      (slopes[bins[at] as number] as number) += this.#slopes[at] as number;
      (curves[bins[at] as number] as number) += this.#curves[at] as number;
    }
    return [slopes, curves];
  }
}

export function fit(contests: Contest[], settings: Settings): Tree[] {
  const booster = new Booster(contests, settings);
  return Array.from({ length: settings.trees }, () => booster.nextTree());
}
