// All that a person can do in a session.

import * as z from 'zod';
import { ACCEPTABLE } from '../model/evidence.ts';

const text = z.string().max(4000);
const index = z.int().min(0);
const point = z.strictObject({ x: z.number(), y: z.number() });
/** A part of the page, as the picture of that number showed it. */
const part = { picture: index, part: text };
const action = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

const columnEdit = z.strictObject({
  id: text,
  name: text.optional(),
  type: text.optional(),
  filter: text.optional(),
  isWritten: z.boolean().optional(),
  isDownloaded: z.boolean().optional(),
  move: z.literal([-1, 1]).optional(),
});

export const actionSchema = z.discriminatedUnion('type', [
  action('open', { source: text }),
  action('undo', {}),
  action('revisit', { draft: index }),
  action('read', {}),
  action('scroll', { at: point, by: point }),
  action('use', { ...part, value: text.optional(), pressesEnter: z.boolean().optional() }),
  action('remove-step', { step: index }),
  action('choose-list', { list: index }),
  action('point-row', part),
  action('point-pager', part),
  /** `column` is one that is to have this value from now on. */
  action('point-value', { ...part, isFile: z.boolean().optional(), column: text.optional() }),
  /** `table` is a child table's name. */
  action('edit-column', { table: text.optional(), edit: columnEdit }),
  action('split-column', { table: text.optional(), column: text, row: index, text }),
  action('open-record', { row: index.optional() }),
  action('remove-table', { name: text }),
  action('set', {
    accept: z.enum(ACCEPTABLE).optional(),
    one: z.literal(true).optional(),
    allParts: z.literal(true).optional(),
    details: z.literal(true).optional(),
  }),
  action('run', { file: text, replaces: z.boolean().optional() }),
  action('stop', {}),
  action('save', { file: text }),
]);

export type Action = z.infer<typeof actionSchema>;
export type ActionOf<Type extends Action['type']> = Extract<Action, { type: Type }>;
