import { hasOption, optionValues, readOptions } from './options.ts';

/** What a program that runs another hands on. */
export interface Wrapped {
  words?: string[];
  script?: string | undefined;
  folders?: string[];
}

/** Programs whose operands are a command, with their own options that take a value. */
const RUNNERS = new Map(
  Object.entries({
    builtin: '',
    bun: '--cwd',
    bunx: '-p --package',
    command: '',
    corepack: '',
    doas: '-u -C',
    env: '-u -C -S --unset --chdir --split-string',
    'cross-env': '',
    exec: '-a',
    nice: '-n --adjustment',
    node: '-r --require --import',
    nohup: '',
    npm: '-C -w --prefix --workspace --package',
    npx: '-p -c --package --call',
    pnpm: '-C -F --dir --filter --package',
    setsid: '',
    stdbuf: '-i -o -e',
    sudo: '-u -g -C -D -h -p -R -T -U --user --group',
    time: '-f -o',
    timeout: '-k -s --kill-after --signal',
    xargs: '-a -d -E -I -L -n -P -s',
    yarn: '--cwd',
  }),
);
const PACKAGE_MANAGERS = ['bun', 'npm', 'pnpm', 'yarn'];
const RUN_VERBS = ['exec', 'x', 'dlx', 'run'];
const SHELLS = ['sh', 'bash', 'dash', 'zsh', 'ksh'];

/** `/usr/bin/git`, `Git.exe`, `bin/gates.js` and `install-gates@1` are named by `git`, `gates` and `install-gates`. */
export function programName(word: string): string {
  const file = word.slice(Math.max(word.lastIndexOf('/'), word.lastIndexOf('\\')) + 1).toLowerCase();
  return (file.split('@')[0] ?? '').replace(/\.(exe|cmd|js)$/, '');
}

export function unwrap(program: string, args: readonly string[], stdin: string | undefined): Wrapped | undefined {
  if (program === 'eval') return { script: args.join(' ') };
  if (SHELLS.includes(program)) {
    const { options, operands } = readOptions(args, { valued: '-o -O --rcfile', stopsAtOperand: true });
    if (hasOption(options, '-c')) return { script: operands[0] };
    return operands.length > 0 ? { words: operands } : { script: stdin };
  }
  const valued = RUNNERS.get(program);
  if (valued === undefined) return undefined;
  const { options, operands } = readOptions(args, { valued, stopsAtOperand: true });
  const [first = '', ...rest] = operands;
  if (program === 'command' && hasOption(options, '-v', '-V')) return undefined;
  if (program === 'timeout') return { words: rest };
  if (PACKAGE_MANAGERS.includes(program) && RUN_VERBS.includes(first)) return { words: ['npx', ...rest] };
  if (program === 'npx') return { words: operands, script: optionValues(options, '-c', '--call')[0] };
  if (program !== 'env') return { words: operands };
  const [script] = optionValues(options, '-S', '--split-string');
  const folders = optionValues(options, '-C', '--chdir');
  if (script !== undefined) return { script: [script, ...operands].join(' '), folders };
  return { words: first === '-' ? rest : operands, folders };
}
