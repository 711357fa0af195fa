// Reads the data in a script from its syntax tree. Nothing is ever run.
import type { AnyNode, BlockStatement, CallExpression, Literal, NewExpression } from 'acorn';
import { asText, isObject, isScalar, type Json, numberFrom, objectFrom, tryParseJson } from '../../model/json.ts';
import { onDemand } from '../../model/on-demand.ts';
import { mapMembers, orNothing, Unfolder } from './tree.ts';

const acorn = onDemand<typeof import('acorn')>('acorn');

type Variables = Map<string, Json>;

const MAX_SCRIPT = 20_000_000;
const SVELTEKIT_DEFER = /^__sveltekit\w*\.defer$/;
export const SVELTEKIT_RESOLVE = /^__sveltekit\w*\.resolve$/;
/** Stands for a promise that SvelteKit settles in a later script. */
export const DEFERRED = '__sveltekit_deferred';
const GLOBAL = /^(?:window|self|globalThis)\./;

/** `a.b['c']` as `a.b.c`; undefined for anything that is no plain name. */
function nameOf(node: AnyNode): string | undefined {
  if (node.type === 'Identifier') return node.name;
  if (node.type === 'LogicalExpression' || node.type === 'AssignmentExpression') return nameOf(node.left);
  if (node.type !== 'MemberExpression') return undefined;
  const key = node.computed ? node.property.type === 'Literal' && `${node.property.value}` : nameOf(node.property);
  const owner = nameOf(node.object);
  return key && owner ? `${owner}.${key}`.replace(GLOBAL, '') : undefined;
}

function literal({ value, raw = '', bigint }: Literal): Json {
  if (bigint) return numberFrom(bigint) ?? null;
  if (typeof value === 'number') return (/e/i.test(raw) ? undefined : numberFrom(raw)) ?? value;
  return typeof value === 'string' || typeof value === 'boolean' ? value : null;
}

const FUNCTIONS: Record<string, (args: Json[]) => Json | undefined> = {
  'JSON.parse': ([text]) => tryParseJson(asText(text ?? null)),
  decodeURIComponent: ([text]) => orNothing(() => decodeURIComponent(asText(text ?? ''))),
  atob: ([text]) => Buffer.from(asText(text ?? ''), 'base64').toString(),
  BigInt: ([digits]) => numberFrom(asText(digits ?? '')),
  Date: ([time]) => (typeof time === 'number' ? new Date(time).toJSON() : time),
  Set: ([items]) => items ?? [],
  Map: ([pairs]) =>
    Array.isArray(pairs) && pairs.every(Array.isArray)
      ? objectFrom(pairs.map(([key, item]) => [asText(key ?? null), item ?? null]))
      : {},
  Array: () => [],
  'Object.create': () => ({}),
  'Object.freeze': ([value]) => value,
  'Object.assign': (objects) => objectFrom(objects.filter(isObject).flatMap(Object.entries)),
};

function call({ callee, arguments: given }: CallExpression | NewExpression, scope: Variables): Json {
  const args = given.map((node) => evaluate(node, scope));
  const name = nameOf(callee) ?? '';
  if (SVELTEKIT_DEFER.test(name)) return { [DEFERRED]: args[0] ?? null };
  if (Object.hasOwn(FUNCTIONS, name)) return FUNCTIONS[name]?.(args) ?? null;
  if (callee.type !== 'FunctionExpression' && callee.type !== 'ArrowFunctionExpression') return null;
  // Serialisers pass repeated values as the arguments of a function that is called on the spot.
  const inner: Variables = new Map(scope);
  for (const [index, param] of callee.params.entries()) inner.set(nameOf(param) ?? '', args[index] ?? null);
  return callee.body.type === 'BlockStatement' ? returnedBy(callee.body, inner) : evaluate(callee.body, inner);
}

function returnedBy({ body }: BlockStatement, inner: Variables): Json {
  for (const statement of body) {
    if (statement.type === 'ReturnStatement') return statement.argument ? evaluate(statement.argument, inner) : null;
    if (statement.type === 'ExpressionStatement') evaluate(statement.expression, inner);
    for (const { id, init } of statement.type === 'VariableDeclaration' ? statement.declarations : [])
      inner.set(nameOf(id) ?? '', evaluate(init ?? null, inner));
  }
  return null;
}

