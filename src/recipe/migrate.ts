// Brings a recipe that a release has stored, in a file or a state, into today's form.

import * as z from 'zod';
import { isObject } from '../model/json.ts';
import { namesIn } from '../model/patterns.ts';
import { type AnyRecipe, FORMAT_VERSION, shapeSchema, type Template } from './schema.ts';

const releasedTemplate = z.looseObject({
  varies: z.array(z.string()),
  bind: z.record(z.string(), z.string()).default({}),
  credentials: z.looseObject({}).optional(),
});

/** Up to 0.2.0, a template had a format of its own. Anything else is given back as it is. */
export function migratedTemplate(stored: unknown): Template {
  const { data } = releasedTemplate.safeParse(stored);
  if (!data) return stored as Template;
  const {
    varies,
    bind,
    looksUp,
    credentials,
    fields,
    echo,
    plain,
    readsPage,
    links,
    menu,
    selection,
    prints,
    ...list
  } = data;
  const inputs: NonNullable<Template['inputs']> = Object.fromEntries(varies.map((at) => [at, [`page.${at}`]]));
  for (const [at, as] of Object.entries(bind))
    for (const name of namesIn(as).filter((one) => one in inputs || one.startsWith('$.')))
      inputs[name] = [...(inputs[name] ?? []), as === `{${name}}` ? at : { at, as }];
  const template = {
    version: FORMAT_VERSION,
    ...list,
    one: true,
    inputs,
    credentials: looksUp ? { ...credentials, perInput: true } : credentials,
    child: { fields, echo, plain, readsPage, links, menu, selection, prints },
  };
  return JSON.parse(JSON.stringify(template));
}

function withTemplatesMigrated(holder: unknown): unknown {
  if (!isObject(holder)) return holder;
  const { templates, details } = holder;
  return {
    ...holder,
    ...(Array.isArray(templates) && { templates: templates.map(migratedTemplate) }),
    ...(details !== undefined && { details: withTemplatesMigrated(details) }),
  };
}

/** A recipe may have `types`, `keep` and `explode` under `records`. They belong to its shape. */
function withShapeApart<T extends AnyRecipe>(recipe: T): T {
  const { types, keep, explode, ...records } = recipe.records ?? {};
  if (!(types ?? keep ?? explode)) return recipe;
  const shape = { ...shapeSchema.omit({ columns: true }).parse(recipe.records), ...recipe.shape };
  // A template's checksum was of those too. With none, it is held to its own settings.
  const templates =
    'crawl' in recipe &&
    recipe.templates?.map(({ child: { selection, ...child }, ...template }) => ({ ...template, child }));
  return {
    ...recipe,
    ...(templates && { templates }),
    records: Object.keys(records).length > 0 ? records : undefined,
    shape,
  };
}

/** `check` is for a recipe that a person may have edited. */
export function migrated<T extends AnyRecipe>(stored: unknown, check = (data: unknown): T => data as T): T {
  return withShapeApart(check(withTemplatesMigrated(stored)));
}
