import { type Command, command, jsonOption } from './command.ts';

export const verifyCommand: Command = command({
  usage: 'verify [tip]',
  summary: 'Give the verdict that a push would get',
  options: (parser) =>
    parser
      .positional('tip', { type: 'string', default: 'HEAD', describe: 'The commit to judge' })
      .option('base', {
        type: 'string',
        requiresArg: true,
        describe: 'The target to judge against, such as origin/main',
      })
      .option('trailers-only', { type: 'boolean', describe: "Run no check: go by the tip's trailers" })
      .option('json', jsonOption),
  run: async (options) => (await import('./verify-output.ts')).verify(options),
});
