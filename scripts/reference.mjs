// Writes the generated parts of docs/ from the table of options and the recipe's schema. Run it with `npm run docs`.
import { readFileSync, writeFileSync } from 'node:fs';
import { HELP } from '../dist/cli/help.js';
import { recipeJsonSchema } from '../dist/recipe/json-schema.js';
import { ASKED, FOUND, LEARNED_MEMBERS, MEMBERS, OWN, UNCOMMENTED } from '../dist/recipe/setting-help.js';
import { STEP_FLAGS, TASKS } from '../dist/run/options/option-table.js';
import { byTask, OPTIONS } from '../dist/run/options/options.js';

const MARK = '<!-- The rest is written by `npm run docs`. -->';
/** More commands than this are not worth naming. */
const MOST_NAMED = 3;

const pathOf = (name) => new URL(`../docs/${name}`, import.meta.url);
const code = (text) => `\`${text}\``;
const prose = (text) => text.replace(/(?<![\w`])_\w+|\*|<(?=[a-z/])/g, '\\$&').replace(/(?<![\w-])--[a-z-]+/g, code);
const clause = (text) => text.replace(/^[A-Z](?![A-Z]{2})/, (first) => first.toLowerCase());

function optionLines({ flag, name, long, help, commands, functions }) {
  const usual = long?.slice(2).replace(/-(.)/g, (_, letter) => letter.toUpperCase());
  const own = flag && functions.length > 0 && name !== usual;
  const inLibrary = own ? ` (${code(long.startsWith('--no-') ? `${name}: false` : name)})` : '';
  const only = (flag ? commands : functions).filter((one) => one !== 'demo');
  const takers = only.length <= MOST_NAMED ? ` *${only.join(', ')}*` : '';
  const steps = Object.entries(name === 'steps' ? STEP_FLAGS : {}).map(([step, does]) => `- ${code(step)}: ${does}.`);
  return [...steps, `- ${code(flag ?? name)}${inLibrary}: ${prose(help)}.${takers}`];
}

function options() {
  const commands = Object.entries(HELP).map(
    ([name, { description, argument }]) =>
      `- ${code([name, argument?.[0] ?? []].flat().join(' '))}: ${prose(description)}.`,
  );
  const sections = Object.entries(TASKS).map(([task, title]) => {
    const lines = byTask(OPTIONS.filter((option) => option.task === task)).flatMap(optionLines);
    return `## ${title}\n\n${lines.join('\n')}\n`;
  });
  return [`## Commands\n\n${commands.join('\n')}\n`, ...sections].join('\n');
}

/** Members that are as an option, or that have one meaning, share a line. */
function memberLines(members = {}, indent = '') {
  const meanings = new Map();
  for (const [name, help] of Object.entries(members)) {
    const meaning = /^As --[a-z-]+\.$/.test(help) ? 'As the options.' : help;
    meanings.set(meaning, [...(meanings.get(meaning) ?? []), code(name)]);
  }
  meanings.delete('Learned.');
  return [...meanings].map(([help, names]) => `${indent}- ${names.join(', ')}: ${prose(clause(help))}`);
}

function settings() {
  const linesOf = (section, members) =>
    Object.entries(section).flatMap(([name, help]) => [
      `- ${code(name)}: ${prose(clause(help || UNCOMMENTED[name]))}`,
      ...memberLines(members[name], '  '),
    ]);
  const { child, ...found } = FOUND;
  const own = { ...OWN, child, records: 'More members, which fit the list that was found.' };
  return [
    ['What you ask for', linesOf(ASKED, MEMBERS)],
    ['How the records are read', linesOf(found, MEMBERS)],
    ['What Dowser learns for itself', linesOf(own, LEARNED_MEMBERS)],
  ]
    .map(([title, lines]) => `## ${title}\n\n${lines.join('\n')}\n`)
    .join('\n');
}

const below = (name, text) => `${readFileSync(pathOf(name), 'utf8').split(MARK)[0]}${MARK}\n\n${text}`;

export const pages = {
  'options.md': below('options.md', options()),
  'recipes.md': below('recipes.md', settings()),
  'recipe.schema.json': recipeJsonSchema(),
};

if (process.argv[1] === import.meta.filename)
  for (const [name, text] of Object.entries(pages)) writeFileSync(pathOf(name), text);
