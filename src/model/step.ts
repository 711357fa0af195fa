/** Something that the user has the browser do before the list appears. A target is CSS, `xpath:…` or a label. */
export type Step =
  | { fill: string; value: string }
  | { select: string; value: string }
  | { click: string }
  | { press: string }
  /** Opens another address, as after signing in on a page of its own. */
  | { goto: string }
  /** For a target to appear, or for a number of seconds. */
  | { wait: string | number };

export function addressesIn(steps: Step[] = []): string[] {
  return steps.flatMap((step) => ('goto' in step ? step.goto : []));
}
