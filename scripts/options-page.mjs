// Prints docs/options.md from the table of options. Run it after a build.
import { STEP_FLAGS } from '../dist/run/options/option-table.js';
import { OPTIONS } from '../dist/run/options/options.js';

const cell = (text) => text.replaceAll('|', '\\|');
const code = (text) => (text ? `\`${cell(text)}\`` : '');
const sentence = (help) =>
  `${cell(help)
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/([*_])/g, '\\$1')}.`;

function rowsOf({ flag, name, help, commands, functions }) {
  const steps = name === 'steps' ? Object.entries(STEP_FLAGS) : [];
  const inLibrary = functions.length === 0 ? '' : flag?.startsWith('--no-') ? `${name}: false` : name;
  const takers = flag ? commands : functions.filter((one) => !/recipesFor|login/.test(one) || functions.length < 3);
  return [
    ...steps.map(([step, does]) => [code(step), '', commands.join(', '), sentence(does)]),
    [code(flag), code(inLibrary), takers.length > 6 ? 'most' : takers.join(', '), sentence(help)],
  ].map((cells) => `| ${cells.join(' | ')} |`);
}

const sections = [...new Set(OPTIONS.map(({ title }) => title))].map((title) => {
  const [, heading, page, note] = /^(.*?)(?: \((?:see docs\/(.*)|(.*))\))?$/.exec(title);
  const rows = OPTIONS.filter((option) => option.title === title).flatMap(rowsOf);
  const lead = page ? `[${page}](${page}) has the rules.\n\n` : note ? `${sentence(note)}\n\n` : '';
  return `## ${heading}\n\n${lead}| Flag | In the library | For | Meaning |\n| --- | --- | --- | --- |\n${rows.join('\n')}\n`;
});

process.stdout.write(`# Options

\`dowser COMMAND --help\` lists one command's flags. In the library, a flag that can be repeated or takes a list is an array,
and one that takes \`NAME=VALUE\` is an object.

<!-- scripts/options-page.mjs writes this page from src/run/options/option-table.ts. -->

${sections.join('\n')}`);
