/** A strategy does not work for this list; the message says why. */
export class Unworkable extends Error {
  override name = 'Unworkable';
}
