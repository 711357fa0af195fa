// Fits a small network by gradient descent, so that the right candidates of each page get the highest scores.

import { chancesOf, damped, inputsOf, type Model, type Unit } from '../src/model/network.ts';
import { mean, sum } from '../src/model/statistics.ts';

/** The candidates of one page. One more, with the score 0, stands for "none of these". */
export interface Contest {
  values: ArrayLike<number>[];
  /** How right each candidate is, from 0 to 1, and last how right "none" is. */
  gains: number[];
  weight: number;
  /** Its label is beyond doubt, so it counts for more each time that it is still got wrong. */
  isCertain?: boolean;
}

export interface Settings {
  /** Several networks are fitted from different starts, and their scores averaged. */
  networks: number;
  units: number;
  /** Passes over all the pages. */
  epochs: number;
  /** Pulls the weights towards 0. */
  decay: number;
  /** The share of the features that a page hides at each step, so that no few of them come to decide alone. */
  dropout: number;
}

const [BATCH, RATE] = [16, 0.004];
/** A candidate with less than this chance teaches nothing, and is looked at again only now and then. */
const [NEGLIGIBLE, LOOK_AGAIN] = [1e-3, 0.1];
/** A certain page is got wrong while its right candidates have less than this chance. Its insistence then grows by this factor. */
const [LEAST_SURE, INSISTENCE] = [0.7, 1.25];

interface Entry extends Omit<Contest, 'values'> {
  inputs: Float32Array[];
  chances: number[];
  /** What its weight is multiplied by, and its dropout divided by. */
  insistence: number;
}

export function randomFrom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Numbers that follow their gradient by the method called Adam. */
class Parameters {
  readonly values: Float64Array;
  readonly gradient: Float64Array;
  readonly #means: Float64Array;
  readonly #squares: Float64Array;
  readonly #decay: number;
  #steps = 0;

  constructor(length: number, decay: number, start: () => number) {
    this.values = Float64Array.from({ length }, start);
    this.gradient = new Float64Array(length);
    this.#means = new Float64Array(length);
    this.#squares = new Float64Array(length);
    this.#decay = decay;
  }

