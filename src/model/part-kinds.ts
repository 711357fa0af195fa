/** How a list may come in parts. `filters` are what a person chooses, such as a year; the others only page one list. */
export const PART_KINDS = ['letters', 'ranges', 'groups', 'filters'] as const;
export type PartKind = (typeof PART_KINDS)[number];
