// Gives a command its flags from the table of options, and reads them as the library's options.

import { type Command, Option } from 'commander';
import { shapeOver } from '../extract/shape/shape-over.ts';
import type { CommandName } from '../run/options/option-table.ts';
import { STEP_FLAGS, TASKS } from '../run/options/option-table.ts';
import { flatFields } from '../run/options/option-values.ts';
import type { AllOptions } from '../run/options/options.ts';
import { byTask, OPTIONS } from '../run/options/options.ts';
import type { Report } from '../run/report.ts';

/** All that a command was told. On the command line, an output is a path and nothing else. */
export type Flags = Omit<AllOptions, 'output' | 'changes'> & {
  output?: string;
  changes?: string[];
  /** For one of several recipes that share their files: what gathers their reports. */
  onReport?: (report: Report) => void;
  /** The command runs other recipes too. */
  isOneOfMany?: boolean;
  /** Other recipes run meanwhile, so each message names its job. */
  isAmongOthers?: boolean;
};

/** Commander only gathers the texts, under the option's name in the library. */
function addFlag(command: Command, flag: string, help: string, name: string, prefix = ''): void {
  const option = Object.assign(new Option(flag, help), { attributeName: () => name });
  if (option.required || option.optional)
    option.argParser((text, earlier) => [...(Array.isArray(earlier) ? earlier : []), prefix + text]);
  command.addOption(name === 'verbose' ? option.conflicts('quiet') : option);
}

export function addFlags(command: Command): Command {
  const own = OPTIONS.filter(({ commands }) => commands.includes(command.name() as CommandName));
  for (const { task, flag, help, name } of byTask(own)) {
    command.optionsGroup(`${TASKS[task]}:`);
    if (flag) addFlag(command, flag, help, name);
    for (const [step, does] of name === 'steps' ? Object.entries(STEP_FLAGS) : [])
      addFlag(command, step, does, name, `${/\w+/.exec(step)?.[0]} `);
  }
  return command;
}

/** One bad value does not keep the others from being read, so the report and the log still go where they were asked to. */
export function readFlags(command: Command | undefined): { flags: Flags; fault?: unknown } {
  // State format 1 names the command's job with an empty list of steps, where the library's has none.
  const flags: Record<string, unknown> = command?.name() === 'scrape' ? { steps: [] } : {};
  const faults: unknown[] = [];
  for (const { name, long = name, value } of OPTIONS) {
    const given = command?.getOptionValueSource(name) === 'cli' ? command.getOptionValue(name) : undefined;
    try {
      if (given !== undefined) flags[name] = Array.isArray(given) ? value.read?.(given, long) : given;
    } catch (error) {
      faults.push(error);
    }
  }
  return { flags, fault: faults[0] };
}

/** For a recipe, whose selectors are written already: a `--field` names one of its columns. */
export function withFieldsAsColumns({ fields, ...flags }: Flags): Flags {
  return {
    ...flags,
    ...shapeOver({ columns: fields && flatFields(fields) }, { columns: flags.columns }),
    types: flags.types,
    keep: flags.keep,
    explode: flags.explode,
  };
}