function assign(target: AnyNode, value: Json, scope: Variables): Json {
  if (target.type !== 'MemberExpression') return value;
  const owner = evaluate(target.object, scope);
  const key = target.computed ? evaluate(target.property, scope) : (nameOf(target.property) ?? '');
  const fits = Array.isArray(owner) ? typeof key === 'number' && key <= owner.length : isObject(owner);
  if (fits) Object.defineProperty(owner, asText(key), { value, enumerable: true, writable: true, configurable: true });
  return value;
}

/** The value of an expression that only builds data. Anything else is null. */
function evaluate(node: AnyNode | null, scope: Variables): Json {
  switch (node?.type) {
    case 'Literal':
      return literal(node);
    case 'TemplateLiteral':
      return node.expressions.length === 0 ? (node.quasis[0]?.value.cooked ?? null) : null;
    case 'Identifier':
      return scope.get(node.name) ?? null;
    case 'ArrayExpression':
      return node.elements.map((element) => evaluate(element, scope));
    case 'ObjectExpression':
      return objectFrom(
        node.properties
          .filter((property) => property.type === 'Property')
          .map(({ key, value, computed }) => [
            (!computed && nameOf(key)) || asText(evaluate(key, scope)),
            evaluate(value, scope),
          ]),
      );
    case 'UnaryExpression': {
      const value = evaluate(node.argument, scope);
      if (node.operator === '!') return !value;
      return node.operator === '-' ? (numberFrom(`-${asText(value)}`) ?? null) : node.operator === '+' ? value : null;
    }
    case 'LogicalExpression':
      return evaluate(node.left, scope) ?? evaluate(node.right, scope);
    case 'SequenceExpression':
      return node.expressions.map((part) => evaluate(part, scope)).at(-1) ?? null;
    case 'AssignmentExpression':
      return assign(node.left, evaluate(node.right, scope), scope);
    case 'CallExpression':
    case 'NewExpression':
      return call(node, scope);
    default:
      return null;
  }
}

/** `resolve({ id, data })` in older versions, and `resolve(id, () => [data])` in newer ones. */
function settlementOf({ arguments: [given, second] }: CallExpression, scope: Variables): Json {
  const first = given ?? null;
  if (second?.type !== 'ArrowFunctionExpression') return evaluate(first, scope);
  const outcome = evaluate(second.body, scope);
  return { id: evaluate(first, scope), data: (Array.isArray(outcome) ? outcome[0] : null) ?? null };
}

function forEachChild(node: AnyNode, visit: (child: AnyNode) => void): void {
  for (const member of Object.values(node)) {
    if (Array.isArray(member)) for (const child of member) child && visit(child);
    else if (typeof member?.type === 'string') visit(member);
  }
}

/** The objects and arrays that a script assigns or passes to a function, each under the name it is given to. */
export function literalsIn(source: string, withStrings = false): [name: string, value: Json][] {
  const program =
    source.length <= MAX_SCRIPT
      ? orNothing(() =>
          acorn().parse(source, {
            ecmaVersion: 'latest',
            allowImportExportEverywhere: true,
            allowAwaitOutsideFunction: true,
          }),
        )
      : undefined;
  const found: [string, Json][] = [];
  const scope: Variables = new Map();
  const unfolder = new Unfolder<Json>();
  const asTree = (value: Json): Json =>
    isScalar(value) ? value : unfolder.enter(value, () => mapMembers(value, asTree));
  const take = (name: string | undefined, expression: AnyNode, isArgument = false): void => {
    const value = name && !(isArgument && expression.type === 'Identifier') ? evaluate(expression, scope) : null;
    const isData = !isScalar(value) || (withStrings && typeof value === 'string');
    if (name && isData) found.push([name, asTree(value)]);
    if (name && !isArgument) scope.set(name, value);
    if (!isData) visit(expression);
  };
  const visit = (node: AnyNode): void => {
    if (node.type === 'VariableDeclarator' && node.init) take(nameOf(node.id), node.init);
    else if (node.type === 'AssignmentExpression') take(nameOf(node.left), node.right);
    else if (node.type === 'CallExpression' && SVELTEKIT_RESOLVE.test(nameOf(node.callee) ?? ''))
      found.push([nameOf(node.callee) as string, asTree(settlementOf(node, scope))]);
    else if (node.type === 'CallExpression' || node.type === 'NewExpression') {
      visit(node.callee);
      for (const argument of node.arguments) take(nameOf(node.callee) ?? 'call', argument, true);
    } else forEachChild(node, visit);
  };
  if (program) orNothing(() => visit(program));
  return found;
}
