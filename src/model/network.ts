// A score from a small neural network with one hidden layer, which train/ fits to labelled pages.

import type { Answered, HttpResponse } from './observation.ts';
import { getRequest } from './observation.ts';
import { remembered } from './remembered.ts';
import { sum } from './statistics.ts';

/** It adds `weight` times the weighted sum of its inputs to the score, where that sum is above 0. */
export interface Unit {
  weight: number;
  bias: number;
  inputs: number[];
}

export interface Model {
  features: string[];
  /** Of each feature's damped values. */
  means: number[];
  spreads: number[];
  bias: number;
  units: Unit[];
  /** What rivals' scores are multiplied by, so that their chances hold on sites that were not fitted to. */
  sharpness?: number;
}

/** Named functions of a candidate. */
export type Features<T> = Record<string, (candidate: T) => number | boolean>;

/** A page that is larger than any that was fitted to counts as the largest of those, at this many spreads. */
const FURTHEST = 4;

const inOrder = new WeakMap<string[], (((candidate: never) => number | boolean) | undefined)[]>();

/** The values that a model was fitted to, in its order. */
export function valuesOf<T>(names: string[], features: Features<T>, candidate: T): number[] {
  const functions = inOrder.get(names) ?? names.map((name) => features[name]);
  inOrder.set(names, functions);
  return functions.map((feature) => Math.fround(Number(feature?.(candidate as never)) || 0));
}

/** Counts range from none to thousands, so it is their logarithm that is weighed. */
export const damped = (value: number): number => Math.sign(value) * Math.log1p(Math.min(Math.abs(value), 1e4));

export function inputsOf(
  { means, spreads }: Pick<Model, 'means' | 'spreads'>,
  values: ArrayLike<number>,
): Float32Array {
  const inputs = new Float32Array(means.length);
  for (let at = 0; at < inputs.length; at++) {
    const distance = (damped(values[at] as number) - (means[at] as number)) / (spreads[at] as number);
    inputs[at] = Math.max(-FURTHEST, Math.min(FURTHEST, distance));
  }
  return inputs;
}

const weightsOf = remembered(
  ({ units }: Model): Float32Array => new Float32Array(units.flatMap(({ inputs }) => inputs)),
);

function activationsOf(model: Model, inputs: Float32Array): number[] {
  const weights = weightsOf(model);
  const { length } = inputs;
  return model.units.map(({ bias }, unit) => {
    let all = bias;
    for (let at = 0, of = unit * length; at < length; at++, of++)
      all += (inputs[at] as number) * (weights[of] as number);
    return Math.max(0, all);
  });
}

export function scoreOf(model: Model, values: ArrayLike<number>): number {
  const activations = activationsOf(model, inputsOf(model, values));
  return model.units.reduce((score, { weight }, at) => score + weight * (activations[at] as number), model.bias);
}

/** What each feature adds to a score, by how far it is from the usual. */
export function sharesOf(model: Model, values: number[]): Map<string, number> {
  const inputs = inputsOf(model, values);
  const activations = activationsOf(model, inputs);
  const active = model.units.filter((_, at) => activations[at]);
  const slopeOf = (at: number): number => sum(active.map((unit) => unit.weight * (unit.inputs[at] as number)));
  return new Map(model.features.map((name, at) => [name, slopeOf(at) * (inputs[at] as number)]));
}

/** The chances of rivals with these scores, which add up to 1. */
export function chancesOf(scores: number[]): number[] {
  const highest = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - highest));
  const all = sum(odds);
  return odds.map((one) => one / all);
}

/** The features that count most, for a log. */
export function strongest(shares: Map<string, number>): string {
  const largest = [...shares].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, 5);
  return largest.map(([name, share]) => `${name} ${share < 0 ? '' : '+'}${share.toFixed(1)}`).join(', ');
}

export const documentOf = (response: HttpResponse, url = response.url): Answered => ({
  request: getRequest(url),
  response,
  kind: 'document',
  action: 0,
  background: false,
});
