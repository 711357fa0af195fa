import { hash } from 'node:crypto';
import type { Selection } from '../../extract/spec.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import { migratedTemplate } from '../../recipe/migrate.ts';
import type { Template } from '../../recipe/schema.ts';
import type { Ledger } from '../../state/ledger.ts';

/** What is known of a site's item pages: a template for each kind, and the user's selectors, which healing may rewrite. */
export interface ItemKnowledge {
  templates: Template[];
  selection?: Selection;
  /** Why the selectors could not be healed. */
  notHealed?: string;
}

/** Where that is kept, for later runs and for other workers. A template is known by its example page. */
export type TemplateStore = Pick<Ledger, 'notes' | 'note'>;

const TEMPLATES = 'templates';
const SELECTION = 'selection';

/** A store that is this process's own. */
export function ownTemplateStore(templates: Template[], onChange: () => Promise<void>): TemplateStore {
  const groups = new Map([
    [TEMPLATES, new Map(templates.map((template) => [template.page, JSON.stringify(template)]))],
  ]);
  return {
    notes: async (group) => groups.get(group) ?? new Map(),
    async note(group, name, text) {
      const held = groups.get(group) ?? new Map();
      groups.set(group, held);
      if (text === undefined) held.delete(name);
      else held.set(name, text);
      await onChange();
    },
  };
}

export function putTemplate(store: TemplateStore, page: string, template: Template | undefined): Promise<void> {
  return store.note(TEMPLATES, page, template && JSON.stringify(template));
}

export function putSelection(store: TemplateStore, selection: Selection): Promise<void> {
  return store.note(SELECTION, 'healed', JSON.stringify(selection));
}

export function putNotHealed(store: TemplateStore, reason: string): Promise<void> {
  return store.note(SELECTION, 'not healed', reason);
}

/** The mark that a template bears of the selectors that it was learned with. */
export function selectionPrintOf(selection: Selection = {}): string | undefined {
  // The order of the fields is that of the columns, so it counts.
  const settings = Object.entries(selection).filter(([, value]) => value !== undefined);
  return settings.length > 0
    ? hash('sha1', JSON.stringify(settings.sort(([a], [b]) => (a < b ? -1 : 1))), 'hex').slice(0, 8)
    : undefined;
}

/** Whether a template gives the records that the recipe asks for. One that bears no mark must show it by its own settings. */
function serves(template: Template, selection: Selection = {}): boolean {
  if (template.child.selection !== undefined) return template.child.selection === selectionPrintOf(selection);
  const { path: _, ...chosen } = selection;
  const own: Record<string, unknown> = template.records;
  const isSamePath = selection.path === undefined || template.records.path === new Choice(undefined, selection).path;
  return (
    isSamePath && Object.entries(chosen).every(([name, value]) => JSON.stringify(own[name]) === JSON.stringify(value))
  );
}

/** The templates that still serve, since an edit to the selectors, or healing them, outdates the others. */
export async function knowledgeIn(store: TemplateStore, given?: Selection): Promise<ItemKnowledge> {
  const notes = await store.notes(SELECTION);
  const healed = notes.get('healed');
  const selection: Selection | undefined = healed ? JSON.parse(healed) : given;
  const templates = [...(await store.notes(TEMPLATES))].sort().map(([, text]) => migratedTemplate(JSON.parse(text)));
  const notHealed = healed ? undefined : notes.get('not healed');
  return { selection, notHealed, templates: templates.filter((template) => serves(template, selection)) };
}

/** Puts a recipe's templates in a ledger, unless it has had them, and may since have healed them. Gives whether it had not. */
export async function shareTemplates(ledger: Ledger, templates: Template[] = []): Promise<boolean> {
  if ((await ledger.count('seeded', 0)) > 0) return false;
  for (const template of templates) await putTemplate(ledger, template.page, template);
  await ledger.count('seeded', 1);
  return true;
}
