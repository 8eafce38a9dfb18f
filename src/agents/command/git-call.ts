import { type Call, locate } from './calls.ts';
import { optionValues, readOptions, splitAssignment } from './options.ts';

export interface GitCall {
  subcommand: string;
  args: string[];
  cwd: string | undefined;
  /** Whether an option or variable names the repository, so that the folder says nothing about it. */
  namesRepository: boolean;
  /** What `-c` and `--config-env` set. */
  settings: [key: string, value: string | undefined][];
}

export function readGitCall(call: Call): GitCall {
  const valued = '-c -C --config-env --git-dir --work-tree --namespace --attr-source';
  const { options, operands } = readOptions(call.args, { valued, stopsAtOperand: true });
  const [subcommand = '', ...args] = operands;
  return {
    subcommand,
    args,
    cwd: optionValues(options, '-C').reduce(locate, call.cwd),
    namesRepository: call.env.has('GIT_DIR') || optionValues(options, '--git-dir').length > 0,
    settings: optionValues(options, '-c', '--config-env').map(splitAssignment),
  };
}
