import yargs from 'yargs';
import { GatesError } from '../report/error.ts';
import { runEntry } from '../report/exit.ts';
import { packageVersion } from '../shell/package.ts';
import { adrCommands } from './adr.ts';
import { agentCommands } from './agent.ts';
import { auditCommands } from './audit.ts';
import { evidenceCommands } from './evidence.ts';
import { installCommands } from './install.ts';
import { modeCommands } from './modes.ts';
import { planCommand, waiveCommand } from './plan.ts';
import { statusCommand } from './status.ts';
import { verifyCommand } from './verify.ts';

// Help lists them in this order: the daily few first.
const COMMANDS = [
  planCommand,
  statusCommand,
  ...evidenceCommands,
  ...auditCommands,
  ...installCommands,
  verifyCommand,
  waiveCommand,
  ...adrCommands,
  ...modeCommands,
  ...agentCommands,
];

export function main(args: string[]): Promise<void> {
  return runEntry(async () => {
    let exitCode = 0;
    const parser = yargs(args)
      .scriptName('git gates')
      .locale('en')
      .version(packageVersion())
      .alias('h', 'help')
      .strict()
      .recommendCommands()
      .demandCommand(1, 'Name a command')
      .exitProcess(false)
      .fail((message, error) => {
        throw message ? new GatesError(message, 'See the usage: git gates help') : error;
      });
    for (const add of COMMANDS)
      add(parser, (code) => {
        exitCode = code;
      });
    await parser.parseAsync();
    return exitCode;
  });
}
