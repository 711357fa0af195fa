/** A rung of the ladder does not hold; the message says why. */
export class StepDown extends Error {
  override name = 'StepDown';
}