  step(rate: number): void {
    this.#steps++;
    const scale = (rate * Math.sqrt(1 - 0.99 ** this.#steps)) / (1 - 0.9 ** this.#steps);
    for (let at = 0; at < this.values.length; at++) {
      const slope = (this.gradient[at] as number) / BATCH + this.#decay * (this.values[at] as number);
      const usual = 0.9 * (this.#means[at] as number) + 0.1 * slope;
      const square = 0.99 * (this.#squares[at] as number) + 0.01 * slope * slope;
      this.#means[at] = usual;
      this.#squares[at] = square;
      (this.values[at] as number) -= (scale * usual) / (Math.sqrt(square) + 1e-8);
    }
    this.gradient.fill(0);
  }
}

class Learner {
  readonly #entries: Entry[];
  readonly #settings: Settings;
  readonly #random: () => number;
  readonly #features: number[];
  /** For each unit, the weights of its inputs. */
  readonly #inputs: Parameters[];
  readonly #weights: Parameters;
  /** Of each unit, and last of the score. */
  readonly #biases: Parameters;

  constructor(entries: Entry[], features: number, settings: Settings, seed: number) {
    const { units, decay } = settings;
    const small = (size: number) => () => (this.#random() * 2 - 1) * size;
    this.#entries = entries.map((entry) => ({ ...entry, chances: entry.inputs.map(() => 1) }));
    this.#settings = settings;
    this.#random = randomFrom(seed);
    this.#features = Array.from({ length: features }, (_, at) => at);
    this.#inputs = Array.from({ length: units }, () => new Parameters(features, decay, small(0.09)));
    this.#weights = new Parameters(units, decay, small(0.17));
    this.#biases = new Parameters(units + 1, 0, () => 0);
  }

  fit(): Pick<Model, 'bias' | 'units'> {
    const { epochs } = this.#settings;
    for (let epoch = 0; epoch < epochs; epoch++) {
      const turns = this.#entries.map((entry) => ({ entry, turn: this.#random() })).sort((a, b) => a.turn - b.turn);
      for (const [at, { entry }] of turns.entries()) {
        this.#learnFrom(entry);
        if (at % BATCH < BATCH - 1) continue;
        const rate = RATE * Math.min(1, 2 * (1 - (epoch + at / turns.length) / epochs));
        for (const parameters of [...this.#inputs, this.#weights, this.#biases]) parameters.step(rate);
      }
      if (epoch * 3 >= epochs) this.#insist();
    }
    const units = this.#inputs.map(
      ({ values }, at): Unit => ({
        weight: this.#weights.values[at] as number,
        bias: this.#biases.values[at] as number,
        inputs: [...values],
      }),
    );
    return { bias: this.#biases.values.at(-1) as number, units };
  }

  #insist(): void {
    for (const entry of this.#entries.filter(({ isCertain }) => isCertain)) {
      const scores = entry.inputs.map((inputs) => this.#scoreOf(this.#activationsOf(inputs, this.#features)));
      const right = chancesOf([...scores, 0]).filter((_, at) => entry.gains[at]);
      if (sum(right) < LEAST_SURE) entry.insistence *= INSISTENCE;
    }
  }

  #activationsOf(inputs: Float32Array, shown: number[]): number[] {
    const scale = inputs.length / (shown.length || 1);
    return this.#inputs.map(({ values }, unit) => {
      let all = 0;
      for (let at = 0; at < shown.length; at++)
        all += (inputs[shown[at] as number] as number) * (values[shown[at] as number] as number);
      return Math.max(0, all * scale + (this.#biases.values[unit] as number));
    });
  }

  #scoreOf(activations: number[]): number {
    const [weights, bias] = [this.#weights.values, this.#biases.values.at(-1) as number];
    return activations.reduce((score, one, unit) => score + one * (weights[unit] as number), bias);
  }

  /** The loss of a page is the negative logarithm of the gain that it can expect. */
  #learnFrom({ inputs, gains, chances, weight, insistence }: Entry): void {
    const shown = this.#features.filter(() => this.#random() >= this.#settings.dropout / insistence);
    const rivals = [...inputs.keys()].filter(
      (at) => gains[at] || (chances[at] as number) > NEGLIGIBLE || this.#random() < LOOK_AGAIN,
    );
    const activations = rivals.map((at) => this.#activationsOf(inputs[at] as Float32Array, shown));
    const now = chancesOf([...activations.map((some) => this.#scoreOf(some)), 0]);
    const gained = [...rivals, inputs.length].map((at, place) => (gains[at] as number) * (now[place] as number));
    const expected = sum(gained);
    for (const [place, at] of rivals.entries()) {
      const slope = (now[place] as number) - (gained[place] as number) / expected;
      chances[at] = Math.max(now[place] as number, (chances[at] as number) / 30);
      if (Math.abs(slope) > NEGLIGIBLE)
        this.#addGradient(
          slope * weight * insistence,
          inputs[at] as Float32Array,
          activations[place] as number[],
          shown,
        );
    }
  }

  #addGradient(slope: number, inputs: Float32Array, activations: number[], shown: number[]): void {
    (this.#biases.gradient[activations.length] as number) += slope;
    for (const [unit, { gradient }] of this.#inputs.entries()) {
      if (activations[unit] === 0) continue;
      const share = slope * (this.#weights.values[unit] as number);
      const scaled = (share * inputs.length) / shown.length;
      (this.#weights.gradient[unit] as number) += slope * (activations[unit] as number);
      (this.#biases.gradient[unit] as number) += share;
      for (const at of shown) (gradient[at] as number) += scaled * (inputs[at] as number);
    }
  }
}

const rounded = (value: number): number => Number(value.toFixed(3));

export function fit(features: string[], contests: Contest[], settings: Settings): Model {
  const all = contests.flatMap(({ values }) => values);
  const moments = features.map((_, at) => {
    const column = all.map((values) => damped(values[at] as number));
    const usual = mean(column);
    return { usual, spread: Math.sqrt(mean(column.map((one) => (one - usual) ** 2))) };
  });
  const scales = {
    means: moments.map(({ usual }) => rounded(usual)),
    spreads: moments.map(({ spread }) => rounded(spread) || 1),
  };
  const entries = contests.map(({ values, ...rest }) => ({
    ...rest,
    inputs: values.map((one) => inputsOf(scales, one)),
    chances: [],
    insistence: 1,
  }));
  const networks = Array.from({ length: settings.networks }, (_, at) =>
    new Learner(entries, features.length, settings, at + 1).fit(),
  );
  const units = networks
    .flatMap((network) => network.units)
    .map(({ weight, bias, inputs }) => ({
      weight: rounded(weight / networks.length),
      bias: rounded(bias),
      inputs: inputs.map(rounded),
    }));
  return {
    features,
    ...scales,
    bias: rounded(mean(networks.map(({ bias }) => bias))),
    units: units.filter(({ weight }) => weight !== 0),
  };
}

/** Dropout leaves a network less sure than it is right. This is the factor under which held-out answers are likeliest. */
export function sharpnessFor(heldOut: { scores: number[]; areRight: boolean[] }[]): number {
  const lossAt = (factor: number): number =>
    -sum(
      heldOut.map(({ scores, areRight }) => {
        const right = chancesOf(scores.map((score) => score * factor)).filter((_, at) => areRight[at]);
        return Math.log(sum(right) + Number.EPSILON);
      }),
    );
  const factors = Array.from({ length: 41 }, (_, at) => rounded(0.5 + at / 20));
  return factors.sort((a, b) => lossAt(a) - lossAt(b))[0] as number;
}

/** Weights as JSON, with a line for each unit. */
export const asFile = (weights: object): string =>
  `${JSON.stringify(weights).replace(/(?="means"|"spreads"|\{"weight")/g, '\n')}\n`;
