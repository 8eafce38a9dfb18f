// The command line: parses the arguments, and hands over to one command.
import yargs from 'yargs';
import { GatesError } from '../lib/error.ts';
import { packageVersion } from '../lib/package.ts';
import { allowClosedOutput, runEntry } from '../output/exit.ts';
import { print } from '../output/terminal.ts';
import type { Command } from './command.ts';

/** The order of the help. A command that is not named here is shown in a last group, so none can go missing. */
const GROUPS = {
  'Every day': ['approve', 'status', 'check'],
  'Plans and decisions': ['plan', 'adr', 'waive', 'drop'],
  'Risk modes and reviews': ['mode', 'context', 'review', 'handoff'],
  'History and CI': ['audit', 'verify', 'attest', 'stamp'],
  'Setting up': ['install', 'doctor', 'arm', 'uninstall', 'completion'],
};

const EPILOGUE = `More on one command: git gates help <command>
The installed version: git gates --version
Exit codes: 0 passed, 1 blocked, 2 could not decide`;

const WIDEST_HELP = 110;

/** Each command is one file, which is loaded only when it is needed. */
const COMMANDS: Record<string, () => Promise<Command>> = {
  approve: async () => (await import('./approve.ts')).approveCommand,
  plan: async () => (await import('./plan.ts')).planCommand,
  status: async () => (await import('./status.ts')).statusCommand,
  check: async () => (await import('./check.ts')).checkCommand,
  stamp: async () => (await import('./stamp.ts')).stampCommand,
  audit: async () => (await import('./audit.ts')).auditCommand,
  doctor: async () => (await import('./doctor.ts')).doctorCommand,
  install: async () => (await import('./install.ts')).installCommand,
  uninstall: async () => (await import('./uninstall.ts')).uninstallCommand,
  arm: async () => (await import('./arm.ts')).armCommand,
  hook: async () => (await import('./hook.ts')).hookCommand,
  verify: async () => (await import('./verify.ts')).verifyCommand,
  attest: async () => (await import('./attest.ts')).attestCommand,
  waive: async () => (await import('./waive.ts')).waiveCommand,
  drop: async () => (await import('./drop.ts')).dropCommand,
  adr: async () => (await import('./adr.ts')).adrCommand,
  mode: async () => (await import('./mode.ts')).modeCommand,
  context: async () => (await import('./context.ts')).contextCommand,
  review: async () => (await import('./review.ts')).reviewCommand,
  handoff: async () => (await import('./handoff.ts')).handoffCommand,
  agent: async () => (await import('./agent.ts')).agentCommand,
  completion: async () => (await import('./completion.ts')).completionCommand,
};

const isCommand = (word = '') => Object.hasOwn(COMMANDS, word);

export function formatHelp(commands: readonly Pick<Command, 'name' | 'summary'>[]): string {
  const names = commands.map(({ name }) => name);
  const grouped = Object.values(GROUPS).flat();
  const groups = { ...GROUPS, Other: names.filter((name) => !grouped.includes(name)) };
  const width = Math.max(...names.map(({ length }) => length));
  const sections = Object.entries(groups).flatMap(([title, members]) => {
    const rows = members
      .flatMap((member) => commands.filter(({ name }) => name === member))
      .map(({ name, summary }) => `  ${name.padEnd(width)}  ${summary}`);
    return rows.length > 0 ? [`${title}:`, ...rows].join('\n') : [];
  });
  return ['git gates <command>', ...sections, EPILOGUE].join('\n\n');
}

const isHelpWord = (word: string | undefined) => word === 'help' || word === '--help' || word === '-h';

export function main(typed: string[]): Promise<void> {
  allowClosedOutput();
  return runEntry(async () => {
    const args = isHelpWord(typed[0]) ? [...typed.slice(1), '--help'] : typed;
    // Given every command, yargs would complete `plan approve` with the flags of `approve`.
    const named = args[0] === '--get-yargs-completions' && args.length > 2 ? args[1] : args[0];
    const wanted = Object.entries(COMMANDS).filter(([name]) => name === named || !isCommand(named));
    const commands = await Promise.all(wanted.map(([, load]) => load()));
    if (!isCommand(args[0]) && args[0] !== '--get-yargs-completions' && args.some(isHelpWord)) {
      print(formatHelp(commands));
      return 0;
    }
    let exitCode = 0;
    const parser = yargs(args)
      .scriptName('git gates')
      .locale('en')
      .wrap(Math.min(process.stdout.columns || WIDEST_HELP, WIDEST_HELP))
      .version(packageVersion())
      .alias('h', 'help')
      .strict()
      .demandCommand(1, 'Name a command')
      .check(refuseRepeats)
      .check(() => refuseWordsAfterDashes(args))
      .exitProcess(false)
      .fail((message, error) => {
        throw message
          ? new GatesError(message, args.length > 0 ? `See the usage: ${helpFor(args)}` : formatHelp(commands))
          : error;
      });
    for (const { addTo } of commands)
      addTo(parser, (code) => {
        exitCode = code;
      });
    await parser.parseAsync();
    return exitCode;
  });
}

/** yargs makes a list of a repeated flag, which a command that expects one value would misread. */
function refuseRepeats(parsed: Record<string, unknown>, options: object): true | string {
  const { key, array } = options as { key: Record<string, boolean>; array: string[] };
  const repeated = Object.keys(key).find((name) => Array.isArray(parsed[name]) && !array.includes(name));
  return repeated ? `--${repeated} is given more than once` : true;
}

/** yargs would silently drop arguments after `--`. Only `audit` reads them, as paths. */
function refuseWordsAfterDashes(args: string[]): true | string {
  const word = args.includes('--') ? args[args.indexOf('--') + 1] : undefined;
  return word === undefined || args[0] === 'audit' || `"${word}" comes after --, where this command takes no argument`;
}

const helpFor = ([name]: string[]) => (isCommand(name) ? `git gates ${name} --help` : 'git gates help');
