// The shape that every command is declared in, and the options that several share.
import type { ArgumentsCamelCase, Argv } from 'yargs';
import { isBareRepo, openRepo, type Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { LANGUAGES } from '../lib/locale.ts';

export interface Command {
  name: string;
  summary: string;
  /** Adds the command to a parser, and hands its exit code to `finish`. */
  addTo: (parser: Argv, finish: (exitCode: number) => void) => void;
}

interface Definition<Options> {
  /** In yargs' notation: `approve [file]`. */
  usage: string;
  summary: string;
  options?: (parser: Argv) => Argv<Options>;
  run: (options: ArgumentsCamelCase<Options>) => number | Promise<number>;
}

export const jsonOption = { type: 'boolean', describe: 'Print the result as JSON' } as const;
export const allOption = { type: 'boolean', describe: 'List every finding, however many' } as const;
export const yesOption = { type: 'boolean', alias: 'y', describe: 'Ask nothing' } as const;
export const signOption = { type: 'boolean', describe: "Sign the record with git's user.signingkey" } as const;
export const reasonOption = {
  type: 'string',
  demandOption: true,
  requiresArg: true,
  describe: 'Why; it is recorded',
} as const;
export const dryRunOption = { type: 'boolean', describe: 'Show the changes and make none' } as const;
export const serverOption = {
  type: 'boolean',
  describe: "In a bare repository: the server's pre-receive hook",
} as const;
export const langOption = {
  choices: LANGUAGES,
  requiresArg: true,
  describe: "The language to write in; by default the locale's",
} as const;

export function pullRequestOption(describe: string) {
  const coerce = (typed: string) => {
    if (/^[1-9]\d{0,9}$/.test(typed)) return Number(typed);
    throw new GatesError(`--pull-request takes its number, not "${typed}"`);
  };
  return { type: 'string', requiresArg: true, describe, coerce } as const;
}

export function command<Options>({ usage, summary, options, run }: Definition<Options>): Command {
  return {
    name: usage.replace(/ .*/, ''),
    summary,
    addTo: (parser, finish) => {
      parser.command<Options>(usage, summary, options ?? ((plain) => plain as Argv<Options>), async (parsed) =>
        finish(await run(parsed)),
      );
    },
  };
}

/** A command that only has subcommands: `gates plan`, `gates adr`. */
export function commandGroup(name: string, summary: string, commands: readonly Command[]): Command {
  return {
    name,
    summary,
    addTo: (parser, finish) => {
      parser.command(name, summary, (group) => {
        for (const { addTo } of commands) addTo(group, finish);
        return group.demandCommand(1, `Name a command after "${name}"`);
      });
    },
  };
}

export function requireText(text: string, flag: string): string {
  if (text.trim()) return text.trim();
  throw new GatesError(`${flag} needs some text`);
}

export function openClone(command: string): Repo {
  if (!isBareRepo()) return openRepo();
  throw new GatesError(
    'This is a bare repository, with no working tree',
    `For a server's hook: gates ${command} --server`,
  );
}
