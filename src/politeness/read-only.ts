import { type HttpRequest, nameOf } from '../model/observation.ts';
import { labelOf, leavesOf, valueAt } from '../model/request-tree.ts';

const WRITING_METHOD = /^(?:PUT|PATCH|DELETE)$/i;

function holdsMutation(source: string, operationName: string | undefined): boolean {
  const code = source.replace(/"""[\s\S]*?"""|"(?:[^"\\]|\\.)*"|#.*/g, ' ');
  const mutations = [...code.matchAll(/(?:^|\})[\s,]*mutation\b\s*(\w*)\s*[({@]/g)].map(([, name]) => name);
  // A document may define several operations, of which the named one runs.
  const runsAQuery = operationName && /^\w+$/.test(operationName) && code.match(`\\bquery\\s+${operationName}\\b`);
  return mutations.length > 0 && !runsAQuery;
}

/** Why a request would change something on the site; undefined if it only reads, as far as can be seen. */
export function whyItWrites(request: HttpRequest): string | undefined {
  const stopped = `Dowser only reads, so it stopped ${nameOf(request)}`;
  if (WRITING_METHOD.test(request.method)) return `${stopped}.`;
  for (const { at, value } of leavesOf(request)) {
    if (typeof value !== 'string') continue;
    const label = labelOf(at);
    if (/^(?:_method|x-(?:http-)?method(?:-override)?)$/i.test(label) && WRITING_METHOD.test(value))
      return `${stopped}.`;
    if (!value.includes('mutation') && !value.endsWith('Mutation')) continue;
    const operation = valueAt(request, at.replace(/[^.]+$/, 'operationName'));
    // A persisted query has no text, and only its name can tell.
    const isMutation =
      label === 'operationName'
        ? value.endsWith('Mutation')
        : holdsMutation(value, typeof operation === 'string' ? operation : undefined);
    if (isMutation) return `${stopped}, a GraphQL mutation.`;
  }
  return undefined;
}
