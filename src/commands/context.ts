// `git gates context`: prints the files, design and commands that an implementer needs for the approved plans.
import { headState } from '../branch/state.ts';
import type { ContextJson } from '../findings/json/modes.ts';
import { openRepo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { contextOf, formatContext } from '../modes/index.ts';
import { print, printJson } from '../output/terminal.ts';
import { taskTitles } from '../records/task.ts';
import { configInForce } from '../verdict/config.ts';
import { type Command, command, jsonOption } from './command.ts';

export const contextCommand: Command = command({
  usage: 'context',
  summary: 'Print what an implementer may use and touch',
  options: (parser) => parser.option('json', jsonOption),
  run({ json }) {
    const repo = openRepo();
    const branchState = headState(repo);
    if (branchState.approvals.length === 0) {
      throw new GatesError(
        'No approved plan is in force, so there is no context to give',
        'Write a plan (git gates plan new NAME), then have a person run: git gates approve',
      );
    }
    const context = contextOf(repo, branchState, configInForce(repo, branchState));
    if (json) printJson<ContextJson>(context);
    else print(formatContext(taskTitles(branchState.approvals), context));
    return 0;
  },
});
